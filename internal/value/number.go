package value

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// A float64 tells apart all decimals of up to safeDigits digits.
const safeDigits = 15

// number converts the text of a JSON number, leaving as text a whole one that would lose digits, and one that would overflow.
func number(text string) any {
	if !strings.ContainsAny(text, ".eE") {
		if n, err := strconv.Atoi(text); err == nil {
			return n
		}
		return json.Number(text)
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return json.Number(text)
	}
	if whole, fraction, _ := strings.Cut(text, "."); math.Abs(f) >= 1<<53 && strings.Trim(fraction, "0") == "" {
		if n, err := strconv.Atoi(whole); err == nil {
			return n
		}
	}
	if len(text) > safeDigits || f == 0 {
		return keepSide(f, text)
	}
	return f
}

// keepSide stops a long decimal from being rounded onto a short one, which a rule could name.
// 100.000000000000000001 is passed on as written, so it must not pass for at most 100.
// It becomes the next float on its own side.
func keepSide(rounded float64, text string) float64 {
	written := significantDigits(text)
	if written == "" || rounded != 0 && len(written) <= safeDigits {
		return rounded
	}
	shortest := significantDigits(strconv.FormatFloat(rounded, 'e', -1, 64))
	if len(shortest) > safeDigits {
		return rounded
	}
	// Some programs write a float with more digits than it needs, as 0.10000000000000001 for 0.1.
	const mostDigits = 800
	if len(written) < mostDigits && written == significantDigits(strconv.FormatFloat(rounded, 'e', len(written)-1, 64)) {
		return rounded
	}
	// The two are so close that only 9.99... and 10 start differently.
	if rounded == 0 || written > shortest && (written[0] != '9' || shortest != "1") {
		return math.Nextafter(rounded, math.Copysign(math.MaxFloat64, rounded))
	}
	return math.Nextafter(rounded, 0)
}

func significantDigits(number string) string {
	if exponent := strings.IndexAny(number, "eE"); exponent >= 0 {
		number = number[:exponent]
	}
	return strings.Trim(strings.Replace(number, ".", "", 1), "-0")
}

// Whole returns f as an int when it is one and no digit can have been lost.
func Whole(f float64) (int, bool) {
	if f != math.Trunc(f) || math.Abs(f) >= 1<<53 {
		return 0, false
	}
	return int(f), true
}
