package expression

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"

	"github.com/mcptool/mcptool/internal/value"
)

// These names hold a space, so no expression can spell them.
const (
	contextName = "the context"
	tickName    = "check deadline"
	exactName   = "check overflow"
	fitsName    = "check range"
	keptName    = "the bytes kept"
	keepName    = "check size"
	matchName   = "match in time"
)

// A guard rewrites a checked expression so that loops watch the deadline and integers cannot wrap.
type guard struct{}

func (guard) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.PredicateNode:
		n.Node = call(tickName, name(contextName), n.Node)
	case *ast.BinaryNode:
		if _, isWritten := n.Right.(*ast.StringNode); n.Operator == "matches" && !isWritten {
			ast.Patch(node, call(matchName, name(contextName), n.Left, n.Right))
		}
		if (n.Operator == "+" || n.Operator == "-" || n.Operator == "*") && mayBeInt(n.Left) && mayBeInt(n.Right) {
			ast.Patch(node, exact(n.Operator, n.Left, n.Right))
		}
	case *ast.BuiltinNode:
		switch n.Name {
		case "int":
			n.Arguments[0] = call(fitsName, n.Arguments[0])
		case "map", "groupBy", "sortBy":
			if each, ok := n.Arguments[1].(*ast.PredicateNode); ok {
				each.Node = call(keepName, name(keptName), each.Node)
			}
		case "sum":
			var term ast.Node = &ast.PointerNode{}
			if len(n.Arguments) == 2 {
				term = n.Arguments[1].(*ast.PredicateNode).Node
			}
			step := &ast.PredicateNode{Node: exact("+", &ast.PointerNode{Name: "acc"}, term)}
			n.Name, n.Arguments = "reduce", []ast.Node{n.Arguments[0], step, &ast.IntegerNode{}}
		}
	}
}

func mayBeInt(node ast.Node) bool {
	kind := node.Type().Kind()
	return kind == reflect.Int || kind == reflect.Interface
}

func name(text string) ast.Node { return &ast.IdentifierNode{Value: text} }

func call(function string, arguments ...ast.Node) ast.Node {
	return &ast.CallNode{Callee: name(function), Arguments: arguments}
}

// exact keeps the operator, which also counts the memory of strings, and checks its result.
func exact(operator string, left, right ast.Node) ast.Node {
	const l, r = "the left", "the right"
	result := &ast.BinaryNode{Operator: operator, Left: name(l), Right: name(r)}
	checked := call(exactName, &ast.StringNode{Value: operator}, name(l), name(r), result)
	return &ast.VariableDeclaratorNode{Name: l, Value: left, Expr: &ast.VariableDeclaratorNode{Name: r, Value: right, Expr: checked}}
}

func checkOverflow(arguments ...any) (any, error) {
	a, aIsInt := arguments[1].(int)
	b, bIsInt := arguments[2].(int)
	if result, _ := arguments[3].(int); aIsInt && bIsInt {
		var wrapped bool
		switch arguments[0] {
		case "+":
			wrapped = (result > a) != (b > 0)
		case "-":
			wrapped = (result < a) != (b > 0)
		default:
			wrapped = a != 0 && (result/a != b || a == -1 && b == math.MinInt)
		}
		if wrapped {
			return nil, fmt.Errorf("%d %s %d does not fit in 64 bits", a, arguments[0], b)
		}
	}
	return arguments[3], nil
}

func checkRange(arguments ...any) (any, error) {
	if number, ok := arguments[0].(float64); ok && (math.IsNaN(number) || number < math.MinInt64 || number >= math.MaxInt64) {
		return nil, fmt.Errorf("%v does not fit in 64 bits", number)
	}
	return arguments[0], nil
}

// maxKept bounds what the loops of one run collect. The library counts only by how much a string
// outgrows its source, so it misses a copy of a long one for each item of a list.
const maxKept = 128 << 20

func checkSize(arguments ...any) (any, error) {
	if !keep(arguments[0].(*int), arguments[1]) {
		return nil, errors.New("its loops collect more than 128 MiB")
	}
	return arguments[1], nil
}

func keep(kept *int, v any) bool {
	switch *kept++; v := v.(type) {
	case string:
		*kept += len(v)
	case []any:
		for _, item := range v {
			if !keep(kept, item) {
				break
			}
		}
	case map[string]any:
		for key, member := range v {
			if *kept += len(key); !keep(kept, member) {
				break
			}
		}
	}
	return *kept <= maxKept
}

var builtins = sync.OnceValue(func() conf.FunctionsTable { return conf.CreateNew().Builtins })

var disabled = sync.OnceValue(func() map[string]bool { return map[string]bool{"$env": true} })

// functions holds the guards, and replaces the builtins that lose digits, print Go's syntax or take quadratic time.
var functions = sync.OnceValue(func() conf.FunctionsTable {
	table := conf.FunctionsTable{}
	add := func(name string, signature any, run func(...any) (any, error)) {
		table[name] = &builtin.Function{Name: name, Func: run, Types: []reflect.Type{reflect.TypeOf(signature)}}
	}
	add(exactName, checkOverflow, checkOverflow)
	add(fitsName, checkRange, checkRange)
	add(keepName, checkSize, checkSize)
	add(matchName, match, match)
	add(tickName, checkOverflow, func(arguments ...any) (any, error) { return arguments[1], arguments[0].(context.Context).Err() })
	add("string", (func(any) string)(nil), func(arguments ...any) (any, error) { return value.Text(arguments[0]) })
	add("toJSON", (func(any) string)(nil), func(arguments ...any) (any, error) {
		encoded, err := value.Encode(arguments[0])
		return string(encoded), err
	})
	add("fromJSON", (func(string) any)(nil), func(arguments ...any) (any, error) {
		text, ok := arguments[0].(string)
		if !ok {
			return nil, errors.New("fromJSON takes a string")
		}
		return value.Decode([]byte(text))
	})
	add("trim", (func(string, ...string) string)(nil), trim)
	add("uniq", (func(any) []any)(nil), uniq)
	return table
})

func trim(arguments ...any) (any, error) {
	text, isText := arguments[0].(string)
	characters, areText := arguments[len(arguments)-1].(string)
	switch {
	case !isText || !areText || len(arguments) > 2:
		return nil, errors.New("trim takes a string, and may take the characters to remove")
	case len(arguments) == 1:
		return strings.TrimSpace(text), nil
	}
	removed := map[rune]bool{}
	for _, character := range characters {
		removed[character] = true
	}
	return strings.TrimFunc(text, func(character rune) bool { return removed[character] }), nil
}

func uniq(arguments ...any) (any, error) {
	list := reflect.ValueOf(arguments[0])
	if list.Kind() != reflect.Slice {
		return nil, errors.New("uniq takes a list")
	}
	kept, seen := []any{}, map[string]bool{}
	for _, item := range list.Seq2() {
		key, err := value.Encode(item.Interface())
		if err != nil {
			return nil, err
		}
		if !seen[string(key)] {
			kept, seen[string(key)] = append(kept, item.Interface()), true
		}
	}
	return kept, nil
}
