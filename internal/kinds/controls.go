package kinds

import (
	"context"
	"fmt"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/expression"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// Controls applies groups, when, confirm, rate_limit and log to t.
func (e *Env) Controls(t *tool.Tool, controls config.Controls) {
	t.Groups, t.When = e.Visibility(controls.Visibility)
	t.Confirm = controls.Confirm.Value
	t.Unlogged = t.Unlogged || !controls.Log.Or(true)
	// Tests wait only for limits that protect something outside.
	if t.External || !e.Testing {
		t.Limiters = append(e.Limiters(t.Class.String()+" "+t.Name, controls.RateLimit), t.Limiters...)
	}
}

// Visibility returns the groups and the condition. An empty list of groups is none, not the default one.
func (e *Env) Visibility(declared config.Visibility) (groups []string, when *expression.Expr) {
	groups = config.Strings(declared.Groups)
	if groups == nil {
		groups = []string{tool.DefaultGroup}
	}
	for _, group := range declared.Groups {
		e.group(group)
	}
	if declared.When.Given() {
		when = expression.Compile(declared.When, expression.Scope{}, e.Report)
	}
	return groups, when
}

func (e *Env) group(slug config.String) {
	switch {
	case strings.HasPrefix(slug.Value, "_"):
		e.Report.Errorf(slug.Pos, "group names that start with _ are reserved")
	case !schema.IsSafeName(slug.Value, ""):
		e.Report.Errorf(slug.Pos, "%s cannot name a group, which is part of a URL", value.Brief(slug.Value)).
			Fix("use up to 64 letters, digits, _ and -; several groups are a list, [a, b]")
	default:
		e.groups[slug.Value] = true
	}
}

// Limiters returns the limiter of what is named by owner, or none if there is no rate. It survives reloads.
func (e *Env) Limiters(owner string, rate config.Rate) []*tool.Limiter {
	if !rate.Given() {
		return nil
	}
	key := fmt.Sprint("rate ", owner, " ", rate.Calls, " ", rate.Per)
	return []*tool.Limiter{Keep(e, key, func() *tool.Limiter { return &tool.Limiter{Calls: rate.Calls, Per: rate.Per} }, nil)}
}

func (e *Env) require(t *tool.Tool, requirement *config.Requirement) {
	if !requirement.That.Given() {
		return
	}
	scope := Arguments(t)
	condition := expression.Compile(requirement.That, scope, e.Report)
	message := expression.CompileTemplate(requirement.Message, scope, e.Report)
	t.Guards = append(t.Guards, func(ctx context.Context, call *tool.Call) error {
		holds, err := condition.Holds(ctx, call.Vars())
		if holds || err != nil {
			return err
		}
		if text, err := message.Text(ctx, call.Vars()); err == nil && text != "" {
			return tool.Errorf(tool.Refused, "%s", text)
		}
		return tool.Errorf(tool.Refused, "this tool requires %s", condition.Source)
	})
}

// Expectation compiles a test's expect.
func Expectation(t *tool.Tool, test *config.Test, report *config.Report) *expression.Expr {
	scope := Arguments(t)
	scope.Result = true
	return expression.Compile(test.Expect, scope, report)
}

func (e *Env) checkTests(t *tool.Tool, tests []*config.Test) {
	for _, test := range tests {
		if test.Expect.Given() {
			Expectation(t, test, e.Report)
		}
		switch expectsResult := test.Result != nil || test.Expect.Given(); {
		case test.Flawed:
		case !expectsResult && !test.Error.Given():
			e.Report.Errorf(test.Pos, "this test checks nothing").Fix("add result, error or expect")
		case expectsResult && test.Error.Given():
			e.Report.Errorf(test.Error.Pos, "a test expects an error or a result, not both")
		}
		if root := t.Input.Root; root.Closed && t.Run != nil && !test.Error.Given() {
			for _, argument := range test.Args {
				if root.Property(argument.Name.Value) == nil {
					e.Report.Errorf(argument.Name.Pos, "the tool has no argument %q", argument.Name.Value).Fix("%s", phrase.Suggest(argument.Name.Value, root.Names()))
				}
			}
		}
	}
}
