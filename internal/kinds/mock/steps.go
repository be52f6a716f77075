package mock

import (
	"bytes"
	"context"
	"maps"
	"time"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/expression"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// These are the steps that a case takes before it answers. Each wraps then, the rest of the case.

const maxProgress = 1000

func (m *caseCompiler) ask(declared *config.Node, scope expression.Scope, then answerFunc) answerFunc {
	m.tool.Pure, m.tool.Interactive = false, true
	// A template may stand for a value of any type, so questions with one are checked when they are asked.
	if written, _ := declared.MarshalJSON(); !bytes.Contains(written, []byte("{{")) {
		if _, err := tool.ReadQuestions(written); err != nil {
			m.Report.Errorf(declared.Pos, "%v", err)
		}
	}
	tree := expression.CompileTree(declared, scope, m.Report)
	return func(ctx context.Context, call *tool.Call, vars expression.Vars) (any, error) {
		questions, err := tree(ctx, vars)
		if err != nil {
			return nil, err
		}
		encoded, err := value.Encode(questions)
		if err != nil {
			return nil, err
		}
		given, err := call.Ask(ctx, encoded)
		if err != nil {
			return nil, err
		}
		answers := map[string]any{}
		maps.Copy(answers, vars.Answers)
		maps.Copy(answers, value.Plain(given).(map[string]any))
		vars.Answers = answers
		return then(ctx, call, vars)
	}
}

func (m *caseCompiler) delay(declared *Case, then answerFunc) answerFunc {
	m.tool.Pure = false
	delay, reports := declared.Delay.Value, declared.Progress.Value
	if reports > maxProgress {
		m.Report.Errorf(declared.Progress.Pos, "progress is at most %d", maxProgress)
	}
	// The last report comes a while before the answer, as clients drop one that arrives with it.
	interval := delay / time.Duration(reports+1)
	return func(ctx context.Context, call *tool.Call, vars expression.Vars) (any, error) {
		start := time.Now()
		for done := 1; done <= reports; done++ {
			if err := tool.Sleep(ctx, time.Duration(done)*interval-time.Since(start)); err != nil {
				return nil, err
			}
			call.Client.Progress(ctx, float64(done), float64(reports), "")
		}
		if err := tool.Sleep(ctx, delay-time.Since(start)); err != nil {
			return nil, err
		}
		return then(ctx, call, vars)
	}
}

// checkDelays reports each case that would time out, given how long it has waited in the cases around it.
// The file is still served, as its other tools work.
func (c *compiler) checkDelays(cases []*Case, waited, timeout time.Duration) {
	report := c.Report.Warnf
	if c.Linting {
		report = c.Report.Errorf
	}
	for _, declared := range cases {
		if declared.Delay.Value < timeout-waited {
			c.checkDelays(declared.Sequence, waited+declared.Delay.Value, timeout)
		} else {
			report(declared.Delay.Pos, "this case never answers, as the call times out after %s", timeout).
				Fix("raise timeout, or to leave the client waiting, write fault: hang")
		}
	}
}

func (m *caseCompiler) setState(declared *config.Node, scope expression.Scope, then answerFunc) answerFunc {
	m.tool.Pure, m.tool.Hints.ReadOnly, m.tool.Hints.Destructive = false, new(false), new(false)
	tree := expression.CompileTree(declared, scope, m.Report)
	return func(ctx context.Context, call *tool.Call, vars expression.Vars) (any, error) {
		values, err := tree(ctx, vars)
		if err != nil {
			return nil, err
		}
		if err := call.Host.SetState(value.Plain(values).(map[string]any)); err != nil {
			return nil, err
		}
		return then(ctx, call, vars)
	}
}
