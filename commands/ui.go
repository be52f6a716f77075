package commands

import (
	"context"
	"net/http"

	"github.com/urfave/cli/v3"

	"github.com/mcptool/mcptool/auth"
	"github.com/mcptool/mcptool/exec"
	"github.com/mcptool/mcptool/internal/workbench"
)

func (a *app) uiCommand() *cli.Command {
	return &cli.Command{
		Name:  "ui",
		Usage: "serve over HTTP, and open the workbench in a browser",
		Description: `mcptool ui                 also in an empty folder
mcptool ui --control       and let a coding agent edit too
mcptool ui --no-open       only print the link`,
		Flags:  serveFlags(&cli.BoolFlag{Name: "no-open", Usage: "do not open a browser"}),
		Action: a.serveWorkbench,
	}
}

func (a *app) serveWorkbench(ctx context.Context, c *cli.Command) error {
	var edits editing
	var bench *workbench.Workbench
	extras := edits.extras(c)
	extras.adjust = startAnywhere(c)
	extras.usable = func(*opened) error { return nil } // the page can mend a broken file
	extras.ui = func(o *opened, authenticator *auth.Authenticator) http.Handler {
		bench = workbench.New(edits.of(o), authenticator)
		return bench
	}
	extras.ready = func(o *opened, local, public string) {
		edits.of(o).ServedAt(local, public)
		link := local + bench.LaunchPath()
		o.say("The workbench is at this link, which works once:\n  %s", link)
		if !c.Bool("no-open") {
			if err := exec.OpenBrowser(link); err != nil {
				o.say("No browser was opened: %v", err)
			}
		}
	}
	return a.serveHTTPWith(ctx, c, extras)
}
