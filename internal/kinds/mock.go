package kinds

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/expression"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

type runFunc = func(context.Context, *tool.Call) (any, error)

type mockCase struct {
	when   *expression.Expr
	delay  time.Duration
	answer runFunc
}

type mockCompiler struct {
	*Env
	tool      *tool.Tool
	scope     expression.Scope
	sequences int
}

func (e *Env) mock(t *tool.Tool, a *config.Action) {
	t.Pure, t.Hints = true, selfContained()
	m := &mockCompiler{Env: e, tool: t, scope: Arguments(t)}
	cases := make([]mockCase, len(a.Mock))
	for i, declared := range a.Mock {
		cases[i] = m.compile(declared)
		if i > 0 && !a.Mock[i-1].When.Given() && !a.Mock[i-1].Flawed {
			e.Report.Errorf(declared.Pos, "this case never answers, as the one before it has no when").
				Fix("to answer with a list write result: [...]; to answer in turn, sequence: [...]")
		}
	}
	if node := t.Node.Get("mock"); node.Kind == config.List && len(node.Items) == 0 {
		e.Report.Errorf(node.Pos, "a mock needs a case").Fix("to answer with an empty list, write { result: [] }")
	}
	t.Reach = "1 case"
	if len(cases) != 1 {
		t.Reach = fmt.Sprint(len(cases), " cases")
	}
	t.Run = func(ctx context.Context, call *tool.Call) (any, error) {
		for _, c := range cases {
			if c.when != nil {
				if holds, err := c.when.Holds(ctx, call.Vars()); err != nil {
					return nil, err
				} else if !holds {
					continue
				}
			}
			return c.run(ctx, call)
		}
		return nil, tool.Errorf(tool.Failed, "the mock has no case for the arguments %s", value.Brief(call.Args))
	}
}

func (c mockCase) run(ctx context.Context, call *tool.Call) (any, error) {
	if err := tool.Sleep(ctx, c.delay); err != nil {
		return nil, err
	}
	return c.answer(ctx, call)
}

func (m *mockCompiler) compile(declared *config.Case) mockCase {
	c := mockCase{delay: declared.Delay.Value}
	m.tool.Pure = m.tool.Pure && c.delay == 0
	if declared.When.Given() {
		c.when = expression.Compile(declared.When, m.scope, m.Report)
	}
	var answers []runFunc
	if declared.Result != nil {
		tree := expression.CompileTree(declared.Result, m.scope, m.Report)
		answers = append(answers, func(ctx context.Context, call *tool.Call) (any, error) { return tree(ctx, call.Vars()) })
	}
	if declared.Error.Given() {
		message := expression.CompileTemplate(declared.Error, m.scope, m.Report)
		answers = append(answers, func(ctx context.Context, call *tool.Call) (any, error) {
			text, err := message.Text(ctx, call.Vars())
			if err != nil {
				return nil, err
			}
			return nil, tool.Errorf(tool.Failed, "%s", text)
		})
	}
	if declared.File.Given() {
		answers = append(answers, m.file(m.tool, declared.File).run)
	}
	if len(declared.Sequence) > 0 {
		answers = append(answers, m.sequence(declared))
	}
	if len(answers) == 1 {
		c.answer = answers[0]
	} else if !declared.Flawed {
		m.Report.Errorf(declared.Pos, "a case has exactly one of result, error, file and sequence")
	}
	return c
}

// sequence keeps its place across the reloads that leave it as it is.
func (m *mockCompiler) sequence(declared *config.Case) runFunc {
	m.tool.Pure = false
	m.sequences++
	written, _ := value.Encode(declared.Node.Value())
	key := fmt.Sprintf("sequence %d %s %s %x", m.sequences, m.tool.Class, m.tool.Name, sha256.Sum256(written))
	turn := Keep(m.Env, key, func() *atomic.Int64 { return new(atomic.Int64) }, nil)
	steps := make([]mockCase, len(declared.Sequence))
	for i, step := range declared.Sequence {
		steps[i] = m.compile(step)
		if step.When.Given() {
			m.Report.Errorf(step.When.Pos, "the cases of a sequence answer in turn, so they take no when")
		}
	}
	return func(ctx context.Context, call *tool.Call) (any, error) {
		step := turn.Add(1)
		if step == 1 && m.Testing {
			m.begun.Store(turn, nil)
		}
		return steps[min(step, int64(len(steps)))-1].run(ctx, call)
	}
}

func (e *Env) rewindSequences() {
	for turn := range e.begun.Range {
		turn.(*atomic.Int64).Store(0)
	}
	e.begun.Clear()
}
