// Package command is the kind of tool that runs a program, and the built-in run_command.
package command

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcptool/mcptool/exec"
	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/expression"
	"github.com/mcptool/mcptool/internal/kinds"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/secret"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// Kind is declared with the key command.
var Kind = tool.Kind{Name: "command"}

// A commandTool runs one program with the arguments that the file lays out.
type commandTool struct {
	*Compiler
	*launcher
	program, dir string
	arguments    []argvItem
	stdin        expression.Template
}

// Compile makes t run the declared program.
func (c *Compiler) Compile(t *tool.Tool, a *config.Action) {
	declared := Key.Of(a)
	if !c.hasProgram(declared) {
		return
	}
	words := topWords(declared.Argv)
	// When the workspace cannot be used, the tool is listed all the same, and each call says why.
	unusable := c.Workspace.Check(allWords(declared)...)
	named, _ := c.Workspace.Expand(words[0])
	made := &commandTool{
		Compiler: c, launcher: c.newLauncher(t, declared.Env), program: named.Value, dir: c.File.Location.Dir,
		arguments: c.compileArguments(t, declared.Argv), stdin: expression.CompileTemplate(declared.Stdin, kinds.Arguments(t), c.Report),
	}
	if !exec.IsBare(made.program) {
		made.program = c.File.Location.Resolve(made.program)
	}
	if strings.Contains(declared.Cwd.Value, "{{") {
		c.Report.Errorf(declared.Cwd.Pos, "cwd cannot be a template").Fix("pass an argument of type path to the program instead")
	} else if declared.Cwd.Given() {
		cwd, _ := c.Workspace.Expand(declared.Cwd)
		made.dir = c.Path(cwd)
	}
	if c.scriptsUseWorkspace(words) {
		made.env = append(made.env, variable{kinds.WorkspaceVariable, secret.Text{{Literal: c.Workspace.Dir}}})
	}
	if unusable != nil {
		t.Guards = append(t.Guards, func(context.Context, *tool.Call) error { return tool.Errorf(tool.Refused, "%v", unusable) })
	}
	fixed := made.describe(declared.Argv[0].Text)
	made.chooseSandbox(declared, fixed[1:])
	c.programs = append(c.programs, program{fixed, made.dir, made.sandbox != nil})
	t.Run, t.Preview = made.run, made.show
	// As a guard, a refusal comes before a person is asked, and counts against no rate limit.
	t.Guards = append(t.Guards, func(ctx context.Context, call *tool.Call) error {
		_, err := expandArguments(ctx, call, nil, made.arguments)
		return err
	})
}

func (c *Compiler) hasProgram(declared *Command) bool {
	if len(declared.Argv) == 0 {
		if !declared.Flawed {
			c.Report.Errorf(declared.Pos, "a command needs a program").Fix("write it as in [git, status]")
		}
		return false
	}
	switch first := declared.Argv[0]; {
	case !first.Expect(config.Scalar, "the program's name", c.Report):
	case first.Text == "":
		c.Report.Errorf(first.Pos, "the program's name is empty")
	case strings.Contains(first.Text, "{{"):
		c.Report.Errorf(first.Pos, "the program's name cannot be a template").Fix("declare a tool for each program, or use run_command")
	default:
		return true
	}
	return false
}

// describe sets the tool's reach and description, and returns the program with those arguments that never vary.
func (c *commandTool) describe(written string) (fixed []string) {
	fixed, reach := []string{c.program}, []string{phrase.ShellWords([]string{written})}
	for _, item := range c.arguments {
		var words []string
		for _, element := range item.elements {
			if !element.template.IsLiteral() {
				words = append(words, element.written)
				continue
			}
			fixed, words = append(fixed, element.written), append(words, phrase.ShellWords([]string{element.written}))
		}
		text := strings.Join(words, " ")
		if item.optional {
			reach = append(reach, "["+text+"]")
		} else {
			reach = append(reach, text)
		}
	}
	// Callers learn the program and its verb. The rest of the arguments are the owner's to see.
	c.owner.Reach, c.owner.Description = strings.Join(reach, " "), "Runs "+filepath.Base(written)
	if len(reach) > 1 && reach[1] != "" && strings.Trim(reach[1], "abcdefghijklmnopqrstuvwxyz") == "" {
		c.owner.Description += " " + reach[1]
	}
	return fixed
}

