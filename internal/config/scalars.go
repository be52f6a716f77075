package config

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"
)

// A scalar is a type that the file spells as one word or line.
type scalar interface {
	// set reads the node. Its error says what was expected.
	set(*Node) error
	jsonSchema() map[string]any
}

// A String is a scalar exactly as typed: 0755 and 1.10 keep their digits.
type String struct {
	Pos
	Value string
}

// Strings returns the values of list.
func Strings(list []String) []string {
	if list == nil {
		return nil
	}
	values := make([]string, len(list))
	for i, item := range list {
		values[i] = item.Value
	}
	return values
}

func (s *String) set(n *Node) error {
	*s = n.AsString()
	return nil
}

func (*String) jsonSchema() map[string]any {
	return map[string]any{"type": []string{"string", "number", "boolean"}}
}

// A Bool is true or false.
type Bool struct {
	Pos
	Value bool
}

// Or returns the value, or fallback if the file gives none.
func (b Bool) Or(fallback bool) bool { return b.Value || !b.Given() && fallback }

func (b *Bool) set(n *Node) error {
	switch strings.ToLower(n.Text) {
	case "true", "yes", "on":
		*b = Bool{n.Pos, true}
	case "false", "no", "off":
		*b = Bool{n.Pos, false}
	default:
		return errors.New("true or false")
	}
	return nil
}

func (*Bool) jsonSchema() map[string]any { return map[string]any{"type": "boolean"} }

// A Condition is true, false, or an expression that decides for each call.
type Condition struct {
	Always bool
	When   String
}

func (c *Condition) set(n *Node) error {
	var fixed Bool
	if fixed.set(n) != nil {
		c.When = n.AsString()
	}
	c.Always = fixed.Value
	return nil
}

func (*Condition) jsonSchema() map[string]any {
	return map[string]any{"type": []string{"boolean", "string"}}
}

// A TaskMode is true, false or required.
type TaskMode struct{ On, Required bool }

func (m *TaskMode) set(n *Node) error {
	var on Bool
	m.Required = strings.EqualFold(n.Text, "required")
	if !m.Required && on.set(n) != nil {
		return errors.New("true, false or required")
	}
	m.On = on.Value
	return nil
}

func (*TaskMode) jsonSchema() map[string]any {
	return map[string]any{"enum": []any{true, false, "required"}}
}

// A Count is a whole number above zero.
type Count struct {
	Pos
	Value int
}

func (c *Count) set(n *Node) error {
	count, err := strconv.Atoi(n.Text)
	if err != nil || count < 1 {
		return errors.New("a whole number above 0")
	}
	*c = Count{n.Pos, min(count, 1<<30)} // as good as no limit, and safe to add to
	return nil
}

func (*Count) jsonSchema() map[string]any { return map[string]any{"type": "integer", "minimum": 1} }

// A Size is a number of bytes, such as 8192 or 16MiB.
type Size struct {
	Pos
	Value int
}

func (s *Size) set(n *Node) error {
	units := map[string]float64{"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30}
	digits := strings.TrimRight(n.Text, "BbKkMmGgi ")
	amount, err := strconv.ParseFloat(digits, 64)
	amount *= units[strings.ToLower(strings.TrimSpace(n.Text[len(digits):]))]
	if inRange := amount >= 1 && amount <= 1<<40; err != nil || !inRange {
		return errors.New("a size such as 8192, 512KiB or 16MiB")
	}
	*s = Size{n.Pos, int(amount)}
	return nil
}

func (*Size) jsonSchema() map[string]any {
	return map[string]any{"type": []string{"string", "integer"}, "examples": []string{"16MiB"}}
}

// A Duration is a length of time with its unit.
type Duration struct {
	Pos
	Value time.Duration
}

// ParseDuration reads a length of time such as 50ms, 1h30m or 7d.
func ParseDuration(text string) (time.Duration, error) {
	text = strings.ReplaceAll(text, " ", "")
	duration, err := time.ParseDuration(text)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		var count uint64
		count, err = strconv.ParseUint(days, 10, 16)
		duration = time.Duration(count) * 24 * time.Hour
	}
	if err != nil || duration < 0 {
		return 0, errors.New("a duration with its unit, such as 500ms, 30s, 5m or 1h")
	}
	return duration, nil
}

func (d *Duration) set(n *Node) error {
	duration, err := ParseDuration(n.Text)
	if err == nil {
		*d = Duration{n.Pos, duration}
	}
	return err
}

func (*Duration) jsonSchema() map[string]any {
	return map[string]any{"type": "string", "examples": []string{"500ms", "30s", "5m"}}
}

// A Rate is a number of calls in a length of time, such as 5/s or 100/1h.
type Rate struct {
	Pos
	Calls int
	Per   time.Duration
}

func (r *Rate) set(n *Node) error {
	count, period, _ := strings.Cut(strings.ReplaceAll(n.Text, " ", ""), "/")
	words := map[string]string{"sec": "s", "second": "s", "min": "m", "minute": "m", "hour": "h", "day": "d"}
	period = cmp.Or(words[period], period)
	if !strings.ContainsAny(period, "0123456789") {
		period = "1" + period
	}
	calls, _ := strconv.Atoi(count)
	per, _ := ParseDuration(period)
	if calls < 1 || per == 0 {
		return errors.New("a rate such as 5/s or 100/1h")
	}
	*r = Rate{n.Pos, calls, per}
	return nil
}

func (*Rate) jsonSchema() map[string]any {
	return map[string]any{"type": "string", "examples": []string{"5/s", "100/1h"}}
}
