package importer

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/expression"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/value"
)

// An inferredInput is what a tool's accepted calls show of its arguments.
type inferredInput struct {
	accepted  int
	arguments []*inferredArgument
	byName    map[string]*inferredArgument
	// open is set if input: cannot declare one of the names.
	open bool
}

type inferredArgument struct {
	name             string
	calls            int
	types, itemTypes []string
}

// inferInput also looks at the input that the file declares, if any. A number is not an integer just because every logged one was whole.
func inferInput(calls []*recording, declared *config.Node) *inferredInput {
	in := &inferredInput{byName: map[string]*inferredArgument{}}
	for _, r := range calls {
		if r.refused {
			continue
		}
		in.accepted++
		for _, member := range r.args {
			argument := in.byName[member.Key]
			if argument == nil {
				argument = &inferredArgument{name: member.Key}
				if field := declared.Get(member.Key); field.Value() == "number" || field.Get("type").Value() == "number" {
					argument.types = []string{"number"}
				}
				in.byName[member.Key], in.arguments = argument, append(in.arguments, argument)
				in.open = in.open || !schema.IsSafeName(member.Key, ".")
			}
			argument.calls++
			argument.types = withType(argument.types, member.Value)
			items, _ := member.Value.([]any)
			for _, item := range items {
				argument.itemTypes = withType(argument.itemTypes, item)
			}
		}
	}
	return in
}

// withType adds the type of v. One fraction makes numbers of all the integers.
func withType(types []string, v any) []string {
	if isAmong(types, v) {
		return types
	}
	if i := slices.Index(types, "integer"); i >= 0 && typeName(v) == "number" {
		return slices.Replace(types, i, i+1, "number")
	}
	return append(types, typeName(v))
}

func isAmong(types []string, v any) bool {
	name := typeName(v)
	return slices.Contains(types, name) || name == "integer" && slices.Contains(types, "number")
}

func typeName(v any) string {
	switch v.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case int:
		return "integer"
	case string:
		return "string"
	case []any:
		return "array"
	case value.Object:
		return "object"
	}
	return "number"
}

func (in *inferredInput) declaration() mapping {
	if in.open {
		return mapping{{key: "input_schema", value: mapping{{key: "type", value: "object"}}}}
	}
	var fields mapping
	for _, argument := range in.arguments {
		field := mapping{{key: "type", value: argument.types[0]}}
		if len(argument.types) > 1 {
			field[0].value = anyList(argument.types)
		}
		if len(argument.itemTypes) == 1 && argument.itemTypes[0] != "array" {
			field.add("items", argument.itemTypes[0])
		} else if slices.Contains(argument.types, "array") {
			field.add("items", mapping{})
		}
		if argument.calls < in.accepted {
			field.add("optional", true)
		}
		if len(field) == 1 && len(argument.types) == 1 {
			fields.add(argument.name, argument.types[0])
		} else {
			fields.add(argument.name, field)
		}
	}
	if fields == nil {
		return nil
	}
	return mapping{{key: "input", value: fields}}
}

// admits reports whether the declaration lets a call through.
func (in *inferredInput) admits(r *recording) bool {
	if in.accepted == 0 || in.open {
		return in.open
	}
	for _, argument := range in.arguments {
		if _, given := r.plain[argument.name]; !given && argument.calls == in.accepted {
			return false
		}
	}
	return !slices.ContainsFunc(r.args, func(member value.Member) bool {
		argument := in.byName[member.Key]
		items, _ := member.Value.([]any)
		return argument == nil || !isAmong(argument.types, member.Value) ||
			slices.ContainsFunc(items, func(item any) bool { return !isAmong(argument.itemTypes, item) })
	})
}

// condition returns the plainest expression that holds for the call's arguments and no others.
// It is "" for a tool that takes none.
func (in *inferredInput) condition(r *recording) (when, whyNot string) {
	if !in.admits(r) {
		return "", "the arguments were refused, as the mock's input would refuse them"
	}
	if len(in.arguments) == 0 {
		return "", ""
	}
	scope := expression.Scope{Args: map[string]string{}, Open: true}
	var names, terms []string
	if !in.open && len(r.args) == len(in.arguments) {
		for _, argument := range in.arguments {
			scope.Args[argument.name] = ""
			names, terms = append(names, argument.name), append(terms, argument.name+" == "+expressionLiteral(r.args.Get(argument.name)))
		}
	}
	// Each is tried: a name may be a keyword, and a number or a list too large for a literal.
	holds := func(source string, reads ...string) bool {
		compiled := expression.Compile(config.String{Value: source}, scope, &config.Report{})
		if compiled == nil || !slices.Equal(compiled.Names, reads) {
			return false
		}
		matches, _ := compiled.Holds(context.Background(), expression.Vars{Args: r.plain})
		return matches
	}
	// An argument that was left out is nil too.
	when = strings.Join(terms, " && ")
	if when != "" && !strings.Contains(when, "== nil") && holds(when, names...) {
		return when, ""
	}
	encoded, _ := value.Encode(r.args)
	for _, whole := range []string{expressionLiteral(r.args), "fromJSON(" + strconv.Quote(string(encoded)) + ")"} {
		when = "$args == " + whole
		if holds(when, "$args") {
			return when, ""
		}
	}
	return "", "no expression can match the arguments"
}

func expressionLiteral(v any) string {
	var parts []string
	switch v := v.(type) {
	case nil:
		return "nil"
	case string:
		return strconv.Quote(v)
	case []any:
		for _, item := range v {
			parts = append(parts, expressionLiteral(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case value.Object:
		for _, member := range v {
			parts = append(parts, strconv.Quote(member.Key)+": "+expressionLiteral(member.Value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(v)
}
