package command

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcptool/mcptool/exec"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

const (
	// RunCommandName is the name of the built-in tool.
	RunCommandName    = "run_command"
	longestRunCommand = 300 * time.Second
)

const runCommandInput = `{"type": "object", "properties": {
	"command": {"type": "string", "minLength": 1, "description": "The program alone, such as git"},
	"args": {"type": "array", "items": {"type": "string"}, "description": "Its arguments, one each, unquoted"},
	"cwd": {"type": "string", "description": "The folder to run in: absolute, or relative to the default"},
	"timeoutMs": {"type": "integer", "minimum": 1, "maximum": 300000, "default": 30000}
}, "required": ["command"], "additionalProperties": false}`

type runCommand struct {
	*Compiler
	*launcher
}

// AddRunCommand adds run_command, if the file or a flag asks for it.
func (c *Compiler) AddRunCommand() {
	if !c.on {
		return
	}
	t := &tool.Tool{
		Name:       RunCommandName,
		Definition: tool.Definition{Title: "Run a command", Input: schema.FromJSON([]byte(runCommandInput))},
		Controls: tool.Controls{
			// The call's own timeoutMs comes first, and gives a result with the output so far.
			Timeout: longestRunCommand + 30*time.Second,
		},
		Origin: tool.Origin{Node: c.declared.Node},
	}
	r := runCommand{c, c.newLauncher(t, c.declared.Env)}
	t.Hints.Destructive, t.Hints.OpenWorld = new(true), new(c.declared.Network.Or(true))
	t.Reach = r.reach()
	t.Description = "Runs one program and returns its exitCode, stdout and stderr. No shell is involved: pipes, globs, quotes and variables are plain text. " +
		"Processes that it leaves behind end with the call. Scope: " + t.Reach + "."
	if c.unconfined {
		t.Reach += "  (sandbox: none)"
	} else if c.unusable == nil {
		c.confine(r.launcher, c.scope.Include, slices.DeleteFunc(slices.Clone(c.scope.Allow), func(program string) bool { return !filepath.IsAbs(program) }))
	}
	c.checkIncludes()
	if c.unusable != nil && c.Linting {
		c.Report.Warnf(c.declared.Pos, "%v", c.unusable)
	}
	t.Run = r.run
	t.Preview = func(_ context.Context, call *tool.Call) (string, error) {
		command, err := r.check(call)
		return r.preview(command, ""), err
	}
	c.AddBuiltin(t, c.declared.Controls)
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
	if !r.declared.Network.Or(true) {
		reach += ", with no network"
	}
	return reach
}

func (r runCommand) check(call *tool.Call) (command exec.Command, err error) {
	if r.unusable != nil {
		return command, tool.Errorf(tool.Refused, "%v", r.unusable)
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
		return command, tool.Errorf(tool.Refused, "%v", err)
	}
	return command, nil
}

func (r runCommand) run(ctx context.Context, call *tool.Call) (any, error) {
	command, err := r.check(call)
	if err != nil {
		return nil, err
	}
	milliseconds, given := call.Args["timeoutMs"].(int)
	if !given {
		milliseconds = int(tool.DefaultTimeout.Milliseconds())
	}
	limited := tool.WithDeadline(ctx, time.Duration(milliseconds)*time.Millisecond)
	defer limited.Stop()
	done, err := r.launch(limited, command, "")
	if err != nil {
		return nil, err
	}
	var exitCode, signal any
	if done.Signal != "" {
		signal = done.Signal
	} else if !done.TimedOut {
		exitCode = done.Code
	}
	done.explainDenial()
	dropped := done.stdout.dropped + done.stderr.dropped
	if dropped > 0 {
		done.Notes = append(done.Notes, fmt.Sprintf("%d bytes of output past the limit were dropped.", dropped))
	}
	// The output comes last, because clients cut long results from the end.
	result := value.Object{
		{Key: "command", Value: command.Argv[0]}, {Key: "args", Value: command.Argv[1:]}, {Key: "cwd", Value: command.Dir},
		{Key: "exitCode", Value: exitCode}, {Key: "signal", Value: signal}, {Key: "durationMs", Value: int(done.Duration.Milliseconds())},
		{Key: "timedOut", Value: done.TimedOut}, {Key: "truncated", Value: dropped > 0},
	}
	if len(done.Notes) > 0 {
		result = append(result, value.Member{Key: "note", Value: strings.Join(done.Notes, " ")})
	}
	return append(result, value.Member{Key: "stderr", Value: done.stderr.text}, value.Member{Key: "stdout", Value: done.stdout.text}), nil
}
