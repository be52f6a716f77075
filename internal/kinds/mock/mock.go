// Package mock is the kind of tool that gives canned answers.
package mock

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/expression"
	"github.com/mcptool/mcptool/internal/kinds"
	"github.com/mcptool/mcptool/internal/kinds/content"
	"github.com/mcptool/mcptool/internal/lease"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// Kind is declared with the key mock.
var Kind = tool.Kind{Name: "mock", Contained: true, Definable: true}

type compiler struct {
	*kinds.Build
	begun sync.Map // the sequences that tests have moved on
}

// New returns the kind's compiler.
func New(b *kinds.Build) kinds.Compiler {
	c := &compiler{Build: b}
	b.OnReset = append(b.OnReset, c.rewindSequences)
	return c
}

// An answerFunc is a tool.RunFunc whose templates see vars, which has the client's answers so far.
type answerFunc func(ctx context.Context, call *tool.Call, vars expression.Vars) (any, error)

type mockCase struct {
	when   *expression.Expr
	answer answerFunc
}

// A caseCompiler compiles the cases of one tool.
type caseCompiler struct {
	*compiler
	tool      *tool.Tool
	sequences int
}

func (c *compiler) Compile(t *tool.Tool, a *config.Action) {
	t.Pure, t.Hints = true, tool.SelfContained()
	m, scope := &caseCompiler{compiler: c, tool: t}, kinds.Arguments(t)
	written := Key.Of(a)
	cases := make([]mockCase, len(written))
	for i, declared := range written {
		cases[i] = m.compile(declared, scope)
		if i > 0 && !written[i-1].When.Given() && !written[i-1].Flawed {
			c.Report.Errorf(declared.Pos, "this case never answers, as the one before it has no when").
				Fix("to answer with a list write result: [...]; to answer in turn, sequence: [...]")
		}
	}
	if node := t.Node.Get("mock"); node.Kind == config.List && len(node.Items) == 0 {
		c.Report.Errorf(node.Pos, "a mock needs a case").Fix("to answer with an empty list, write { result: [] }")
	}
	c.checkDelays(written, 0, cmp.Or(a.Timeout.Value, tool.DefaultTimeout))
	t.Reach = "1 case"
	if len(cases) != 1 {
		t.Reach = fmt.Sprint(len(cases), " cases")
	}
	t.Run = func(ctx context.Context, call *tool.Call) (any, error) {
		vars := call.Vars()
		for _, candidate := range cases {
			if candidate.when != nil {
				if holds, err := candidate.when.Holds(ctx, vars); err != nil {
					return nil, err
				} else if !holds {
					continue
				}
			}
			return candidate.answer(ctx, call, vars)
		}
		return nil, tool.Errorf(tool.Failed, "the mock has no case for the arguments %s", value.Brief(call.Args))
	}
}

// compile returns a case that asks, waits, sets the state and answers, in that order.
func (m *caseCompiler) compile(declared *Case, scope expression.Scope) (c mockCase) {
	if declared.When.Given() {
		c.when = expression.Compile(declared.When, scope, m.Report)
	}
	answered := scope
	answered.Answers = scope.Answers || declared.Node.Get("ask") != nil
	c.answer = m.answer(declared, answered)
	if declared.Flawed {
		return c
	}
	if len(declared.SetState) > 0 {
		c.answer = m.setState(declared.Node.Get("set_state"), answered, c.answer)
	}
	if declared.Delay.Value > 0 {
		c.answer = m.delay(declared, c.answer)
	} else if declared.Progress.Given() {
		m.Report.Errorf(declared.Progress.Pos, "progress is reported during a delay").Fix("add one, such as delay: 1s")
	}
	if len(declared.Ask) > 0 {
		c.answer = m.ask(declared.Node.Get("ask"), scope, c.answer)
	}
	return c
}

func (m *caseCompiler) answer(declared *Case, scope expression.Scope) answerFunc {
	var answers []answerFunc
	if declared.Result != nil {
		answers = append(answers, m.result(declared, scope))
	} else if declared.Unchecked.Value {
		m.Report.Errorf(declared.Unchecked.Pos, "unchecked goes beside a result")
	}
	if declared.Error.Given() {
		message := expression.CompileTemplate(declared.Error, scope, m.Report)
		answers = append(answers, func(ctx context.Context, _ *tool.Call, vars expression.Vars) (any, error) {
			text, err := message.Text(ctx, vars)
			if err != nil {
				return nil, err
			}
			return nil, tool.Errorf(tool.Failed, "%s", text)
		})
	}
	if declared.Fault != nil {
		answers = append(answers, m.fault(declared.Fault))
	}
	if declared.File.Given() {
		file := content.Serve(m.Build, m.tool, declared.File)
		answers = append(answers, func(ctx context.Context, call *tool.Call, _ expression.Vars) (any, error) { return file.Run(ctx, call) })
	}
	if len(declared.Sequence) > 0 {
		answers = append(answers, m.sequence(declared, scope))
	}
	if len(answers) == 1 {
		return answers[0]
	}
	if !declared.Flawed {
		m.Report.Errorf(declared.Pos, "a case has exactly one of result, error, fault, file and sequence")
	}
	return nil
}

func (m *caseCompiler) result(declared *Case, scope expression.Scope) answerFunc {
	tree, unchecked := expression.CompileTree(declared.Result, scope, m.Report), declared.Unchecked.Value
	return func(ctx context.Context, _ *tool.Call, vars expression.Vars) (any, error) {
		answer, err := tree(ctx, vars)
		if err != nil || !unchecked {
			return answer, err
		}
		result, err := tool.Shape(answer)
		if err == nil {
			result.Unchecked = true
		}
		return result, err
	}
}

// sequence keeps its place across the reloads that leave it as it is.
func (m *caseCompiler) sequence(declared *Case, scope expression.Scope) answerFunc {
	m.tool.Pure = false
	m.sequences++
	written, _ := value.Encode(declared.Node.Value())
	key := fmt.Sprintf("sequence %d %s %s %x", m.sequences, m.tool.Class, m.tool.Name, sha256.Sum256(written))
	next := m.counter(key)
	steps := make([]mockCase, len(declared.Sequence))
	for i, step := range declared.Sequence {
		steps[i] = m.compile(step, scope)
		if step.When.Given() {
			m.Report.Errorf(step.When.Pos, "the cases of a sequence answer in turn, so they take no when")
		}
	}
	return func(ctx context.Context, call *tool.Call, vars expression.Vars) (any, error) {
		step, err := next(ctx)
		if err != nil {
			return nil, err
		}
		return steps[min(step, int64(len(steps)))-1].answer(ctx, call, vars)
	}
}

// counter returns what numbers the calls of a sequence from 1, across replicas if there is a store.
func (c *compiler) counter(key string) func(context.Context) (int64, error) {
	if store := c.Store; store != nil {
		return func(ctx context.Context) (int64, error) {
			step, err := store.Next(ctx, key)
			if err != nil && ctx.Err() == nil {
				err = tool.Errorf(tool.Unavailable, "%v", err)
			}
			return step, err
		}
	}
	turn := lease.Hold(c.Lease, key, func() *atomic.Int64 { return new(atomic.Int64) }, nil)
	c.OnServerReset(func() { turn.Store(0) })
	return func(context.Context) (int64, error) {
		step := turn.Add(1)
		if step == 1 && c.Testing {
			c.begun.Store(turn, nil)
		}
		return step, nil
	}
}

func (c *compiler) rewindSequences() {
	for turn := range c.begun.Range {
		turn.(*atomic.Int64).Store(0)
	}
	c.begun.Clear()
}
