package expression

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/value"
)

// A Template is text with {{ EXPR }} in it.
type Template []Part

// A Part is literal text, or one expression.
type Part struct {
	Text string
	Expr *Expr
}

// CompileTemplate returns the template, and reports its mistakes.
func CompileTemplate(source config.String, scope Scope, report *config.Report) Template {
	var parts Template
	text := source.Value
	report.Expands(source, config.Template)
	for done := 0; done < len(text); {
		literal, _, found := strings.Cut(text[done:], "{{")
		if literal != "" {
			parts = append(parts, Part{Text: literal})
		}
		if !found {
			break
		}
		from := done + len(literal) + 2
		length := expressionLength(text[from:])
		if length < 0 || strings.TrimSpace(text[from:from+length]) == "" {
			report.Errorf(report.Inside(source, utf8.RuneCountInString(text[:from-2])), "this {{ is not followed by an expression and }}").
				Fix(`for the two braces themselves, write {{ "{{" }}`)
			break
		}
		if e := compile(source, from, from+length, scope, report); e != nil {
			parts = append(parts, Part{Expr: e})
		}
		done = from + length + 2
	}
	return parts
}

// expressionLength finds the }} that is outside the expression's own strings and braces.
func expressionLength(text string) int {
	depth := 0
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && quote != '`' && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case strings.HasPrefix(text[i:], "}}"):
			return i
		}
	}
	return -1
}

// IsLiteral reports whether the template has no expression.
func (t Template) IsLiteral() bool { return len(t) == 0 || len(t) == 1 && t[0].Expr == nil }

// Value expands the template. One that is a single expression keeps the value's type.
func (t Template) Value(ctx context.Context, vars Vars) (any, error) {
	if len(t) == 1 && t[0].Expr != nil {
		return t[0].Expr.Eval(ctx, vars)
	}
	return t.Text(ctx, vars)
}

// Text expands the template to text.
func (t Template) Text(ctx context.Context, vars Vars) (string, error) {
	pieces := make([]string, len(t))
	for i, part := range t {
		pieces[i] = part.Text
		if part.Expr != nil {
			result, err := part.Expr.Eval(ctx, vars)
			if err == nil {
				pieces[i], err = value.Text(result)
			}
			if err != nil {
				return "", err
			}
		}
	}
	return strings.Join(pieces, ""), nil
}

// A Tree builds a value from the file whose strings may be templates.
type Tree func(context.Context, Vars) (any, error)

// CompileTree returns the tree of node, and reports its mistakes.
func CompileTree(node *config.Node, scope Scope, report *config.Report) Tree {
	if !hasTemplate(node) {
		constant := node.Value()
		return func(context.Context, Vars) (any, error) { return constant, nil }
	}
	if node.Kind == config.Scalar {
		return CompileTemplate(node.AsString(), scope, report).Value
	}
	var branches []Tree
	for _, item := range node.Items {
		branches = append(branches, CompileTree(item, scope, report))
	}
	keys := make([]Template, len(node.Pairs))
	for i, pair := range node.Pairs {
		keys[i] = CompileTemplate(pair.Key.AsString(), scope, report)
		branches = append(branches, CompileTree(pair.Value, scope, report))
	}
	isList := node.Kind == config.List
	return func(ctx context.Context, vars Vars) (_ any, err error) {
		items := make([]any, len(branches))
		for i, branch := range branches {
			if items[i], err = branch(ctx, vars); err != nil {
				return nil, err
			}
		}
		if isList {
			return items, nil
		}
		object := make(value.Object, len(keys))
		for i, key := range keys {
			object[i].Value = items[i]
			if object[i].Key, err = key.Text(ctx, vars); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
}

func hasTemplate(node *config.Node) bool {
	if node == nil {
		return false
	}
	for _, item := range node.Items {
		if hasTemplate(item) {
			return true
		}
	}
	for _, pair := range node.Pairs {
		if hasTemplate(pair.Key) || hasTemplate(pair.Value) {
			return true
		}
	}
	return strings.Contains(node.Text, "{{")
}
