package kinds

import (
	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/tool"
)

type scriptEnv struct{}

func (e *Env) prepareScripts() { e.scripts = scriptEnv{} }

func (e *Env) script(t *tool.Tool, _ *config.Action) {
	e.Report.Errorf(t.Node.At(), "this build has no script kind")
}

func (e *Env) sql(t *tool.Tool, _ *config.Action) {
	e.Report.Errorf(t.Node.At(), "this build has no sql kind")
}
