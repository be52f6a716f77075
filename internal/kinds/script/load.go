package script

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/lease"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/script"
	"github.com/mcptool/mcptool/internal/tool"
)

// loadTimeout bounds a script's top level, which must run to tell its definition.
const loadTimeout = 5 * time.Second

// A loadedScript is one script file, which several tools may name.
type loadedScript struct {
	name  string // as the file first spells it
	files []string
	good  *definedScript // this version, or else the last good one
	err   error          // why this version cannot serve
}

// A definedScript is a script that compiled and said what it is. It does not change.
type definedScript struct {
	program            *script.Program
	Title, Description string
	Annotations        tool.Hints
	input, output      *schema.Schema
	warnings           []*config.Problem
}

func (c *compiler) loadScripts(actions []*config.Action) {
	var loading errgroup.Group
	loading.SetLimit(8)
	for _, a := range actions {
		written := Key.Of(a)
		path := c.File.Location.Resolve(written.Value)
		if c.loaded[path] != nil {
			continue
		}
		loaded, before := &loadedScript{name: written.Value}, c.Report.Errors()
		if strings.Contains(strings.TrimSpace(written.Value), "\n") || strings.Contains(written.Value, "export default") {
			c.Report.Errorf(written.Pos, "script is the path of a file, not its code").Fix("save the code as tools/NAME.ts, and name that")
		} else {
			c.Watch(written)
		}
		if c.Report.Errors() > before {
			continue
		}
		c.loaded[path] = loaded
		served := lease.Hold(c.Lease, "script "+path, func() *atomic.Pointer[definedScript] { return new(atomic.Pointer[definedScript]) }, nil)
		c.OnLive = append(c.OnLive, func() { served.Store(loaded.good) })
		loading.Go(func() error {
			c.loadScript(loaded, path, served.Load())
			return nil
		})
	}
	_ = loading.Wait() // each script keeps its own error
	for _, loaded := range c.loaded {
		c.Watched = append(c.Watched, loaded.files...)
		if loaded.good != nil {
			c.Watched = append(c.Watched, loaded.good.program.Shadows...)
		}
		c.reportScript(loaded)
	}
}

func (c *compiler) loadScript(loaded *loadedScript, path string, served *definedScript) {
	var program *script.Program
	program, loaded.files, loaded.err = script.Bundle(c.File.Location.Dir, path, c.overlay)
	switch {
	case loaded.err != nil:
	case served != nil && served.program.Same(program):
		loaded.good = served
	default:
		loaded.good, loaded.err = c.defineScript(program)
	}
	if loaded.err != nil {
		loaded.good = served
	}
}

func (c *compiler) defineScript(program *script.Program) (*definedScript, error) {
	ctx, cancel := context.WithTimeoutCause(context.Background(), loadTimeout, fmt.Errorf("the script's top level did not finish in %s", loadTimeout))
	defer cancel()
	described, err := c.runner.Pool.Describe(ctx, program, c.runner.Limits)
	if err != nil {
		return nil, err
	}
	node, report := config.ParseJSON(described), &config.Report{}
	if node == nil {
		return nil, errors.New("the definition is nested too deeply")
	}
	defined := &definedScript{program: program}
	keys := []string{"name", "title", "description", "inputSchema", "outputSchema", "annotations"}
	for _, pair := range node.Pairs {
		switch key := pair.Key.Text; {
		case key == "inputSchema":
			defined.input = schema.Input(pair.Value, report)
		case key == "outputSchema":
			defined.output = schema.Output(pair.Value, false, report)
		case !slices.Contains(keys, key):
			report.Warnf(config.Pos{}, "the key %q of the default export means nothing", key).Fix("%s", phrase.Suggest(key, keys[1:]))
		}
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(described, defined)); ok {
		report.Errorf(config.Pos{}, "%s cannot be a JSON %s", strings.ToLower(mismatch.Field[:1])+mismatch.Field[1:], mismatch.Value)
	}
	var mistakes []error
	for _, problem := range report.Problems() {
		if problem.Warning {
			defined.warnings = append(defined.warnings, problem)
		} else {
			mistakes = append(mistakes, errors.New(strings.TrimSuffix("in the definition, "+problem.Message+"; "+problem.Hint, "; ")))
		}
	}
	if mistakes != nil {
		return nil, errors.Join(mistakes...)
	}
	return defined, nil
}

// reportScript makes a broken script a mere warning, unless the point is to check it.
func (c *compiler) reportScript(loaded *loadedScript) {
	if loaded.err == nil {
		for _, warning := range loaded.good.warnings {
			c.Report.Add(config.Problem{File: loaded.name, Warning: true, Message: warning.Message, Hint: warning.Hint})
		}
		return
	}
	strict := c.Linting || slices.ContainsFunc(loaded.files, func(path string) bool { return c.overlay[path] != nil })
	causes := []error{loaded.err}
	if joined, ok := loaded.err.(interface{ Unwrap() []error }); ok {
		causes = joined.Unwrap()
	}
	for _, cause := range causes {
		problem := config.Problem{File: loaded.name, Message: cause.Error(), Warning: !strict}
		if located, ok := errors.AsType[*script.Error](cause); ok {
			problem.File, problem.Line, problem.Column = cmp.Or(located.File, loaded.name), located.Line, located.Column
			problem.Message, problem.Snippet = located.Message, c.scriptLine(located)
		}
		if !strict && loaded.good != nil {
			problem.Hint = "the script's last good version goes on serving"
		} else if !strict {
			problem.Hint = "the script is not served until this is fixed"
		}
		c.Report.Add(problem)
	}
}

func (c *compiler) scriptLine(at *script.Error) string {
	path := c.File.Location.Resolve(at.File)
	data := c.overlay[path]
	if data == nil && at.Line > 0 {
		data, _ = config.ReadFile(path) // a problem can do without its snippet
	}
	text, _ := config.DecodeText(data)
	if lines := strings.Split(text, "\n"); at.Line > 0 && at.Line <= len(lines) {
		return strings.TrimSuffix(lines[at.Line-1], "\r")
	}
	return ""
}
