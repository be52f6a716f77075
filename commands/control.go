package commands

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/control"
	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/workspace"
)

func controlFlags() []cli.Flag {
	return []cli.Flag{&cli.BoolFlag{
		Name: "control", Usage: "let an agent with the owner's token edit tools and tables, at /mcp/_control",
		Action: func(_ context.Context, c *cli.Command, on bool) error {
			if overHTTP, _ := wantsHTTP(c); on && !overHTTP && c.Name == "serve" && c.String("group") != control.Group {
				return usageError(c, "--control is for HTTP: add --http, or serve it on stdio with --group %s", control.Group)
			}
			return nil
		},
	}}
}

// startAnywhere lets a server that can be edited start with no file. Its first edit creates ./tools.yaml.
func startAnywhere(c *cli.Command) func(*engine.Options) {
	return func(options *engine.Options) {
		options.MayBeMissing = true
		if options.Location.Path != "" || c.IsSet("upstream") || c.IsSet("servers") {
			return
		}
		if location, err := config.Locate("tools.yaml"); err == nil {
			location.Discovered = true
			options.Location = location
			options.DataDir, _ = dataDir(c, location) // the flag has been read once already
		}
	}
}

// An editing is the one workspace that the workbench and the control endpoint share.
type editing struct{ space *workspace.Workspace }

func (e *editing) of(o *opened) *workspace.Workspace {
	if e.space == nil {
		e.space = workspace.New(o.Engine, o.view.Caller)
	}
	return e.space
}

// extras adds the control endpoint, if it was asked for.
func (e *editing) extras(c *cli.Command) httpExtras {
	if !c.Bool("control") {
		return httpExtras{}
	}
	return httpExtras{
		adjust:  startAnywhere(c),
		control: func(o *opened) *engine.Engine { return control.New(e.of(o)) },
		ready:   func(o *opened, local, public string) { e.of(o).ServedAt(local, public) },
	}
}

// adjustForStdio is startAnywhere for the control endpoint, and else nil.
func adjustForStdio(c *cli.Command) func(*engine.Options) {
	if c.String("group") != control.Group {
		return nil
	}
	return startAnywhere(c)
}

// stdioTarget returns what stdio serves: the file, or for the group _control the control endpoint.
func stdioTarget(o *opened) (*engine.Engine, tool.View, error) {
	if o.view.Group != control.Group {
		return o.Engine, o.view, o.ready()
	}
	o.view.Group = tool.DefaultGroup
	endpoint := control.New(workspace.New(o.Engine, o.view.Caller))
	o.closers = append(o.closers, endpoint.Close)
	return endpoint, o.view, o.ready()
}
