// Package tunnel gives a server a public URL through ngrok, with no other
// program to install. It finds or asks for the authtoken, and turns ngrok's
// error codes into advice.
package tunnel

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.ngrok.com/ngrok/v2"
)

const (
	connectTimeout = 20 * time.Second
	// connectTries allows for a network that is just coming up. The SDK alone would retry for ever.
	connectTries = 3
	closeTimeout = 2 * time.Second
)

// Options are the settings of Open. All are optional.
type Options struct {
	// URL is the domain or https URL to ask for. Empty means the account's default.
	URL string
	// Vault remembers an authtoken that was pasted.
	Vault Vault
	// Terminal is where to ask for an authtoken. Nil means that nobody is there.
	Terminal *Terminal
	// Log is told when the connection drops and when it is back.
	Log *slog.Logger
	// Dialer replaces the connection to ngrok.
	Dialer ngrok.Dialer
}

// A Tunnel is a listener for the visitors of a public URL. It reconnects by itself.
type Tunnel struct {
	endpoint   ngrok.EndpointListener
	disconnect context.CancelFunc
}

// Open returns once the public URL is live. The context bounds only that wait.
// No error or log line contains the authtoken.
func Open(ctx context.Context, options Options) (*Tunnel, error) {
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	var err error
	if options.URL, err = endpointURL(options.URL); err != nil {
		return nil, err
	}
	agent, err := readAgentConfig()
	if err != nil {
		return nil, err
	}
	d := dialing{options, agent}

	problem := errors.New("the tunnel needs an ngrok authtoken, and none was found")
	for source, token := range d.knownAuthtokens(ctx) {
		tunnel, err := d.connect(ctx, token)
		if !isRejection(err) {
			if err == nil && isRejection(problem) {
				options.Log.Warn("using the ngrok authtoken from "+source, "because", problem)
			}
			return tunnel, err
		}
		problem = fmt.Errorf("ngrok rejected the authtoken from %s: %w", source, err)
	}
	if options.Terminal == nil {
		return nil, fmt.Errorf("%w\ncopy yours from %s and set %s, or run this once in a terminal to paste and save it", problem, authtokenPage, authtokenVariable)
	}
	return d.askUntilAccepted(ctx, problem)
}

func endpointURL(given string) (string, error) {
	if given == "" {
		return "", nil
	}
	full := given
	if !strings.Contains(given, "://") {
		full = "https://" + given
	}
	u, err := url.Parse(full)
	if err != nil || u.Scheme != "https" || u.Host == "" || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.User != nil {
		return "", fmt.Errorf("the tunnel's URL must be a domain or an https URL with no path, such as https://example.ngrok.app, not %q", given)
	}
	return "https://" + u.Host, nil
}

type dialing struct {
	Options
	agent agentConfig
}

func (d dialing) connect(ctx context.Context, token string) (*Tunnel, error) {
	// The SDK disconnects when its context ends, so it cannot be given ctx.
	life, end := context.WithCancelCause(context.Background())
	events := &connectionEvents{log: d.Log, token: token, life: life, giveUp: end}
	settings, err := d.agent.options()
	if err != nil {
		end(nil)
		return nil, err
	}
	if d.Dialer != nil {
		settings = append(settings, ngrok.WithDialer(d.Dialer))
	}
	agent, err := ngrok.NewAgent(append(settings, ngrok.WithAuthtoken(token), ngrok.WithEventHandler(events.handle))...)
	if err != nil {
		end(nil)
		return nil, err
	}

	opened := make(chan ngrok.EndpointListener, 1)
	go func() {
		if err := agent.Connect(life); err != nil {
			end(err)
			return
		}
		endpoint, err := agent.Listen(life, ngrok.WithURL(d.URL), ngrok.WithDescription("mcptool"))
		if err != nil {
			end(err)
			return
		}
		opened <- endpoint
	}()
	select {
	case endpoint := <-opened:
		events.open.Store(true)
		return &Tunnel{endpoint: endpoint, disconnect: func() { end(nil) }}, nil
	case <-life.Done():
	case <-time.After(connectTimeout):
		end(fmt.Errorf("no answer within %s", connectTimeout))
	case <-ctx.Done():
		end(nil)
		return nil, ctx.Err()
	}
	return nil, explain(context.Cause(life), token)
}

// connectionEvents decides when to give up before the tunnel is open, and only reports afterwards.
type connectionEvents struct {
	log      *slog.Logger
	token    string
	life     context.Context
	giveUp   context.CancelCauseFunc
	open     atomic.Bool
	failures atomic.Int32
}

func (c *connectionEvents) handle(event ngrok.Event) {
	switch event := event.(type) {
	case *ngrok.EventAgentConnectSucceeded:
		if c.failures.Swap(0) > 0 && c.open.Load() {
			c.log.Info("the tunnel is back")
		}
	case *ngrok.EventAgentDisconnected:
		if event.Error == nil || c.life.Err() != nil {
			return
		}
		failures, explained := c.failures.Add(1), explain(event.Error, c.token)
		switch open := c.open.Load(); {
		case open && (failures == 1 || explained.code != 0):
			c.log.Warn("the tunnel is down; reconnecting", "error", explained)
		case !open && (failures >= connectTries || explained.code != 0):
			c.giveUp(event.Error)
		}
	}
}

// URL is the public URL.
func (t *Tunnel) URL() *url.URL { return t.endpoint.URL() }

// Accept waits for the next visitor.
func (t *Tunnel) Accept() (net.Conn, error) {
	conn, err := t.endpoint.Accept()
	if err != nil {
		return nil, err
	}
	return newVisitor(conn), nil
}

// Addr is the public host.
func (t *Tunnel) Addr() net.Addr { return t.endpoint.Addr() }

// Close takes the URL offline. Accepted connections go on until Disconnect.
func (t *Tunnel) Close() error {
	// Closing waits for ngrok's reply, which a dead network never brings.
	defer time.AfterFunc(closeTimeout, t.disconnect).Stop()
	return t.endpoint.Close()
}

// Disconnect ends the connection to ngrok and everything that it carries.
func (t *Tunnel) Disconnect() { t.disconnect() }
