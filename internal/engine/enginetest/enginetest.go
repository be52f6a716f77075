// Package enginetest serves a file inside the test's own process, for quick tests of rules.
// Journeys go through the real binary, with testkit.
package enginetest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/tool"
)

// A Served is an engine with a file of its own.
type Served struct {
	*engine.Engine
	t testing.TB
}

// New returns an engine that has not loaded a file yet. The test gets a home of its own.
func New(t testing.TB, options engine.Options) Served {
	t.Helper()
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "APPDATA"} {
		t.Setenv(name, t.TempDir())
	}
	var err error
	if options.Location, err = config.Locate(filepath.Join(t.TempDir(), "tools.yaml")); err != nil {
		t.Fatal(err)
	}
	options.DataDir = options.Location.DataDir()
	s := Served{engine.New(options), t}
	t.Cleanup(s.Close)
	return s
}

// Serve returns an engine that serves yaml.
func Serve(t testing.TB, yaml string) Served {
	t.Helper()
	s := New(t, engine.Options{})
	s.Save(yaml)
	return s
}

// Write puts a file beside tools.yaml.
func (s Served) Write(name, text string) {
	s.t.Helper()
	path := s.Options().Location.Resolve(name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		s.t.Fatal(err)
	}
}

// Save serves another version of the file.
func (s Served) Save(yaml string) {
	s.t.Helper()
	s.Write("tools.yaml", yaml)
	if err := s.Reload().Err(); err != nil {
		s.t.Fatal(err)
	}
}

// Owner is the owner's view of the default group.
func Owner() tool.View { return tool.View{Group: tool.DefaultGroup, Caller: tool.Owner(nil)} }

// Outcome makes a call, by default as the owner. It returns the result's text, or CODE: MESSAGE.
func (s Served) Outcome(call *tool.Call) string {
	if call.Caller == nil {
		call.View = Owner()
	}
	result := s.Call(s.t.Context(), call)
	if result.IsError {
		return string(result.Err.Code) + ": " + result.Err.Message
	}
	return result.AllText()
}

// A Case is a tool's name, its arguments and the Outcome. One that ends in … gives only how the outcome starts.
type Case = [3]string

// Run makes the calls in order.
func (s Served) Run(cases []Case) {
	s.t.Helper()
	s.run(cases, false)
}

// Preview is Run for dry runs.
func (s Served) Preview(cases []Case) {
	s.t.Helper()
	s.run(cases, true)
}

func (s Served) run(cases []Case, dry bool) {
	s.t.Helper()
	for _, c := range cases {
		name, args, want := c[0], c[1], c[2]
		got := s.Outcome(&tool.Call{Name: name, Raw: []byte(args), DryRun: dry})
		if start, partial := strings.CutSuffix(want, "…"); got != want && (!partial || !strings.HasPrefix(got, start)) {
			s.t.Errorf("%s %s\n got %s\nwant %s", name, args, got, want)
		}
	}
}

// Lint checks files. Each maps to a part of its only problem, or to "" if it has none.
func Lint(t *testing.T, files map[string]string) {
	t.Helper()
	Linter(t).Lint(files)
}

// Linter returns an engine that only checks, for files that name others.
func Linter(t testing.TB) Served {
	t.Helper()
	options := engine.Options{}
	options.Linting = true
	return New(t, options)
}

// Lint is the function of that name, beside what has been written.
func (s Served) Lint(files map[string]string) {
	s.t.Helper()
	for yaml, want := range files {
		problems := s.Check([]byte(yaml), nil).Report.Problems()
		if want == "" && len(problems) > 0 || want != "" && (len(problems) != 1 || !strings.Contains(problems[0].String(), want)) {
			s.t.Errorf("%s\n got %v\nwant %q", yaml, problems, want)
		}
	}
}
