package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A Target is what a figure should reach. The zero Target asks for nothing.
type Target struct {
	goal, floor float64
	sign        string
}

// AtLeast is the target of a figure that is better when high.
func AtLeast(goal float64) Target { return Target{goal, goal, ">="} }

// AtMost is the target of a figure that is better when low.
func AtMost(goal float64) Target { return Target{goal, goal, "<="} }

// Floor sets the worst figure that still passes, though short of the goal.
func (t Target) Floor(floor float64) Target {
	t.floor = floor
	return t
}

func (t Target) reaches(figure, bound float64) bool {
	return t.sign == ">=" && figure >= bound || t.sign == "<=" && figure <= bound
}

// Value reports a figure that stands alone.
func (b *Bench) Value(label string, figure float64, unit string, target Target) {
	b.report(label, quantity(figure, unit), figure, " "+unit, target)
}

// Ratio reports ours over another's.
func (b *Bench) Ratio(label string, ours float64, other string, theirs float64, unit string, target Target) {
	b.report(label, fmt.Sprintf("%s, %s %s: %.2fx", quantity(ours, unit), other, quantity(theirs, unit), ours/theirs), ours/theirs, "x", target)
}

// Added reports ours less another's.
func (b *Bench) Added(label string, ours float64, other string, theirs float64, unit string, target Target) {
	b.report(label, fmt.Sprintf("%s, %s %s: adds %s", quantity(ours, unit), other, quantity(theirs, unit), quantity(ours-theirs, unit)), ours-theirs, " "+unit, target)
}

func (b *Bench) report(label, figures string, figure float64, unit string, target Target) {
	if target.sign == "" {
		fmt.Printf("  %-34s %s\n", label, figures)
		return
	}
	unit = strings.TrimRight(unit, " ")
	verdict := "ok"
	switch {
	case target.reaches(figure, target.goal):
	case target.reaches(figure, target.floor):
		verdict = "short"
	default:
		verdict, b.missed = "MISSED", true
	}
	wanted := fmt.Sprintf("goal %s %g%s", target.sign, target.goal, unit)
	if target.floor != target.goal {
		wanted += fmt.Sprintf(", floor %g%s", target.floor, unit)
	}
	fmt.Printf("  %-34s %-56s %-6s (%s)\n", label, figures, verdict, wanted)
}

// quantity writes at least three significant digits.
func quantity(figure float64, unit string) string {
	decimals := 0
	if figure != math.Trunc(figure) {
		decimals = min(max(2-int(math.Floor(math.Log10(math.Abs(figure)))), 0), 4)
	}
	return strings.TrimSpace(strconv.FormatFloat(figure, 'f', decimals, 64) + " " + unit)
}
