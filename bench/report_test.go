package main

import (
	"math"
	"testing"
)

func TestOnlyAFigureBeyondItsFloorIsAMiss(t *testing.T) {
	for _, test := range []struct {
		figure float64
		target Target
		missed bool
	}{
		{4, AtLeast(4), false}, {3.9, AtLeast(4), true}, {3, AtLeast(4).Floor(3), false}, {2.9, AtLeast(4).Floor(3), true},
		{0.8, AtMost(0.5).Floor(0.8), false}, {0.9, AtMost(0.5).Floor(0.8), true}, {math.NaN(), AtMost(1), true}, {9, Target{}, false},
	} {
		var b Bench
		b.Value("figure", test.figure, "ms", test.target)
		if b.missed != test.missed {
			t.Errorf("%v against %+v: missed is %v", test.figure, test.target, b.missed)
		}
	}
}

func TestAFailureIsNeverTimedAsAnAnswer(t *testing.T) {
	for answer, right := range map[string]bool{
		`{"result":{"content":[{"type":"text","text":"hello, world"}]}}`:                true,
		`{"result":{"content":[{"type":"text","text":"goodbye"}]}}`:                     false,
		`{"result":{"content":[{"type":"text","text":"hello, world"}],"isError":true}}`: false,
		`{"error":{"code":-32602,"message":"hello, world"}}`:                            false,
	} {
		if err := echo.verify([]byte(answer)); (err == nil) != right {
			t.Errorf("%s: %v", answer, err)
		}
	}
}
