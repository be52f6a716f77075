package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/pattern"
	"github.com/mcptool/mcptool/internal/phrase"
)

func (a *app) testCommand() *cli.Command {
	return &cli.Command{
		Name:      "test",
		Usage:     "run the tests: of each tool, on scratch tables",
		ArgsUsage: "[TOOL ...]",
		Description: `mcptool test
mcptool test 'user_*'
mcptool test --live`,
		Flags: toolFlags(&cli.BoolFlag{Name: "live", Usage: "also run the tests that reach a command, API, SSM, upstream or database"}),
		Action: func(ctx context.Context, c *cli.Command) error {
			how := purpose{adjust: func(options *engine.Options) { options.Testing = true }}
			return a.withTools(ctx, c, how, func(o *opened) error { return a.test(ctx, c, o) })
		},
	}
}

func (a *app) test(ctx context.Context, c *cli.Command, o *opened) error {
	if o.Options().Location.Path == "" {
		return errors.New("there is no file to test")
	}
	globs, names := c.Args().Slice(), o.Now().File.Tools.Names()
	for _, glob := range globs {
		if !slices.ContainsFunc(names, func(name string) bool { return pattern.MatchName(glob, name) }) {
			return fmt.Errorf("no tool matches %q: %s", glob, phrase.Suggest(glob, names))
		}
	}
	selected := func(name string) bool {
		return len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool { return pattern.MatchName(glob, name) })
	}
	paint := painter(a.stdout)
	passed, failed, skipped := 0, 0, 0
	for outcome := range o.RunTests(ctx, o.view, c.Bool("live"), selected) {
		title := outcome.Tool + ": " + oneLine(outcome.Name)
		switch {
		case outcome.Failure != "":
			failed++
			detail := strings.ReplaceAll(phrase.Printable(strings.TrimSpace(outcome.Failure)), "\n", "\n      ")
			fmt.Fprintf(a.stdout, "%s  %s (%s:%d)\n      %s\n", paint(red, "FAIL"), title, o.Options().Location.Name, outcome.At.Line, detail)
		case outcome.Skipped != "":
			skipped++
			fmt.Fprintf(a.stdout, "%s  %s %s\n", paint(yellow, "skip"), title, paint(dim, "("+oneLine(outcome.Skipped)+")"))
		default:
			passed++
			fmt.Fprintf(a.stdout, "%s    %s\n", paint(green, "ok"), title)
		}
	}
	fmt.Fprintln(a.stdout, paint(bold, fmt.Sprintf("%d passed, %d failed, %d skipped", passed, failed, skipped)))
	if passed+failed+skipped == 0 {
		a.say("no tool has tests: add tests: [{ args: {...}, result: ... }] to one")
	}
	if failed > 0 || ctx.Err() != nil {
		return errFailed
	}
	return nil
}
