package kinds

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mcptool/mcptool/exec"
	"github.com/mcptool/mcptool/internal/config"
)

// ScopeFlags are the flags of run_command: a ceiling that the file cannot raise.
type ScopeFlags struct {
	exec.Scope
	NoSandbox bool
}

func (f ScopeFlags) narrows() bool {
	return f.Include != nil || f.Exclude != nil || f.Allow != nil || f.Disallow != nil
}

// commandEnv is what run_command and the command tools share.
type commandEnv struct {
	// declared is never nil.
	declared *config.RunCommand
	// on says whether there is a run_command. The next four describe it.
	on         bool
	scope      exec.Scope
	read       []string
	unconfined bool
	// unusable says why its scope admits no command.
	unusable error

	// stores are the server's own folders.
	stores []string
	// programs are what command tools and upstreams start.
	programs []program
	// safePath is a PATH for what runs unconfined, if the server's has an entry that commands can write to.
	safePath []string
	// jobs are those that have a sandbox, and writable is all that they can change.
	jobs     []*job
	writable []string
	locked   func() []string
	shared   *commandState
}

// commandState outlives reloads.
type commandState struct {
	running atomic.Int64
	// first is what the first version served was granted. No later one gets more.
	first atomic.Pointer[grants]
}

type grants struct {
	unconfined bool
	read       []string
}

func (e *Env) prepareCommands() {
	c := &e.commands
	c.shared = Keep(e, "commands", func() *commandState { return &commandState{} }, nil)
	c.stores = without(e.Hidden, e.Watched)
	c.on = e.File.RunCommand != nil || e.Scope.narrows() || e.Scope.NoSandbox
	c.declared = e.File.RunCommand
	if c.declared == nil {
		c.declared = &config.RunCommand{}
	}
	if c.on {
		e.settleScope()
		e.settleGrants()
	}
	e.guardUpstreams()
	e.OnLive = append(e.OnLive, func() {
		c.shared.first.CompareAndSwap(nil, &grants{c.unconfined, c.read})
		if !e.Linting {
			e.announceSandbox()
		}
	})
}

func without(paths, others []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return slices.Contains(others, path) })
}

func (e *Env) settleScope() {
	c, declared := &e.commands, e.commands.declared
	file, err := exec.Scope{
		Include: e.scopePaths(declared.Include, true),
		Exclude: e.scopePaths(declared.Exclude, false),
		Allow:   e.scopePrograms(declared.Allow), Disallow: e.scopePrograms(declared.Disallow),
	}.Resolved()
	if err != nil {
		e.Report.Errorf(declared.Node.Get("include").At(), "%v", err)
		c.unusable = err
		return
	}
	c.scope = file.Within(e.Scope.Scope)
	switch {
	case c.scope.Include == nil:
		if err := exec.CheckRoot(e.File.Location.Dir); err != nil {
			c.unusable = fmt.Errorf("run_command has no folder to work in, as %w; name one with include: or --include", err)
		} else {
			c.scope.Include = []string{e.File.Location.Dir}
			c.scope, c.unusable = c.scope.Resolved()
		}
	case len(c.scope.Include) == 0 && len(file.Include) > 0:
		c.unusable = fmt.Errorf("run_command has no folder to work in: the file's include and --include (%s) have none in common", strings.Join(e.Scope.Include, ", "))
	case len(c.scope.Include) == 0:
		c.unusable = errors.New("run_command has no folder to work in: its include is empty")
	}
	if err := e.checkScopeFlags(); err != nil {
		c.unusable = err
	}
	if path, changed := exec.PathOutside(c.scope.Include); changed {
		c.safePath = []string{path}
	}
}

// checkScopeFlags refuses what the file's lists refuse: a value that matches nothing would forbid nothing.
func (e *Env) checkScopeFlags() error {
	for _, path := range e.Scope.Exclude {
		if _, err := os.Lstat(path); err != nil && isPattern(path) {
			return fmt.Errorf("run_command is off, as --exclude %s is a pattern and would match nothing; give --exclude once for each folder or file", path)
		} else if err != nil {
			e.Notices = append(e.Notices, fmt.Sprintf("--exclude: there is no %s yet", path))
		}
	}
	for _, name := range slices.Concat(e.Scope.Allow, e.Scope.Disallow) {
		if exec.IsBare(name) && !namesOneProgram(name) {
			return fmt.Errorf("run_command is off, as %q is not the name of one program; give --allow or --disallow once for each, with no arguments or patterns", name)
		}
	}
	return nil
}

