package kinds

import (
	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/tool"
)

// ScopeFlags are the flags of run_command.
type ScopeFlags struct{}

type commandEnv struct{}

func (e *Env) prepareCommands() { e.commands = commandEnv{} }

func (e *Env) command(t *tool.Tool, _ *config.Action) {
	e.Report.Errorf(t.Node.At(), "this build has no command kind")
}

func (e *Env) addBuiltins() {}
