package commands

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/urfave/cli/v3"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/server"
	"github.com/mcptool/mcptool/internal/tool"
)

func noCallLogFlag() cli.Flag {
	return &cli.BoolFlag{Name: "no-call-log", Usage: "keep no log of calls"}
}

func serveFlags(own ...cli.Flag) []cli.Flag {
	return toolFlags(slices.Concat(own, httpFlags(), controlFlags(), []cli.Flag{
		noCallLogFlag(),
		&cli.StringFlag{Name: "log-format", Value: "text", Usage: "what stderr gets: `text|json`", Validator: func(format string) error {
			if format != "text" && format != "json" {
				return errors.New("it is text or json")
			}
			return nil
		}},
	})...)
}

func (a *app) serveCommand() *cli.Command {
	return &cli.Command{
		Name:  "serve",
		Usage: "serve the file to MCP clients, and reload it on save",
		Description: `mcptool serve -c /path/to/tools.yaml     for a client that launches it
mcptool serve --http                     on 127.0.0.1:3000, behind a token
mcptool serve --tunnel                   and on a public URL`,
		Flags: serveFlags(&cli.BoolFlag{Name: "stdio", Usage: "serve one client on standard input and output (the default)"}),
		Action: func(ctx context.Context, c *cli.Command) error {
			if wanted, err := wantsHTTP(c); err != nil {
				return err
			} else if wanted {
				return a.serveHTTP(ctx, c)
			}
			return a.serveStdio(ctx, c)
		},
	}
}

func (a *app) serveStdio(ctx context.Context, c *cli.Command) error {
	o, err := a.open(ctx, c, purpose{serving: true, overStdio: true, logsCalls: true, adjust: adjustForStdio(c)})
	if err != nil {
		return err
	}
	defer o.close()
	o.view.Group = cmp.Or(c.String("group"), tool.DefaultGroup)
	served, view, err := stdioTarget(o)
	if err != nil {
		return err
	}
	defer o.goLive(ctx)()
	o.say("mcptool %s serves %s on stdio", a.Version, o.served)
	if isTerminal(a.stdin) {
		o.say("It waits for an MCP client: see mcptool install --help. To try a tool yourself, use mcptool call. Ctrl-C stops it.")
	}
	return server.ServeStdio(ctx, served, view, a.stdin, a.stdout)
}

// goLive says what the person should know of the file, connects the upstreams and follows saves, until stop.
func (o *opened) goLive(ctx context.Context) (stop func()) {
	// Otherwise a client that closes its end would end the process before its children and its log.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	o.sayProblems(o.Report())
	said := o.sayNotices(nil, o.Now())
	o.Start()
	ctx, stop = context.WithCancel(ctx)
	go o.Follow(ctx, o.loaded, func(report *config.Report) {
		o.sayProblems(report)
		if report.Err() != nil {
			o.say("%s was not reloaded: its last good version goes on serving", o.Options().Location.Name)
			return
		}
		said = o.sayNotices(said, o.Now())
		o.say("reloaded %s", o.Options().Location.Name)
	})
	return stop
}

func (o *opened) sayProblems(report *config.Report) {
	for _, problem := range report.Problems() {
		if o.jsonLogs {
			o.logger.Warn(problem.Message, "file", problem.File, "line", problem.Line, "column", problem.Column, "hint", problem.Hint, "fatal", !problem.Warning)
		} else {
			o.say("%s", problem)
		}
	}
}

func (o *opened) sayNotices(said []string, w *engine.Snapshot) []string {
	for _, notice := range w.Notices {
		if !slices.Contains(said, notice) {
			o.say("%s", notice)
		}
	}
	return w.Notices
}
