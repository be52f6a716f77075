package schema

import (
	"cmp"
	"encoding/json"
	"math/big"
	"strconv"

	"github.com/mcptool/mcptool/internal/value"
)

func compareNumbers(a, b any) int {
	if a, ok := a.(int); ok {
		if b, ok := b.(int); ok {
			return cmp.Compare(a, b)
		}
	}
	return exactly(a).Cmp(exactly(b))
}

func exactly(number any) *big.Float {
	switch number := number.(type) {
	case int:
		return new(big.Float).SetInt64(int64(number))
	case float64:
		return big.NewFloat(number)
	}
	digits := string(number.(json.Number))
	if len(digits) <= 100 {
		if whole, ok := new(big.Int).SetString(digits, 10); ok {
			return new(big.Float).SetInt(whole)
		}
	}
	rounded, _ := strconv.ParseFloat(digits, 64)
	return big.NewFloat(rounded)
}

func isMultiple(number, step any) bool {
	quotient := decimal(number)
	return quotient != nil && quotient.Quo(quotient, decimal(step)).IsInt()
}

// decimal returns a number as it is written, or nil for one that would take long to write out.
func decimal(number any) *big.Rat {
	if digits, ok := number.(json.Number); ok && (len(digits) > 100 || typeOf(digits) != "integer") {
		return nil
	}
	written, _ := value.Text(number)
	exact, _ := new(big.Rat).SetString(written)
	return exact
}
