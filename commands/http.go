package commands

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/mcptool/mcptool/auth"
	"github.com/mcptool/mcptool/exec"
	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/server"
	"github.com/mcptool/mcptool/tunnel"
)

// startPatience is how long a starting server waits for the keyring.
const startPatience = 3 * time.Second

func httpFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "http", Usage: "serve over HTTP, behind a token"},
		&cli.StringFlag{Name: "listen", Value: "127.0.0.1:3000", Usage: "listen on `ADDR`"},
		&cli.StringFlag{Name: "public-url", Usage: "the `URL` at which your proxy exposes this server; turns OAuth on"},
		&cli.BoolFlag{Name: "no-auth", Usage: "ask for no token (on loopback only)"},
		&cli.BoolFlag{Name: "stateless", Usage: "keep no sessions, for replicas"},
		&cli.BoolFlag{Name: "tunnel", Usage: "also serve on a public ngrok URL; turns OAuth on"},
		&cli.StringFlag{Name: "tunnel-url", Usage: "the ngrok domain or `URL` to use (default: your account's)"},
	}
}

func wantsTunnel(c *cli.Command) bool { return c.Bool("tunnel") || c.IsSet("tunnel-url") }

func wantsHTTP(c *cli.Command) (bool, error) {
	wanted := c.Bool("http") || wantsTunnel(c)
	if wanted && c.Bool("stdio") {
		return false, usageError(c, "--stdio does not go with --http or --tunnel: run one server for each")
	}
	for _, flag := range []string{"listen", "public-url", "no-auth", "stateless"} {
		if c.IsSet(flag) && !wanted {
			return false, usageError(c, "--%s is for HTTP: add --http", flag)
		}
	}
	return wanted, nil
}

// httpExtras are what a verb adds to serve --http. All are optional.
type httpExtras struct {
	adjust func(*engine.Options)
	// usable replaces (*opened).ready, for a verb that can serve a broken file.
	usable func(*opened) error
	// ui answers at /ui, and checks who is asking itself.
	ui func(*opened, *auth.Authenticator) http.Handler
	// control is served at /mcp/_control, and closed afterwards.
	control func(*opened) *engine.Engine
	// ready runs once requests are answered. public is "" when there is no such URL.
	ready func(o *opened, local, public string)
}

func (a *app) serveHTTP(ctx context.Context, c *cli.Command) error {
	return a.serveHTTPWith(ctx, c, new(editing).extras(c))
}

func (a *app) serveHTTPWith(ctx context.Context, c *cli.Command, extras httpExtras) error {
	options, err := httpOptions(c, extras)
	if err != nil {
		return err
	}
	o, err := a.open(ctx, c, purpose{serving: true, logsCalls: true, adjust: func(options *engine.Options) {
		options.AuthEnabled = !c.Bool("no-auth")
		if extras.adjust != nil {
			extras.adjust(options)
		}
	}})
	if err != nil {
		return err
	}
	defer o.close()
	if extras.usable == nil {
		extras.usable = (*opened).ready
	}
	if err := extras.usable(o); err != nil {
		return err
	}
	listener, err := server.Listen(c.String("listen"))
	if err != nil {
		return err
	}
	defer listener.Close()

	// Tokens are followed until the last call has drained, which is after ctx ends.
	authenticating, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	start := &summary{opened: o, listener: listener, onTerminal: isTerminal(a.stderr)}
	if !c.Bool("no-auth") {
		if start.store, err = auth.DefaultStore(startPatience); err != nil {
			return err
		}
		if start.made, err = start.store.EnsureOwner(ctx); err != nil {
			return err
		}
		if options.Authenticator, err = start.store.Authenticator(authenticating, o.Options().Location.Path, o.logger); err != nil {
			return err
		}
	} else if !server.IsLoopback(listener) {
		return usageError(c, "--no-auth works only on a loopback address, and other machines can reach %s", c.String("listen"))
	}

	var visitors net.Listener
	if wantsTunnel(c) {
		slog.SetDefault(o.logger) // The ngrok SDK sends its advisories there.
		public, err := tunnel.Open(ctx, tunnel.Options{URL: c.String("tunnel-url"), Vault: start.store, Terminal: a.terminal(), Log: o.logger})
		if errors.Is(err, context.Canceled) {
			return nil
		} else if err != nil {
			return err
		}
		defer public.Disconnect()
		visitors, options.PublicURL = public, public.URL()
	}

	options.Claims, options.Log = o.view.Caller.Claims, o.logger
	if extras.ui != nil {
		options.UI = extras.ui(o, options.Authenticator)
	}
	if extras.control != nil {
		options.Control = extras.control(o)
		defer options.Control.Close()
	}
	defer o.goLive(ctx)()
	start.options = options
	go func() {
		start.print(ctx)
		if extras.ready != nil {
			extras.ready(o, start.localURL(), start.publicURL())
		}
	}()
	return server.NewHTTP(o.Engine, options).Serve(ctx, listener, visitors)
}

func httpOptions(c *cli.Command, extras httpExtras) (options server.HTTPOptions, err error) {
	public := c.String("public-url")
	switch {
	case c.IsSet("group"):
		return options, usageError(c, "over HTTP every group is served, at /mcp/GROUP; to keep a client to one, give it a token from: mcptool token create NAME --group %s", c.String("group"))
	case public != "" && wantsTunnel(c):
		return options, usageError(c, "a tunnel has its own public URL: choose it with --tunnel-url, not --public-url")
	case c.Bool("no-auth") && (public != "" || wantsTunnel(c)):
		return options, usageError(c, "--no-auth cannot go with a tunnel or --public-url: anyone could call the tools")
	case c.Bool("no-auth") && (extras.ui != nil || extras.control != nil):
		return options, usageError(c, "--no-auth cannot go with the workbench or --control: they are for the owner alone")
	}
	var publicURL *url.URL
	if public != "" {
		if publicURL, err = server.ParsePublicURL(public); err != nil {
			return options, usageError(c, "--public-url: %v", err)
		}
	}
	return server.HTTPOptions{PublicURL: publicURL, Stateless: c.Bool("stateless")}, nil
}

// terminal is nil when nobody is there to be asked.
func (a *app) terminal() *tunnel.Terminal {
	if !isTerminal(a.stdin) || !isTerminal(a.stderr) {
		return nil
	}
	return &tunnel.Terminal{In: a.stdin, Out: a.stderr, OpenBrowser: exec.OpenBrowser}
}
