package value

import (
	"encoding/json"
	"math"
	"testing"
)

func TestALongDecimalStaysOnItsSideOfAShortOne(t *testing.T) {
	for text, want := range map[string]any{
		"0.0":                         0.0,
		"0e7":                         0.0,
		"19.990000000000000000":       19.99,
		"0.10000000000000001":         0.1,
		"0.30000000000000004":         0.30000000000000004,
		"12345678901234567.89":        12345678901234567.89,
		"100.000000000000000001":      math.Nextafter(100, 101),
		"99.999999999999999999":       math.Nextafter(100, 0),
		"-100.000000000000000001":     math.Nextafter(-100, -101),
		"8.9999999999999999999":       math.Nextafter(9, 0),
		"9.0000000000000001":          math.Nextafter(9, 10),
		"1e-400":                      math.SmallestNonzeroFloat64,
		"-1e-400":                     -math.SmallestNonzeroFloat64,
		"1e18":                        1e18,
		"9007199254740993.0":          9007199254740993,
		"1e400":                       json.Number("1e400"),
		"123456789012345678901234567": json.Number("123456789012345678901234567"),
	} {
		if got := number(text); got != want {
			t.Errorf("%s is read as %#v, want %#v", text, got, want)
		}
	}
}
