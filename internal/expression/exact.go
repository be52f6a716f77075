package expression

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/mcptool/mcptool/internal/value"
)

// An Exact has the arguments with the caller's order of keys and digits. Expressions compute with
// plain values, and take from here what they only pass on.
type Exact interface {
	ExactArgs() value.Object
}

// exactAt returns plain, which is at path in the arguments, as the caller wrote it.
func exactAt(source Exact, plain any, path ...any) any {
	if source == nil || value.HasOneSpelling(plain) {
		return plain
	}
	var at any = source.ExactArgs()
	for _, step := range path {
		object, _ := at.(value.Object)
		list, _ := at.([]any)
		switch step := step.(type) {
		case string:
			at = object.Get(step)
		case int:
			if step >= len(list) {
				return plain
			}
			at = list[step]
		}
	}
	if at == nil {
		return plain
	}
	return at
}

func readExact(arguments ...any) (any, error) {
	source, _ := arguments[0].(Exact)
	return exactAt(source, arguments[1], arguments[2:]...), nil
}

// A passer finds the arguments that reach an expression's result, toJSON or string untouched, and has them read exactly.
type passer struct{ *Expr }

func (p passer) Visit(node *ast.Node) {
	if n, ok := (*node).(*ast.CallNode); ok && len(n.Arguments) == 1 && slices.Contains([]string{"toJSON", "string"}, n.Callee.String()) {
		p.pass(&n.Arguments[0])
	}
}

func (p passer) pass(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.MapNode:
		for _, pair := range n.Pairs {
			p.pass(&pair.(*ast.PairNode).Value)
		}
	case *ast.ArrayNode:
		for i := range n.Nodes {
			p.pass(&n.Nodes[i])
		}
	case *ast.ConditionalNode:
		p.pass(&n.Exp1)
		p.pass(&n.Exp2)
	case *ast.VariableDeclaratorNode:
		p.pass(&n.Expr)
	case *ast.BinaryNode:
		if n.Operator == "??" {
			p.pass(&n.Left)
			p.pass(&n.Right)
		}
	default:
		if path, isArgument := p.pathOf(n); isArgument {
			*node = call(passName, append([]ast.Node{name(writtenName), n}, path...)...)
			p.passes = true
		}
	}
}

// pathOf returns the keys and indexes that lead from the arguments to node.
func (p passer) pathOf(node ast.Node) (path []ast.Node, isArgument bool) {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		if jsonType, declared := p.scope.Args[n.Value]; declared {
			return []ast.Node{&ast.StringNode{Value: n.Value}}, !slices.Contains([]string{"string", "boolean", "integer"}, jsonType)
		}
		return nil, n.Value == "$args"
	case *ast.ChainNode:
		return p.pathOf(n.Node)
	case *ast.MemberNode:
		switch n.Property.(type) {
		case *ast.StringNode, *ast.IntegerNode:
			path, isArgument = p.pathOf(n.Node)
			return append(path, n.Property), isArgument
		}
	}
	return nil, false
}
