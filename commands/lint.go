package commands

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v3"

	"github.com/mcptool/mcptool/internal/engine"
)

func (a *app) lintCommand() *cli.Command {
	return &cli.Command{
		Name:  "lint",
		Usage: "report every mistake in the file, without running anything",
		Description: `mcptool lint
mcptool lint --connect      also check each upstream's allowlist against the live server`,
		Flags:  toolFlags(&cli.BoolFlag{Name: "connect", Usage: "connect to the upstreams, and check their allowlists"}),
		Action: a.lint,
	}
}

func (a *app) lint(ctx context.Context, c *cli.Command) error {
	o, err := a.open(ctx, c, purpose{adjust: func(options *engine.Options) { options.Linting = true }})
	if err != nil {
		return err
	}
	defer o.close()
	location, report := o.Options().Location, o.Report()
	if location.Path == "" && report.Err() == nil && len(o.Now().Items) <= 1 && len(o.Now().Sources) == 0 {
		return errors.New(noFileHint)
	}
	if _, err := os.Stat(location.Path); err != nil && location.Path != "" {
		return report
	}
	if c.Bool("connect") && report.Err() == nil {
		o.CheckUpstreams(ctx) // adds to report
	}
	mistakes, warnings := 0, 0
	for _, problem := range report.Problems() {
		fmt.Fprintln(a.stdout, problem)
		if problem.Warning {
			warnings++
		} else {
			mistakes++
		}
	}
	if unlisted := report.Unlisted(); unlisted > 0 {
		fmt.Fprintf(a.stdout, "and %d more\n", unlisted)
		mistakes += unlisted
	}
	if mistakes > 0 {
		a.say("%s, %s", count(mistakes, "error"), count(warnings, "warning"))
		return errFailed
	}
	a.say("no errors, %s", count(warnings, "warning"))
	return nil
}
