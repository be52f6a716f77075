package commands

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/gateway"
)

func gatewayFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "upstream", OnlyOnce: true, Usage: "guard the MCP server at `URL`, with no file"},
		&cli.StringSliceFlag{Name: "tool", Usage: "allow the tools of --upstream that match `GLOB`"},
		&cli.StringSliceFlag{Name: "upstream-header", Usage: "send `'Name: value'` to --upstream; {env:NAME} reads the environment"},
		&cli.StringFlag{Name: "servers", OnlyOnce: true, TakesFile: true, Usage: "serve all tools of the MCP servers in a client's JSON `FILE`"},
		&cli.StringFlag{Name: "connect-timeout", Usage: "wait at most `DURATION` for --upstream or --servers (default: 10s)"},
		&cli.BoolFlag{Name: "code", Usage: "add run_js_code, whose scripts call this server's tools"},
		&cli.BoolFlag{Name: "code-remote", Usage: "add run_js_code and resume_js_code, whose scripts call the client's tools"},
	}
}

// gatewayOptions reads the flags. standalone turns off the search for a file.
func gatewayOptions(c *cli.Command) (flags gateway.Flags, standalone bool, err error) {
	flags = gateway.Flags{
		URL: c.String("upstream"), Tools: c.StringSlice("tool"), Headers: c.StringSlice("upstream-header"), Servers: c.String("servers"),
	}
	standalone = flags.URL != "" || flags.Servers != ""
	if c.Bool("code") {
		flags.CodeMode = "gateway"
	} else if c.Bool("code-remote") {
		flags.CodeMode = "remote"
	}
	switch {
	case c.IsSet("upstream") && flags.URL == "", c.IsSet("servers") && flags.Servers == "":
		err = usageError(c, "--upstream and --servers cannot be empty")
	case c.Bool("code") && c.Bool("code-remote"):
		err = usageError(c, "give --code or --code-remote, not both")
	case flags.URL == "" && len(flags.Tools)+len(flags.Headers) > 0:
		err = usageError(c, "--tool and --upstream-header go with --upstream")
	case flags.URL != "" && len(flags.Tools) == 0:
		err = usageError(c, "--upstream needs at least one --tool; --tool '*' allows all")
	case slices.ContainsFunc(flags.Headers, func(header string) bool { return !strings.Contains(header, ":") }):
		// Not quoted, as it probably holds a key.
		err = usageError(c, "--upstream-header takes 'Name: value', with a colon")
	case c.IsSet("connect-timeout") && !standalone:
		err = usageError(c, "--connect-timeout goes with --upstream or --servers; in the file, write connect_timeout")
	case c.IsSet("connect-timeout"):
		flags.ConnectTimeout, _ = config.ParseDuration(c.String("connect-timeout"))
		if flags.ConnectTimeout == 0 {
			err = usageError(c, "--connect-timeout takes a duration above 0 with its unit, such as 30s")
		}
	}
	return flags, standalone, err
}
