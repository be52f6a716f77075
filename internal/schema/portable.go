package schema

import (
	"slices"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/pattern"
	"github.com/mcptool/mcptool/internal/value"
)

// The official TypeScript client compiles each output schema when it lists tools, and lists none if one fails.

// JSONType returns the JSON type that a name such as int or STRING stands for, or "".
func JSONType(name string) string {
	switch name = strings.ToLower(name); name {
	case "string", "integer", "number", "boolean", "array", "object", "null":
		return name
	case "str", "text":
		return "string"
	case "int", "long", "int32", "int64":
		return "integer"
	case "float", "double", "float32", "float64":
		return "number"
	case "bool":
		return "boolean"
	case "list":
		return "array"
	case "map", "dict":
		return "object"
	}
	return ""
}

func warnOfPattern(node *config.Node, report *config.Report) {
	spelling, ok := pattern.ForJavaScript(node.Text)
	if spelling == node.Text {
		return
	}
	problem := report.Warnf(node.Pos, "JavaScript cannot compile this pattern, so some clients reject the tool, or list no tool at all")
	if ok {
		problem.Fix("write %s", spelling)
	} else {
		problem.Fix("do without flags such as (?i), classes such as [[:alpha:]], and \\Q")
	}
}

// warnOfUnportable checks the patterns and types in every part of a raw schema, also those that are left to the library.
func warnOfUnportable(node *config.Node, report *config.Report) {
	for _, pair := range node.Pairs {
		switch key := pair.Key.Text; {
		case key == "pattern":
			warnOfPattern(pair.Value, report)
		case key == "type":
			unknown := func(name *config.Node) bool { return name.Text == "" || JSONType(name.Text) != name.Text }
			if slices.ContainsFunc(itemsOf(pair.Value), unknown) {
				report.Warnf(pair.Value.Pos, "JSON Schema has no type %s, so some clients reject the tool, or list no tool at all", value.Brief(pair.Value.Value())).
					Fix("use string, integer, number, boolean, array, object or null")
			}
		case isIn(" properties patternProperties dependentSchemas dependencies $defs definitions ", key):
			for _, named := range pair.Value.Pairs {
				if key == "patternProperties" {
					warnOfPattern(named.Key, report)
				}
				warnOfUnportable(named.Value, report)
			}
		case isIn(otherKeywords+"items additionalItems additionalProperties ", key) && key != "const":
			for _, part := range itemsOf(pair.Value) {
				warnOfUnportable(part, report)
			}
		}
	}
}
