// Package catalog presents tools to a model that writes code: it finds them by words, and
// describes them in TypeScript.
package catalog

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/value"
)

// An Entry is one tool.
type Entry struct {
	Name, Title, Description string
	Input                    value.Object
	Output                   value.Object // nil if unknown
}

// maxTypes bounds one schema's text: references that are written out can multiply without end.
const maxTypes = 1000

// Signature returns the tool as an overload of call_client_tool.
func (e *Entry) Signature() string {
	var out strings.Builder
	if about := cmp.Or(strings.TrimSpace(e.Description), e.Title); about != "" {
		out.WriteString(comment(about, "") + "\n")
	}
	result := "any"
	if e.Output != nil {
		result = typeScript(e.Output)
	}
	out.WriteString("function call_client_tool(name: " + literal(e.Name) + ", args: ")
	out.WriteString(typeScript(e.Input))
	out.WriteString("): Promise<" + result + ">;")
	return out.String()
}

// A typeWriter writes one schema as a TypeScript type.
type typeWriter struct {
	walk  schema.Walk
	types int // written so far
}

func typeScript(root value.Object) string {
	return (&typeWriter{walk: schema.Walk{Root: root}}).of(root, "")
}

func (t *typeWriter) of(given any, indent string) string {
	return strings.Join(t.union(given, indent), " | ")
}

// operand joins a union so that [] or & can follow it.
func operand(union []string) string {
	if len(union) > 1 {
		return "(" + strings.Join(union, " | ") + ")"
	}
	return union[0]
}

// union returns the schema's alternatives, of which there is at least one.
func (t *typeWriter) union(given any, indent string) []string {
	schema, _ := given.(value.Object)
	t.types++
	if given == false {
		return []string{"never"}
	} else if t.types > maxTypes {
		return []string{"any"}
	}
	parts := [][]string{t.own(schema, indent)}
	for branch := range t.walk.Included(schema) {
		parts = append(parts, t.union(branch, indent))
	}
	var choices []string
	for _, branch := range slices.Concat(list(schema, "anyOf"), list(schema, "oneOf")) {
		choices = add(choices, t.union(branch, indent)...)
	}
	parts = slices.DeleteFunc(append(parts, choices), func(part []string) bool { return part == nil || slices.Contains(part, "any") })
	if len(parts) > 1 && slices.Equal(parts[0], []string{anyObject}) {
		parts = parts[1:]
	}
	switch len(parts) {
	case 0:
		return []string{"any"}
	case 1:
		return parts[0]
	}
	operands := make([]string, len(parts))
	for i, part := range parts {
		operands[i] = operand(part)
	}
	return []string{"(" + strings.Join(operands, " & ") + ")"}
}

// own returns what const, enum or type says.
func (t *typeWriter) own(schema value.Object, indent string) (union []string) {
	choices := list(schema, "enum")
	if only := schema.Get("const"); only != nil {
		choices = []any{only}
	}
	for _, choice := range choices {
		union = append(union, literal(choice))
	}
	if union != nil {
		return union
	}
	types := list(schema, "type")
	switch {
	case types != nil:
	case schema.Get("type") != nil:
		types = []any{schema.Get("type")}
	case schema.Get("properties") != nil:
		types = []any{"object"}
	case schema.Get("items") != nil:
		types = []any{"array"}
	}
	for _, name := range types {
		switch name {
		case "string", "boolean", "null":
			union = add(union, name.(string))
		case "number", "integer":
			union = add(union, "number")
		case "array":
			union = add(union, t.array(schema, indent))
		case "object":
			union = add(union, t.object(schema, indent))
		}
	}
	if union != nil && schema.Get("nullable") == true {
		union = add(union, "null")
	}
	return union
}

func (t *typeWriter) array(schema value.Object, indent string) string {
	positions := slices.Concat(list(schema, "prefixItems"), list(schema, "items"))
	if positions == nil {
		return operand(t.union(schema.Get("items"), indent)) + "[]"
	}
	types := make([]string, len(positions))
	for i, position := range positions {
		types[i] = t.of(position, indent)
	}
	return "[" + strings.Join(types, ", ") + "]"
}

const anyObject = "Record<string, any>"

func (t *typeWriter) object(schema value.Object, indent string) string {
	properties, listed := schema.Get("properties").(value.Object)
	others := schema.Get("additionalProperties")
	if len(properties) == 0 {
		if others == false || listed && others == nil {
			return "{}"
		}
		return "Record<string, " + t.of(others, indent) + ">"
	}
	inner, required := indent+"  ", list(schema, "required")
	lines := make([]string, len(properties))
	for i, property := range properties {
		if about := remarks(property.Value); about != "" {
			lines[i] = comment(about, inner) + "\n" + inner
		}
		lines[i] += propertyName(property.Key)
		if !slices.Contains(required, any(property.Key)) {
			lines[i] += "?"
		}
		lines[i] += ": " + t.of(property.Value, inner)
	}
	if oneLine := strings.Join(lines, "; "); len(oneLine) <= 100 && !strings.Contains(oneLine, "\n") {
		return "{ " + oneLine + " }"
	}
	return "{\n" + inner + strings.Join(lines, ";\n"+inner) + ";\n" + indent + "}"
}

// remarks returns what a caller should know of a property and its type does not say.
func remarks(given any) string {
	schema, _ := given.(value.Object)
	about, _ := schema.Get("description").(string)
	for _, keyword := range []string{"default", "format", "pattern", "minimum", "maximum"} {
		// Schema generators give every integer these bounds.
		if v := schema.Get(keyword); v != nil && strings.TrimPrefix(literal(v), "-") != "9007199254740991" {
			about += " @" + keyword + " " + literal(v)
		}
	}
	return strings.TrimSpace(about)
}

func comment(text, indent string) string {
	text = strings.NewReplacer("*/", `*\/`, "\r\n", "\n"+indent+" * ", "\n", "\n"+indent+" * ").Replace(text)
	return "/** " + text + " */"
}

func propertyName(name string) string {
	odd := strings.ContainsFunc(name, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '$'
	})
	if odd || name == "" || unicode.IsDigit(rune(name[0])) {
		return literal(name)
	}
	return name
}

func literal(v any) string {
	encoded, _ := value.Encode(v)
	return string(encoded)
}

func list(schema value.Object, keyword string) []any {
	items, _ := schema.Get(keyword).([]any)
	return items
}

func add(union []string, types ...string) []string {
	for _, name := range types {
		if !slices.Contains(union, name) {
			union = append(union, name)
		}
	}
	return union
}
