package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/value"
)

const maxProblems = 10

type checker struct {
	noun     string
	path     []step
	problems []error
	// unfinished is set when there are defaults to add or paths to resolve.
	unfinished bool
	// refusesTwins refuses a key that repeats a declared one in another case.
	refusesTwins bool
}

// A step is a property, or with no name an index.
type step struct {
	name  string
	index int
}

func (c *checker) enter(s step) { c.path = append(c.path, s) }
func (c *checker) leave()       { c.path = c.path[:len(c.path)-1] }

func (c *checker) fail(format string, args ...any) {
	if len(c.problems) >= maxProblems {
		return
	}
	var place strings.Builder
	for _, s := range c.path {
		if s.name == "" {
			place.WriteString("[" + strconv.Itoa(s.index) + "]")
		} else {
			place.WriteString("." + s.name)
		}
	}
	subject := "the value"
	if len(c.path) > 0 {
		subject = strings.TrimSpace(c.noun + " " + value.Brief(strings.TrimPrefix(place.String(), ".")))
	}
	c.problems = append(c.problems, fmt.Errorf("%s %s", subject, fmt.Sprintf(format, args...)))
}

// check returns v, or for an integer written as 3.0 that integer.
func (c *checker) check(f *Field, v any) any {
	if number, ok := v.(float64); ok && slices.Contains(f.Types, "integer") {
		if whole, ok := value.Whole(number); ok {
			v = whole
		} else if number == math.Trunc(number) && !slices.Contains(f.Types, "number") {
			c.fail("is too large to be exact with a fraction or an exponent: write it in plain digits")
			return v
		}
	}
	if !f.allowsTypeOf(v) {
		if v == nil && !f.Required && len(c.path) > 0 && c.path[len(c.path)-1].name != "" {
			c.fail("must be %s, got null; to give no value, leave it out", describeTypes(f.Types))
		} else {
			c.fail("must be %s, got %s", describeTypes(f.Types), value.Brief(v))
		}
		return v
	}
	if f.Enum != nil && !f.isChoice(v) {
		choices, _ := value.Encode(f.Enum)
		c.fail("must be one of %s, got %s", phrase.Shorten(string(choices), 400), value.Brief(v))
	}
	if f.limits != nil {
		c.checkLimits(f.limits, v)
	}
	switch v := v.(type) {
	case string:
		c.unfinished = c.unfinished || f.Within != nil
	case []any:
		for i := 0; f.Items != nil && i < len(v) && len(c.problems) < maxProblems; i++ {
			c.enter(step{index: i})
			v[i] = c.check(f.Items, v[i])
			c.leave()
		}
	case map[string]any:
		c.object(f, v)
	}
	return v
}

func (c *checker) checkLimits(l *limits, v any) {
	switch v := v.(type) {
	case string:
		if l.minLength.given || l.maxLength.given {
			c.length(utf8.RuneCountInString(v), l.minLength, l.maxLength, "characters")
		}
		if l.pattern != nil && !l.pattern.MatchString(v) {
			c.fail("must match %s, got %s", l.pattern, value.Brief(v))
		}
	case int, float64, json.Number:
		if l.minimum != nil && compareNumbers(v, l.minimum) < 0 {
			c.fail("must be at least %s, got %s", value.Brief(l.minimum), value.Brief(v))
		} else if l.maximum != nil && compareNumbers(v, l.maximum) > 0 {
			c.fail("must be at most %s, got %s", value.Brief(l.maximum), value.Brief(v))
		} else if l.multipleOf != nil && !isMultiple(v, l.multipleOf) {
			c.fail("must be a multiple of %s, got %s", value.Brief(l.multipleOf), value.Brief(v))
		}
	case []any:
		c.length(len(v), l.minItems, l.maxItems, "items")
	case map[string]any:
		for _, name := range l.alsoRequired {
			if _, given := v[name]; !given {
				c.enter(step{name: name})
				c.fail("is required")
				c.leave()
			}
		}
	}
}

func (c *checker) length(length int, least, most bound, unit string) {
	if least.given && length < least.limit {
		c.fail("must have at least %d %s, has %d", least.limit, unit, length)
	} else if most.given && length > most.limit {
		c.fail("must have at most %d %s, has %d", most.limit, unit, length)
	}
}

func (c *checker) object(f *Field, members map[string]any) {
	declared := 0
	for _, property := range f.propertiesFor(members) {
		c.enter(step{name: property.Name})
		if member, given := members[property.Name]; given {
			declared++
			if whole, ok := c.check(property, member).(int); ok {
				members[property.Name] = whole
			}
		} else if property.Required {
			c.fail("is required: give %s", describeTypes(property.Types))
		} else if property.HasDefault {
			c.unfinished = true
		}
		c.leave()
	}
	if c.refusesTwins && !f.Closed && declared > 0 && declared < len(members) {
		c.checkTwins(f, members)
	}
	if !f.Closed || declared == len(members) {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if len(c.problems) < maxProblems && f.Property(name) == nil {
			c.enter(step{name: cmp.Or(name, " ")})
			c.fail("is unknown: %s", phrase.Suggest(name, f.Names()))
			c.leave()
		}
	}
}

// checkTwins is for the servers that read names in any case. They would take an unchecked Owner in place of the owner before it.
func (c *checker) checkTwins(f *Field, members map[string]any) {
	fold := func(name string) string { return strings.ToLower(strings.ToUpper(name)) }
	declared := map[string]string{}
	for _, property := range f.propertiesFor(members) {
		if _, given := members[property.Name]; given {
			declared[fold(property.Name)] = property.Name
		}
	}
	for name := range members {
		if twin := declared[fold(name)]; twin != "" && f.Property(name) == nil {
			c.enter(step{name: name})
			c.fail("repeats %s in another case: give only that", value.Brief(twin))
			c.leave()
		}
	}
}

// finish adds defaults and resolves paths. It runs last, so that validation sees only what the caller sent.
func (c *checker) finish(f *Field, v any) any {
	switch v := v.(type) {
	case string:
		if f.Within != nil {
			resolved, err := f.Within.Resolve(v)
			if err != nil {
				c.fail("%v", err)
			}
			return resolved
		}
	case []any:
		for i := 0; f.Items != nil && i < len(v); i++ {
			c.enter(step{index: i})
			v[i] = c.finish(f.Items, v[i])
			c.leave()
		}
	case map[string]any:
		for _, property := range f.propertiesFor(v) {
			member, given := v[property.Name]
			if !given {
				member, given = value.Plain(property.Default), property.HasDefault
			}
			if given {
				c.enter(step{name: property.Name})
				v[property.Name] = c.finish(property, member)
				c.leave()
			}
		}
	}
	return v
}

func (f *Field) allowsTypeOf(v any) bool {
	actual := typeOf(v)
	return len(f.Types) == 0 || slices.Contains(f.Types, actual) || actual == "integer" && slices.Contains(f.Types, "number")
}

func typeOf(v any) string {
	switch v := v.(type) {
	case string:
		return "string"
	case int:
		return "integer"
	case float64:
		return "number"
	case json.Number:
		if strings.ContainsAny(string(v), ".eE") {
			return "number"
		}
		return "integer"
	case bool:
		return "boolean"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "null"
}

func describeTypes(types []string) string {
	names := make([]string, len(types))
	for i, name := range types {
		names[i] = cmp.Or(map[string]string{"integer": "an integer", "array": "an array", "object": "an object", "null": "null"}[name], "a "+name)
	}
	return cmp.Or(strings.Join(names, " or "), "any value")
}