func (c *commandTool) chooseSandbox(declared *Command, fixed []string) {
	location, includes := c.File.Location, c.scope.Include
	folders := pathFolders(c.owner.Input.Root)
	inInclude := func(path string) bool { return len(includes) > 0 && exec.Touches(path, includes) }
	namesFolderInInclude := func(word string) bool {
		if !filepath.IsAbs(word) {
			word = filepath.Join(c.dir, word)
		}
		info, err := os.Stat(word)
		return err == nil && info.IsDir() && inInclude(word)
	}
	// git -C work obeys work/.git/config as surely as git run in work does.
	worksInInclude := len(includes) > 0 && (inInclude(c.dir) || slices.ContainsFunc(folders, inInclude) || slices.ContainsFunc(fixed, namesFolderInInclude))
	if !location.Untrusted && !declared.Sandbox.Or(worksInInclude && !c.unconfined) {
		if limitsNetwork(declared.Network) {
			c.Report.Errorf(declared.Node.Get("network").At(), "only the sandbox can limit the network, and this command runs outside it").Fix("add sandbox: true")
		}
		return
	}
	if !declared.Sandbox.Or(true) && location.FromWorkspace {
		c.Report.Warnf(declared.Sandbox.Pos, "the commands of a file from the workspace always run in the sandbox")
	} else if !declared.Sandbox.Or(true) {
		c.Report.Warnf(declared.Sandbox.Pos, "the commands of a file that was only found in the working directory always run in the sandbox").
			Fix("if you trust it, name it: --config %s", location.Path)
	}
	var write, read []string
	switch {
	case location.Untrusted:
		write = []string{location.Dir}
	case worksInInclude:
		write, read = includes, append(slices.DeleteFunc(folders, inInclude), c.dir)
	default:
		write = append([]string{c.dir}, folders...)
	}
	if !location.Untrusted && filepath.IsAbs(c.program) {
		read = append(read, c.program)
	}
	network := reachable{policy: c.network, key: "run_command"}
	if declared.Network != nil {
		network.policy = c.settleNetwork(declared.Network)
	}
	if declared.Network != nil || c.declared.Network == nil {
		network.key = "the command of " + c.owner.Name
	}
	c.confine(c.launcher, write, read, network)
	// The file's own folder is the default root. It may be as wide as the home folder only if the owner has named it.
	if location.Untrusted || !declared.Cwd.Given() && !inInclude(c.dir) {
		c.owner.Guards = append(c.owner.Guards, func(context.Context, *tool.Call) error {
			if err := exec.CheckRoot(location.Dir); err != nil {
				return tool.Errorf(tool.Refused, "the sandbox would confine nothing, as %v; move the file, or give the command a cwd", err)
			}
			return nil
		})
	}
}

// pathFolders lists where the arguments of type path may point.
func pathFolders(field *schema.Field) (folders []string) {
	if field == nil {
		return nil
	}
	if field.Within != nil {
		folders = append(folders, field.Within.Within...)
	}
	for _, property := range field.Properties {
		folders = append(folders, pathFolders(property)...)
	}
	return append(folders, pathFolders(field.Items)...)
}

func (c *commandTool) expand(ctx context.Context, call *tool.Call) (command exec.Command, stdin string, err error) {
	command.Dir = c.dir
	if command.Argv, err = expandArguments(ctx, call, []string{c.program}, c.arguments); err == nil {
		stdin, err = c.stdin.Text(ctx, call.Vars())
	}
	return command, stdin, err
}

func (c *commandTool) show(ctx context.Context, call *tool.Call) (string, error) {
	command, stdin, err := c.expand(ctx, call)
	return c.preview(command, stdin), err
}

func (c *commandTool) run(ctx context.Context, call *tool.Call) (any, error) {
	command, stdin, err := c.expand(ctx, call)
	if err != nil {
		return nil, err
	}
	if command.Env, err = c.environment(); err != nil {
		return nil, err
	}
	if c.sandbox == nil && !c.unconfined {
		command.Env = slices.Concat(c.safePath, command.Env)
	}
	done, err := c.launch(ctx, call, command, stdin)
	name := filepath.Base(c.program)
	switch {
	case err != nil:
		return nil, err
	case done.TimedOut:
		return nil, done.failure(tool.TimedOut, fmt.Sprintf("%s timed out after %s", c.owner.Name, cmp.Or(c.owner.Timeout, tool.DefaultTimeout)))
	case done.Code != 0:
		return nil, done.failure(tool.Failed, fmt.Sprintf("%s ended with %v", name, done.Exit))
	case c.owner.Output == nil:
		return done.notes() + done.stdout.marked(), nil
	case done.stdout.dropped > 0 || value.TooDeep([]byte(done.stdout.text)) || !json.Valid([]byte(done.stdout.text)):
		return nil, done.failure(tool.Failed, name+" did not print the JSON that output_schema describes")
	}
	return json.RawMessage(done.stdout.text), nil
}

func (f finished) notes() string {
	if len(f.Notes) == 0 {
		return ""
	}
	return "[" + strings.Join(f.Notes, " ") + "]\n"
}

// failure has stdout too, where test runners and compilers report.
func (f finished) failure(code tool.Code, what string) error {
	f.explainDenial()
	message := what + "\n" + f.notes() + f.stderr.marked()
	if f.stdout.text != "" {
		message = strings.TrimRight(message, "\n") + "\nstdout:\n" + f.stdout.marked()
	}
	return tool.Errorf(code, "%s", strings.TrimRight(message, "\n"))
}
