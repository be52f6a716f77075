package kinds

import (
	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/tool"
)

type apiEnv struct{}

func (e *Env) prepareAPIs() { e.apis = apiEnv{} }

func (e *Env) finishAPIs() {}

func (e *Env) http(t *tool.Tool, _ *config.Action) {
	e.Report.Errorf(t.Node.At(), "this build has no http kind")
}

func (e *Env) ssm(t *tool.Tool, _ *config.Action) {
	e.Report.Errorf(t.Node.At(), "this build has no ssm kind")
}
