package live

import (
	"context"
	"crypto/rand"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// save replaces a file as most editors do.
func save(p *testkit.Project, name, contents string) {
	p.T.Helper()
	p.Write("draft~", contents)
	rename(p, "draft~", name)
}

// rename tries again as editors do: Windows refuses while the server is reading the file.
func rename(p *testkit.Project, from, to string) {
	p.T.Helper()
	testkit.Eventually(p.T, "the rename of "+from, func() bool { return os.Rename(p.Path(from), p.Path(to)) == nil })
}

// awaitAnswer waits until a tool without arguments answers want.
func awaitAnswer(c *testkit.Client, tool, want string) {
	c.T.Helper()
	testkit.Eventually(c.T, tool+" to answer "+want, func() bool {
		result, err := c.Try(tool, "")
		return err == nil && testkit.Text(result) == want
	})
}

func awaitText(t testing.TB, output *testkit.Buffer, want string) {
	t.Helper()
	testkit.Eventually(t, want, func() bool { return strings.Contains(output.String(), want) })
}

func wantTools(c *testkit.Client, want string) {
	c.T.Helper()
	if got := strings.Join(c.ToolNames(), " "); got != want {
		c.T.Fatalf("the tools are %q, want %q", got, want)
	}
}

// A listener is the official client, with the notices it has got: "tools", "prompts", "resources" or an updated URI.
type listener struct {
	*testkit.Client
	name          string
	stateless     bool
	listening     chan struct{}
	followsMarker bool

	mu    sync.Mutex
	heard []string
}

func listenOnStdio(p *testkit.Project, version string, flags ...string) *listener {
	p.T.Helper()
	command := p.Command(append([]string{"serve", "--config", p.Path("tools.yaml")}, flags...)...)
	return listen(p.T, "stdio "+version+" "+strings.Join(flags, " "), &mcp.CommandTransport{Command: command}, version)
}

func listenOverHTTP(v testkit.Visitor, version, group string) *listener {
	v.T.Helper()
	client := &http.Client{Transport: v}
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: v.URL + "/mcp/" + group, HTTPClient: client, MaxRetries: -1}
	if version == testkit.OverSSE {
		transport = &mcp.SSEClientTransport{Endpoint: v.URL + "/sse/" + group, HTTPClient: client}
	}
	return listen(v.T, "HTTP "+version+" "+group, transport, version)
}

// listenEveryWay connects to a group by each transport and generation.
func listenEveryWay(p *testkit.Project, s *testkit.Server, group string) []*listener {
	p.T.Helper()
	return append(listenEachHTTPWay(s.Visitor, group),
		listenOnStdio(p, testkit.WithSessions, "--group", group), listenOnStdio(p, testkit.Stateless, "--group", group))
}

func listenEachHTTPWay(v testkit.Visitor, group string) (listeners []*listener) {
	v.T.Helper()
	for _, version := range []string{testkit.WithSessions, testkit.Stateless, testkit.OverSSE} {
		listeners = append(listeners, listenOverHTTP(v, version, group))
	}
	return listeners
}

func listen(t testing.TB, name string, transport mcp.Transport, version string) *listener {
	t.Helper()
	l := &listener{name: name, stateless: version == testkit.Stateless, listening: make(chan struct{}, 100)}
	client := mcp.NewClient(&mcp.Implementation{Name: "listener", Version: "1"}, &mcp.ClientOptions{
		ToolListChangedHandler:     func(context.Context, *mcp.ToolListChangedRequest) { l.hear("tools") },
		PromptListChangedHandler:   func(context.Context, *mcp.PromptListChangedRequest) { l.hear("prompts") },
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { l.hear("resources") },
		ResourceUpdatedHandler:     func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) { l.hear(r.Params.URI) },
	})
	client.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == "notifications/subscriptions/acknowledged" {
				l.listening <- struct{}{}
			}
			return next(ctx, method, request)
		}
	})
	session, err := client.Connect(context.Background(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	check(t, err)
	t.Cleanup(func() { _ = session.Close() })
	l.Client = &testkit.Client{ClientSession: session, T: t}
	l.awaitListening()
	return l
}

// awaitListening waits for the stream that a client without a session opens in the background.
func (l *listener) awaitListening() {
	l.T.Helper()
	if l.stateless {
		testkit.Eventually(l.T, l.name+" to listen", func() bool { return len(l.listening) > 0 })
		<-l.listening
	}
}

func (l *listener) subscribe(uris ...string) {
	l.T.Helper()
	for _, uri := range uris {
		check(l.T, l.Subscribe(context.Background(), &mcp.SubscribeParams{URI: uri}))
		l.awaitListening()
	}
}

func (l *listener) hear(notice string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.heard = append(l.heard, notice)
}

func (l *listener) notices() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Sorted(slices.Values(l.heard))
}

// An audience is some listeners, and the notices that each must get, sorted and a space apart.
type audience struct {
	listeners []*listener
	want      string
}

// markerURI is a resource that every listener's group must have, read from marker.txt.
const markerURI = "app://marker"

// wantNotices checks all that was heard since the last check. After the wanted notices it changes the marker,
// and waits for that notice too, so that any stray one has arrived.
func wantNotices(p *testkit.Project, after string, audiences ...audience) {
	p.T.Helper()
	var everyone []*listener
	for _, a := range audiences {
		for _, l := range a.listeners {
			testkit.Eventually(p.T, l.name+" to hear "+a.want+" after "+after, func() bool { return len(l.notices()) >= len(strings.Fields(a.want)) })
			if !l.followsMarker {
				l.subscribe(markerURI)
				l.followsMarker = true
			}
			everyone = append(everyone, l)
		}
	}
	save(p, "marker.txt", rand.Text())
	for _, l := range everyone {
		testkit.Eventually(p.T, l.name+" to hear the marker after "+after, func() bool { return slices.Contains(l.notices(), markerURI) })
	}
	for _, a := range audiences {
		for _, l := range a.listeners {
			heard := l.notices()
			others := slices.DeleteFunc(slices.Clone(heard), func(notice string) bool { return notice == markerURI })
			if got := strings.Join(others, " "); got != a.want {
				p.T.Errorf("after %s, %s heard %q, want %q", after, l.name, got, a.want)
			}
			l.mu.Lock()
			l.heard = l.heard[len(heard):]
			l.mu.Unlock()
		}
	}
}
