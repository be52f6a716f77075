// Package script is the kind of tool that is written in TypeScript or JavaScript.
package script

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/kinds"
	"github.com/mcptool/mcptool/internal/kinds/sql"
	"github.com/mcptool/mcptool/internal/lease"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/script"
	"github.com/mcptool/mcptool/internal/store"
	"github.com/mcptool/mcptool/internal/tool"
)

// Kind is declared with the key script. What a script does to the host, it does through other tools.
var Kind = tool.Kind{Name: "script", Contained: true, Definable: true}

// Key declares a tool of this kind.
var Key = config.KindKey[config.String]{Name: Kind.Name, Doc: "the path of a TypeScript or JavaScript file."}

const defaultTimeout = 60 * time.Second

// Workers are the processes that script tools and code mode share, and the limits of one run.
type Workers struct {
	Pool   *script.Pool
	Limits script.Limits
}

// HoldWorkers returns the workers. None is started until a script runs.
func HoldWorkers(b *kinds.Build) Workers {
	if memory := b.File.Limits.ScriptMemory; memory.Value > 0 && memory.Value < 1<<20 {
		b.Report.Errorf(memory.Pos, "no script can start in %d bytes", memory.Value).Fix("give a unit, as in 256MiB")
	}
	return Workers{
		Pool:   lease.Hold(b.Lease, "script workers", script.NewPool, (*script.Pool).Close),
		Limits: script.Limits{Memory: int64(b.Limits.ScriptMemory), Calls: b.Limits.ScriptCalls, Workers: b.Limits.Processes},
	}
}

type compiler struct {
	*kinds.Build
	runner  *runner
	overlay map[string][]byte
	loaded  map[string]*loadedScript // by path
}

// New returns the kind's compiler, having loaded every script that the file names.
// overlay holds the unsaved contents of files, by absolute path.
func New(b *kinds.Build, workers Workers, tables *store.DB, overlay map[string][]byte) kinds.Compiler {
	c := &compiler{
		Build: b, overlay: overlay, loaded: map[string]*loadedScript{},
		runner: &runner{Workers: workers, tables: tables, maxRows: b.Limits.Rows, secrets: b.Secrets, logger: b.Logger},
	}
	scripted := slices.DeleteFunc(b.File.Actions(), func(a *config.Action) bool { return !Key.Of(a).Given() })
	if len(scripted) > 0 {
		workers.Pool.Warm()
		c.loadScripts(scripted)
	}
	return c
}

func (c *compiler) Compile(t *tool.Tool, a *config.Action) {
	path := c.File.Location.Resolve(Key.Of(a).Value)
	loaded := c.loaded[path]
	if loaded == nil {
		return
	}
	t.Reach, t.Files, t.Timeout, t.Interactive = path, loaded.files, defaultTimeout, true
	if loaded.good == nil {
		t.Broken = loaded.err
		if t.Input == nil {
			// Its arguments are unknown, so what names one is not a mistake.
			t.Input = schema.FromJSON([]byte(`{"type":"object"}`))
		}
		return
	}
	defined := loaded.good
	t.Title, t.Description, t.Hints = defined.Title, defined.Description, defined.Annotations
	t.Input = cmp.Or(t.Input, defined.input)
	if t.Class == tool.Tools {
		t.Output = cmp.Or(t.Output, defined.output)
	}
	// It may call any tool, so what was cached lasts only as long as this version of the file.
	t.Dependencies = append(t.Dependencies, defined.program.Hash, time.Now().UnixNano())
	t.DataVersion = sql.DataVersion(c.runner.tables)
	t.Run = func(ctx context.Context, call *tool.Call) (any, error) {
		return c.runner.run(ctx, call, defined.program)
	}
}
