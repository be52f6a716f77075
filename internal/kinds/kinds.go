// Package kinds says what the kinds of tool have in common. Each kind is a package below this one.
package kinds

import (
	"slices"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/expression"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/tool"
)

// A Compiler turns the declarations of one kind into tools, for one version of the file.
type Compiler interface {
	// Compile gives t its behaviour, and the definition that follows from it. It finds t.Input set only if
	// the file gives one. It reports each mistake, and may then leave t unfinished.
	Compile(t *tool.Tool, declared *config.Action)
}

// A Finisher is a Compiler with checks that need all of its tools.
type Finisher interface {
	Finish()
}

// Arguments returns the scope of t's expressions. A tool that has no input by now takes no arguments.
func Arguments(t *tool.Tool) expression.Scope {
	if t.Input == nil {
		t.Input = schema.Object(nil)
	}
	return t.Input.Scope()
}

// InControls reports whether require or confirm reads the argument.
func InControls(a *config.Action, name string) bool {
	reads := func(source config.String) bool { return expression.NamesIn(source.Value).HasArgument(name) }
	return reads(a.Confirm.When) || slices.ContainsFunc(a.Require, func(rule *config.Requirement) bool { return reads(rule.That) })
}
