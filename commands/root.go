// Package commands is the command line: one file for each verb, with its flags and what it prints.
package commands

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/script"
)

// A Build is what the binary carries.
type Build struct {
	Version string // "" outside releases
	Example string
}

// An app is one run of the program. Data goes to stdout, and all else to stderr.
type app struct {
	Build
	stdin          *os.File
	stdout, stderr *os.File
}

// errFailed is exit status 1: a tool, a test or lint failed, and has said so. Any other error is printed, with status 2.
var errFailed = errors.New("failed")

// Worker runs a script worker, if that is what args ask for.
func Worker(args []string) (code int, handled bool) {
	if len(args) != 2 || args[1] != script.WorkerArg {
		return 0, false
	}
	if err := script.Work(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1, true
	}
	return 0, true
}

// Main runs the command line and returns the exit status.
func Main(ctx context.Context, args []string, build Build) int {
	if build.Version == "" {
		build.Version = moduleVersion()
	}
	build.Version = strings.TrimPrefix(build.Version, "v")
	a := &app{build, os.Stdin, os.Stdout, os.Stderr}
	tuneCollector()
	err := a.root(args).Run(ctx, args)
	switch report, isReport := errors.AsType[*config.Report](err); {
	case err == nil:
		return 0
	case errors.Is(err, errFailed):
		return 1
	case isReport:
		fmt.Fprintln(a.stderr, report.Error())
	default:
		fmt.Fprintln(a.stderr, "mcptool: "+phrase.Printable(err.Error()))
	}
	return 2
}

func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "0.0.0-dev"
}

// verbs returns only serve when that is asked for: a client waits for it at every launch,
// and the library prepares each verb that it is given.
func (a *app) verbs(args []string) []*cli.Command {
	serve := a.serveCommand()
	if len(args) > 1 && args[1] == serve.Name {
		return []*cli.Command{serve}
	}
	return []*cli.Command{
		serve, a.initCommand(), a.listCommand(), a.callCommand(), a.lintCommand(), a.testCommand(), a.logsCommand(),
		a.tokenCommand(), a.installCommand(), a.importCommand(), a.uiCommand(), a.schemaCommand(),
	}
}

func (a *app) root(args []string) *cli.Command {
	root := &cli.Command{
		Name:    "mcptool",
		Usage:   "turn a tools.yaml into an MCP server",
		Version: a.Version,
		Description: `mcptool init                  write a starter tools.yaml
mcptool call add a=2 b=3      try one of its tools
mcptool install claude-code   add the server to a client
mcptool serve --http          or serve it on a port`,
		Commands:                        a.verbs(args),
		EnableShellCompletion:           true,
		ConfigureShellCompletionCommand: func(c *cli.Command) { c.Hidden = false },
		Reader:                          a.stdin,
		Writer:                          a.stdout,
		ErrWriter:                       io.Discard, // errors are printed once, by Main
		ExitErrHandler:                  func(context.Context, *cli.Command, error) {},
	}
	tame(root)
	return root
}

// tame replaces the library's defaults: commas split values, and mistakes print the whole help on stdout.
// A command takes arguments only if its ArgsUsage names some.
func tame(c *cli.Command) {
	c.DisableSliceFlagSeparator = true
	c.HideHelpCommand = len(c.Commands) == 0
	c.OnUsageError = func(_ context.Context, c *cli.Command, err error, _ bool) error {
		var flags []string
		for _, flag := range c.Flags {
			flags = append(flags, flag.Names()[0])
		}
		if unknown, ok := strings.CutPrefix(err.Error(), "flag provided but not defined: "); ok {
			unknown = strings.TrimLeft(unknown, "-")
			dashes := "--"[:min(len(unknown), 2)]
			err = fmt.Errorf("there is no flag %s%s", dashes, unknown)
			switch {
			case phrase.Nearest(unknown, flags) != "":
				err = fmt.Errorf("%w: did you mean --%s?", err, phrase.Nearest(unknown, flags))
			case len(c.Commands) > 0:
				err = fmt.Errorf("%w here: flags go after the command", err)
			case c.Name == "call":
				err = fmt.Errorf("%w: a tool's argument is written %s=VALUE", err, unknown)
			case unknown == "port" && slices.Contains(flags, "listen"):
				err = fmt.Errorf("%w: did you mean --listen?", err)
			}
		}
		return usageError(c, "%v", err)
	}
	var verbs []string
	for _, sub := range c.Commands {
		verbs = append(verbs, sub.Name)
		tame(sub)
	}
	if verbs == nil {
		// The library takes the word before --help for a topic.
		c.CommandNotFound = func(ctx context.Context, c *cli.Command, _ string) {
			_ = cli.ShowCommandHelp(ctx, c.Lineage()[1], c.Name)
		}
	}
	action := c.Action
	c.Action = func(ctx context.Context, c *cli.Command) error {
		stray := c.Args().First()
		switch {
		case c.Args().Present() && verbs != nil:
			return usageError(c, "there is no command %q: %s", stray, phrase.Suggest(stray, verbs))
		case c.Args().Present() && c.ArgsUsage == "" && c.Arguments == nil && c.Name != "completion":
			hint := ""
			if slices.ContainsFunc(c.Flags, func(flag cli.Flag) bool { return flag.Names()[0] == "config" }) {
				hint = "; a file is named with --config"
			}
			return usageError(c, "%s takes no argument, got %q%s", c.Name, stray, hint)
		case action != nil:
			return action(ctx, c)
		case c.Root() == c:
			return cli.ShowRootCommandHelp(c)
		}
		return cli.ShowSubcommandHelp(c)
	}
}

func usageError(c *cli.Command, format string, args ...any) error {
	return fmt.Errorf("%s\nsee %s --help", fmt.Sprintf(format, args...), c.FullName())
}
