package compile

import (
	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/expression"
	"github.com/mcptool/mcptool/internal/kinds"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/tool"
)

// Expectation compiles a test's expect.
func Expectation(t *tool.Tool, test *config.Test, report *config.Report) *expression.Expr {
	scope := kinds.Arguments(t)
	scope.Result = true
	return expression.Compile(test.Expect, scope, report)
}

func (c *compiler) checkTests(t *tool.Tool, tests []*config.Test) {
	for _, test := range tests {
		if test.Expect.Given() {
			Expectation(t, test, c.Report)
		}
		switch expectsResult := test.Result != nil || test.Expect.Given(); {
		case test.Flawed:
		case !expectsResult && !test.Error.Given():
			c.Report.Errorf(test.Pos, "this test checks nothing").Fix("add result, error or expect")
		case expectsResult && test.Error.Given():
			c.Report.Errorf(test.Error.Pos, "a test expects an error or a result, not both")
		}
		if root := t.Input.Root; root.Closed && t.Run != nil && !test.Error.Given() {
			for _, argument := range test.Args {
				if root.Property(argument.Name.Value) == nil {
					c.Report.Errorf(argument.Name.Pos, "the tool has no argument %q", argument.Name.Value).Fix("%s", phrase.Suggest(argument.Name.Value, root.Names()))
				}
			}
		}
	}
}
