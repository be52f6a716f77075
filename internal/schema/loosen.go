package schema

import (
	"encoding/json"
	"slices"

	"github.com/mcptool/mcptool/internal/value"
)

// Admit is Check for a call's arguments. Real clients send null for what they mean to leave out, and "5" for 5.
// Unless the schema is an input_schema, arguments that do not fit are mended so, in place, and checked again.
func (s *Schema) Admit(arguments map[string]any) error {
	c := checker{noun: "argument", refusesTwins: !s.strict}
	err := s.validate(&c, arguments)
	if err != nil && !s.strict {
		l := loosener{root: asObject(s.Root.Published), targets: map[string]any{}}
		l.loosen(l.root, arguments)
		if l.changed {
			c = checker{noun: c.noun, refusesTwins: true}
			err = s.validate(&c, arguments)
		}
	}
	if err != nil {
		return err
	}
	return s.complete(&c, arguments)
}

// An upstream's schema may loop or branch without end. Past these bounds it is taken to admit anything,
// so nothing more is mended.
const (
	maxLooseningSteps = 10_000_000
	maxLooseningDepth = 100
)

// A loosener reads the published schema and not the fields, since those do not follow $ref and anyOf.
type loosener struct {
	root         value.Object
	targets      map[string]any
	steps, depth int
	changed      bool
}

// loosen returns v with the slips in it mended.
func (l *loosener) loosen(schema, v any) any {
	if schema == nil || l.steps > maxLooseningSteps {
		return v
	}
	if text, isText := v.(string); isText && !l.admits(schema, v) {
		decoded, err := value.Decode([]byte(text))
		if err != nil || !l.admits(schema, decoded) {
			return v
		}
		v, l.changed = decoded, true
	}
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			v[i] = l.loosen(l.inside(schema, v, func(s value.Object) any { return itemSchema(s, i) }), item)
		}
	case map[string]any:
		for name, member := range v {
			inner := l.inside(schema, v, func(s value.Object) any { return l.memberSchema(s, name) })
			if member == nil && !l.admits(inner, nil) {
				delete(v, name)
				l.changed = true
			} else {
				v[name] = l.loosen(inner, member)
			}
		}
	}
	return v
}

// admits reports whether the schema may allow a value of v's type.
func (l *loosener) admits(schema, v any) bool {
	s, isObject := schema.(value.Object)
	if !isObject || !l.enter() {
		return schema != false
	}
	defer l.leave()
	admits := func(part any) bool { return l.admits(part, v) }
	sameType := func(choice any) bool { return broadType(choice) == broadType(v) }
	for _, keyword := range s {
		list, isList := keyword.Value.([]any)
		fits := true
		switch keyword.Key {
		case "type":
			fits = namesTypeOf(keyword.Value, v)
		case "const":
			fits = sameType(keyword.Value)
		case "enum":
			fits = !isList || slices.ContainsFunc(list, sameType)
		case "$ref":
			fits = admits(l.target(keyword.Value))
		case "allOf":
			fits = !slices.ContainsFunc(list, func(part any) bool { return !admits(part) })
		case "anyOf", "oneOf":
			fits = !isList || slices.ContainsFunc(list, admits)
		}
		if !fits {
			return false
		}
	}
	return true
}

// inside returns the schema of one member or item of v, or nil if that may be anything.
// own finds what a schema says of it without its references and branches.
func (l *loosener) inside(schema, v any, own func(value.Object) any) any {
	s, isObject := schema.(value.Object)
	if !isObject || !l.enter() {
		return nil
	}
	defer l.leave()
	all := []any{own(s), l.inside(l.target(s.Get("$ref")), v, own)}
	for _, part := range asList(s.Get("allOf")) {
		all = append(all, l.inside(part, v, own))
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		var some []any
		for _, branch := range asList(s.Get(keyword)) {
			if l.admits(branch, v) && l.hasTagsOf(branch, v) {
				some = append(some, l.inside(branch, v, own))
			}
		}
		if some != nil {
			all = append(all, value.Object{{Key: "anyOf", Value: some}})
		}
	}
	all = slices.DeleteFunc(all, func(part any) bool { return part == nil })
	switch len(all) {
	case 0:
		return nil
	case 1:
		return all[0]
	}
	return value.Object{{Key: "allOf", Value: all}}
}

// hasTagsOf rules out the branches of a union that v does not mean: it lacks a required member, or names another kind.
func (l *loosener) hasTagsOf(branch, v any) bool {
	members, isObject := v.(map[string]any)
	s := asObject(branch)
	if !isObject || s == nil || !l.enter() {
		return true
	}
	defer l.leave()
	for _, required := range asList(s.Get("required")) {
		name, _ := required.(string)
		if _, given := members[name]; !given {
			return false
		}
	}
	for _, property := range asObject(s.Get("properties")) {
		l.steps++
		choices := asList(asObject(property.Value).Get("enum"))
		if only := asObject(property.Value).Get("const"); only != nil {
			choices = []any{only}
		}
		tag, isText := members[property.Key].(string)
		if isText && len(choices) > 0 && broadType(choices[0]) == "string" && !slices.Contains(choices, any(tag)) {
			return false
		}
	}
	return l.hasTagsOf(l.target(s.Get("$ref")), v)
}

func (l *loosener) memberSchema(s value.Object, name string) any {
	properties := asObject(s.Get("properties"))
	l.steps += len(properties) / 16
	if property := properties.Get(name); property != nil || s.Get("patternProperties") != nil {
		return property
	}
	return s.Get("additionalProperties")
}

func itemSchema(s value.Object, index int) any {
	first, rest := asList(s.Get("prefixItems")), s.Get("items")
	if tuple, isDraft7 := rest.([]any); isDraft7 {
		first, rest = tuple, s.Get("additionalItems")
	}
	if index < len(first) {
		return first[index]
	}
	return rest
}

func (l *loosener) target(ref any) any {
	text, isText := ref.(string)
	if _, known := l.targets[text]; isText && !known {
		l.targets[text] = Pointer(l.root, text)
	}
	return l.targets[text]
}

func (l *loosener) enter() bool {
	l.steps++
	if l.depth == maxLooseningDepth {
		l.steps += maxLooseningSteps
	}
	if l.steps > maxLooseningSteps {
		return false
	}
	l.depth++
	return true
}

func (l *loosener) leave() { l.depth-- }

// namesTypeOf reports whether the keyword type allows v. Every number passes for an integer, which the check settles.
func namesTypeOf(types, v any) bool {
	switch types := types.(type) {
	case string:
		return types == broadType(v) || types == "integer" && broadType(v) == "number"
	case []string:
		return slices.ContainsFunc(types, func(name string) bool { return namesTypeOf(name, v) })
	case []any:
		return slices.ContainsFunc(types, func(name any) bool { return namesTypeOf(name, v) })
	}
	return true
}

func broadType(v any) string {
	switch v.(type) {
	case int, json.Number:
		return "number"
	case value.Object:
		return "object"
	}
	return typeOf(v)
}

func asObject(v any) value.Object {
	object, _ := v.(value.Object)
	return object
}

func asList(v any) []any {
	list, _ := v.([]any)
	return list
}
