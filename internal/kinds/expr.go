package kinds

import (
	"context"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/expression"
	"github.com/mcptool/mcptool/internal/tool"
)

func (e *Env) expr(t *tool.Tool, a *config.Action) {
	if !a.Expr.Given() {
		return
	}
	compiled := expression.Compile(a.Expr, Arguments(t), e.Report)
	t.Reach, t.Pure, t.Hints = a.Expr.Value, true, selfContained()
	t.Run = func(ctx context.Context, call *tool.Call) (any, error) { return compiled.Eval(ctx, call.Vars()) }
}

// selfContained are the hints of a tool that changes nothing and reaches nothing.
func selfContained() tool.Hints { return tool.Hints{ReadOnly: new(true), OpenWorld: new(false)} }
