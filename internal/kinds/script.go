package kinds

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/script"
	"github.com/mcptool/mcptool/internal/store"
	"github.com/mcptool/mcptool/internal/tool"
)

const scriptTimeout = 60 * time.Second

type scriptEnv struct {
	pool   *script.Pool
	store  *store.Store
	tables *store.DB
	loaded map[string]*loadedScript // by path
}

// ScriptPool returns the workers that script tools and code mode share.
func (e *Env) ScriptPool() *script.Pool { return e.scripts.pool }

// ScriptLimits returns the limits of one run.
func (e *Env) ScriptLimits() script.Limits {
	return script.Limits{Memory: int64(e.Limits.ScriptMemory), Calls: e.Limits.ScriptCalls, Workers: e.Limits.Processes}
}

func (e *Env) prepareScripts() {
	if memory := e.File.Limits.ScriptMemory; memory.Value > 0 && memory.Value < 1<<20 {
		e.Report.Errorf(memory.Pos, "no script can start in %d bytes", memory.Value).Fix("give a unit, as in 256MiB")
	}
	e.scripts.pool = Keep(e, "script workers", script.NewPool, (*script.Pool).Close)
	var actions []*config.Action
	for _, entry := range e.File.Tools {
		actions = append(actions, &entry.Value.Action)
	}
	for _, entry := range e.File.Prompts {
		actions = append(actions, &entry.Value.Action)
	}
	for _, entry := range e.File.Resources {
		actions = append(actions, &entry.Value.Action)
	}
	if slices.ContainsFunc(actions, func(a *config.Action) bool { return a.Script.Given() }) {
		e.scripts.pool.Warm()
	}
	before := e.Report.Errors()
	e.prepareTables()
	if e.Report.Errors() == before {
		e.checkDeclaredSQL(actions)
	}
	e.loadScripts(actions)
}

func (e *Env) script(t *tool.Tool, a *config.Action) {
	path := e.File.Location.Resolve(a.Script.Value)
	loaded := e.scripts.loaded[path]
	if loaded == nil {
		return
	}
	t.Reach, t.Files, t.Timeout, t.Interactive = path, loaded.files, scriptTimeout, true
	if loaded.good == nil {
		t.Broken = loaded.err
		if t.Input == nil {
			// Its arguments are unknown, so what names one is not a mistake.
			t.Input = schema.FromJSON([]byte(`{"type":"object"}`))
		}
		return
	}
	defined, db := loaded.good, e.Tables()
	t.Title, t.Description, t.Hints = defined.Title, defined.Description, defined.Annotations
	t.Input = cmp.Or(t.Input, defined.input)
	if t.Class == tool.Tools {
		t.Output = cmp.Or(t.Output, defined.output)
	}
	// It may call any tool, so what was cached lasts only as long as this version of the file.
	t.Dependencies = append(t.Dependencies, defined.program.Hash, time.Now().UnixNano())
	t.DataVersion = func(ctx context.Context) string { return dataVersion(ctx, db) }
	t.Run = func(ctx context.Context, call *tool.Call) (any, error) {
		return e.runScript(ctx, call, defined.program)
	}
}
