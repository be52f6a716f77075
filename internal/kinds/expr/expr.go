// Package expr is the kind of tool that evaluates an expression.
package expr

import (
	"context"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/expression"
	"github.com/mcptool/mcptool/internal/kinds"
	"github.com/mcptool/mcptool/internal/tool"
)

// Kind is declared with the key expr.
var Kind = tool.Kind{Name: "expr", Contained: true, Definable: true}

// Key declares a tool of this kind.
var Key = config.KindKey[config.String]{Name: Kind.Name, Doc: "an expression over the arguments."}

type compiler struct{ report *config.Report }

// New returns the kind's compiler.
func New(report *config.Report) kinds.Compiler { return compiler{report} }

func (c compiler) Compile(t *tool.Tool, a *config.Action) {
	source := Key.Of(a)
	if !source.Given() {
		return
	}
	compiled := expression.Compile(source, kinds.Arguments(t), c.report)
	t.Reach, t.Pure, t.Hints = source.Value, true, tool.SelfContained()
	t.Run = func(ctx context.Context, call *tool.Call) (any, error) { return compiled.Eval(ctx, call.Vars()) }
}