func isPattern(path string) bool { return strings.ContainsAny(path, "*?") }

func namesOneProgram(name string) bool {
	return name == exec.AnyProgram || name != "" && !isPattern(name) && !strings.ContainsAny(name, " ,")
}

// scopePaths warns of a path that is not there: a misspelt exclude would protect nothing.
func (e *Env) scopePaths(list []config.String, granted bool) []string {
	paths := config.Strings(list)
	for i, written := range list {
		// To exclude something needs no trust.
		paths[i] = e.File.Location.Resolve(written.Value)
		if granted {
			e.Path(written)
		}
		switch _, err := os.Lstat(paths[i]); {
		case written.Value == "":
			e.Report.Errorf(written.Pos, "this path is empty").Fix("the file's own folder is .")
		case err != nil && isPattern(written.Value):
			e.Report.Errorf(written.Pos, "%s is a pattern, and would match nothing", written.Value).Fix("name each folder or file")
		case err != nil && granted && e.File.Location.Untrusted:
			// One of its own commands could go on to make it, as a link.
			e.NeedTrust(written.Pos, "a path that does not exist")
		case err != nil:
			e.Report.Warnf(written.Pos, "there is no %s yet", paths[i])
		}
	}
	return paths
}

func (e *Env) scopePrograms(list []config.String) []string {
	programs := config.Strings(list)
	for i, written := range list {
		switch name := written.Value; {
		case !exec.IsBare(name) && name != "":
			programs[i] = e.Path(written)
		case !namesOneProgram(name):
			e.Report.Errorf(written.Pos, "%q is not the name of one program", name).
				Fix("write names as in [git, node], with no arguments or patterns; to fix the arguments, declare a command tool")
		}
	}
	return programs
}

// settleGrants decides on what widens the scope, which the file may not always do.
func (e *Env) settleGrants() {
	c, sandbox := &e.commands, e.commands.declared.Sandbox
	first := c.shared.first.Load()
	c.read = e.scopePaths(c.declared.Read, true)
	if first != nil && e.Scope.Include != nil {
		c.read = slices.DeleteFunc(c.read, func(path string) bool {
			added := !slices.Contains(first.read, path)
			if added {
				e.Notices = append(e.Notices, fmt.Sprintf("run_command: under --include, reading %s waits for a restart", path))
			}
			return added
		})
	}
	ignore := func(why string) { e.Notices = append(e.Notices, "run_command stays in the sandbox: "+why) }
	switch {
	case sandbox.Or(true) && !e.Scope.NoSandbox:
	case e.File.Location.Untrusted:
		ignore("the file was only found in the working directory; name it with --config")
	case e.Scope.NoSandbox:
		c.unconfined = true
	case e.Scope.narrows():
		ignore("with its flags given, only --no-sandbox turns that off")
	case first != nil && !first.unconfined:
		ignore("sandbox: false counts only when the server starts")
	default:
		c.unconfined = true
	}
	switch {
	case !c.unconfined || c.unusable != nil:
	case !c.declared.Network.Or(true):
		c.unusable = errors.New("run_command has network: false, which only the sandbox can enforce")
	case c.scope.Allow == nil:
		c.unusable = errors.New(`without the sandbox, run_command needs its programs listed in allow: or --allow; "*" allows any`)
	}
}

// guardUpstreams keeps upstreams, which run unconfined, from what commands can write.
func (e *Env) guardUpstreams() {
	c := &e.commands
	for _, entry := range e.File.Upstreams {
		upstream := entry.Value
		if len(upstream.Command) == 0 {
			continue
		}
		dir := e.File.Location.Resolve(upstream.Cwd.Value)
		c.programs = append(c.programs, program{argv: config.Strings(upstream.Command), dir: dir})
		if c.unconfined {
			continue
		}
		if upstream.Cwd.Value == "" && exec.Touches(dir, c.scope.Include) {
			e.Report.Errorf(upstream.Pos, "the upstream %q would start in %s, where run_command can write files that it then obeys, such as an .npmrc", entry.Name.Value, dir).
				Fix("state its cwd, best outside run_command's include")
		}
		if _, own := upstream.Env.Get("PATH"); !own && c.safePath != nil {
			path := config.String{Value: strings.TrimPrefix(c.safePath[0], "PATH=")}
			upstream.Env = append(upstream.Env, config.Entry[config.String]{Name: config.String{Value: "PATH"}, Value: path})
		}
	}
}
