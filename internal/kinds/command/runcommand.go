package command

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcptool/mcptool/exec"
	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

const (
	// RunCommandName is the name of the built-in tool.
	RunCommandName    = "run_command"
	defaultMaxTimeout = 5 * time.Minute
	// timeToAnswer lets a call's own timeout come first, and give a result with the output so far.
	timeToAnswer = 30 * time.Second
)

const runCommandInput = `{"type": "object", "properties": {
	"command": {"type": "string", "minLength": 1, "description": "The program alone, such as git"},
	"args": {"type": "array", "items": {"type": "string"}, "default": [], "description": "Its arguments, one each, unquoted"},
	"cwd": {"type": "string", "description": "The folder to run in: absolute, or relative to the default"},
	"stdin": {"type": "string", "description": "Its standard input. With tee FILE, this writes a file."},
	"timeoutMs": {"type": "integer", "minimum": 1, "maximum": %d, "default": %d},
	"background": {"type": "boolean", "default": false, "description": "Return a job at once, for a server or a long build. It has no timeout unless you give one."}
}, "required": ["command"], "additionalProperties": false}`

type runCommand struct {
	*Compiler
	*launcher
	timeout time.Duration
}

// AddRunCommand adds run_command, if the file or a flag asks for it.
func (c *Compiler) AddRunCommand() {
	if !c.on {
		return
	}
	timeout, longest := c.timeouts()
	t := &tool.Tool{
		Name:       RunCommandName,
		Definition: tool.Definition{Title: "Run a command", Input: schema.FromJSON(fmt.Appendf(nil, runCommandInput, longest.Milliseconds(), timeout.Milliseconds()))},
		Controls:   tool.Controls{Timeout: longest + timeToAnswer},
		Origin:     tool.Origin{Node: c.declared.Node},
	}
	r := runCommand{c, c.newLauncher(t, c.declared.Env), timeout}
	t.Hints.Destructive, t.Hints.OpenWorld = new(true), new(c.unconfined || c.network.Open || len(c.network.Hosts) > 0)
	network := reachable{c.network, c.settlePorts(), RunCommandName}
	t.Reach = r.reach()
	t.Description = "Runs one program and returns its exitCode, stdout and stderr. No shell is involved: pipes, globs, quotes and variables are plain text. " +
		"Processes that it leaves behind end with the call: start a server with background. Scope: " + t.Reach + "."
	if c.unconfined {
		t.Reach += "  (sandbox: none)"
	} else if c.unusable == nil {
		c.confine(r.launcher, c.scope.Include, slices.DeleteFunc(slices.Clone(c.scope.Allow), func(program string) bool { return !filepath.IsAbs(program) }), network)
	}
	c.checkIncludes()
	if c.unusable != nil && c.Linting {
		c.Report.Warnf(c.declared.Pos, "%v", c.unusable)
	}
	t.Run = r.run
	t.Preview = func(_ context.Context, call *tool.Call) (string, error) {
		command, err := r.check(call)
		return r.preview(command, stdinOf(call)), err
	}
	c.AddBuiltin(t, c.declared.Controls)
	r.addJobTools(longest)
}

// timeouts returns the default and the most that a call may ask for. Each gives way to the other if only that is set.
func (c *Compiler) timeouts() (usual, longest time.Duration) {
	timeout, most := c.declared.Timeout, c.declared.MaxTimeout
	for _, given := range []config.Duration{timeout, most} {
		if given.Given() && given.Value < time.Millisecond {
			c.Report.Errorf(given.Pos, "no command can run in less than 1ms")
		}
	}
	longest = cmp.Or(most.Value, max(defaultMaxTimeout, timeout.Value))
	if timeout.Value > longest {
		c.Report.Errorf(timeout.Pos, "timeout is more than max_timeout")
	}
	return cmp.Or(timeout.Value, min(tool.DefaultTimeout, longest)), longest
}

func stdinOf(call *tool.Call) string {
	stdin, _ := call.Args["stdin"].(string)
	return stdin
}

// reach leaves out the excludes, whose names are not for every listing.
func (r runCommand) reach() string {
	scope := r.scope
	if r.unusable != nil {
		return "nothing"
	}
	programs := strings.Join(scope.Allow, ", ")
	if scope.Allow == nil || slices.Contains(scope.Allow, exec.AnyProgram) {
		programs = "any program"
	} else if programs == "" {
		programs = "no program"
	}
	if len(scope.Disallow) > 0 {
		programs += " but not " + strings.Join(scope.Disallow, ", ")
	}
	reach := programs + " in " + strings.Join(scope.Include, ", ")
	if network := r.network; !r.unconfined && len(network.Hosts) > 0 {
		reach += ", with network only to " + describeNetwork(network)
	} else if !r.unconfined && !network.Open {
		reach += ", with no network"
	}
	return reach
}

func (r runCommand) check(call *tool.Call) (command exec.Command, err error) {
	if r.unusable != nil {
		return command, tool.Refusal(tool.Refused, "%v", r.unusable)
	}
	command.Argv = []string{call.Args["command"].(string)}
	args, _ := call.Args["args"].([]any)
	for _, arg := range args {
		command.Argv = append(command.Argv, arg.(string))
	}
	command.Dir, _ = call.Args["cwd"].(string)
	if command.Env, err = r.environment(); err != nil {
		return command, err
	}
	if command, err = r.scope.Check(command); err != nil {
		return command, tool.Refusal(tool.Refused, "%v", err)
	}
	return command, nil
}

func (r runCommand) run(ctx context.Context, call *tool.Call) (any, error) {
	command, err := r.check(call)
	if err != nil {
		return nil, err
	}
	timeout := r.timeout
	if milliseconds, given := call.Args["timeoutMs"].(int); given {
		timeout = time.Duration(milliseconds) * time.Millisecond
	}
	if call.Args["background"] == true {
		return r.startJob(call, command, timeout)
	}
	limited := tool.WithDeadline(ctx, timeout)
	defer limited.Stop()
	done, err := r.launch(limited, call, command, stdinOf(call))
	if err != nil {
		return nil, err
	}
	asked := value.Object{{Key: "command", Value: command.Argv[0]}, {Key: "args", Value: command.Argv[1:]}, {Key: "cwd", Value: command.Dir}}
	return slices.Concat(asked, done.status(), done.output()), nil
}
