package gateway

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

var handlers = map[string]func(func(*http.Request) *mcp.Server) http.Handler{
	"sessions": func(get func(*http.Request) *mcp.Server) http.Handler { return mcp.NewStreamableHTTPHandler(get, nil) },
	"stateless": func(get func(*http.Request) *mcp.Server) http.Handler {
		return mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true})
	},
	"sse": func(get func(*http.Request) *mcp.Server) http.Handler { return mcp.NewSSEHandler(get, nil) },
}

func (f *fake) handler(kind string) http.Handler {
	return handlers[kind](func(*http.Request) *mcp.Server { return f.Server })
}

func listen(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

func fronting(t *testing.T, settings string) *testkit.Project {
	return testkit.Tools(t, withFakes(`{metadata: false, upstreams: {up: {tools: ["*"], `+settings+`}}}`))
}

func TestEveryTransportPassesEverythingThrough(t *testing.T) {
	for _, transport := range []string{"command: FAKE(good)", "command: FAKE(stateless)", "sessions", "stateless", "sse"} {
		t.Run(transport, func(t *testing.T) {
			testkit.BothGenerations(t, func(t *testing.T, version string) {
				t.Parallel()
				settings := transport
				if handlers[transport] != nil {
					settings = fmt.Sprintf("url: %q", listen(t, newServer().handler(transport)).URL)
				}
				passesEverything(t, fronting(t, settings), version)
			})
		})
	}
}

func passesEverything(t *testing.T, p *testkit.Project, version string) {
	var changes atomic.Int64
	var progress testkit.Buffer
	c := p.ServeWith(testkit.ClientOptions{Version: version, ClientOptions: mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changes.Add(1) },
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			fmt.Fprintf(&progress, "%v %s %v/%v;", r.Params.ProgressToken, r.Params.Message, r.Params.Progress, r.Params.Total)
		},
	}})
	if names := c.ToolNames(); len(names) != 12 {
		t.Fatalf("listed %v, want the 12 tools of all pages", names)
	}
	c.Want("up__echo", `{"n":9007199254740993}`, `{"n":9007199254740993}`)
	c.Want("up.echo", `{"region":"Zürich "}`, `{"region":"Zürich "}`)
	c.WantError("up__fail", "", "no such order")
	if result, _ := c.Try("up__echo", ""); strings.Contains(fmt.Sprint(result.Meta), "fake") {
		t.Errorf("the upstream's own envelope came through: %v", result.Meta)
	}

	if _, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: "up__steps", Meta: mcp.Meta{"progressToken": "mine"}}); err != nil {
		t.Fatal(err)
	}
	testkit.Eventually(t, "progress", func() bool { return progress.String() == "mine step 1/3;mine step 2/3;mine step 3/3;" })

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() { _, _ = c.CallTool(ctx, &mcp.CallToolParams{Name: "up__hang"}) }()
	testkit.Eventually(t, "the call to arrive", func() bool { return c.Call("up__hung", "") == "1 started, 0 cancelled" })
	cancel()
	testkit.Eventually(t, "the cancellation", func() bool { return c.Call("up__hung", "") == "1 started, 1 cancelled" })

	before := changes.Load()
	c.Call("up__grow", "")
	testkit.Eventually(t, "list_changed", func() bool { return changes.Load() > before && slices.Contains(c.ToolNames(), "up__grown") })
	c.Want("up__grown", "", "new")
	c.Call("up__shrink", "")
	testkit.Eventually(t, "the tool to go", func() bool { return !slices.Contains(c.ToolNames(), "up__grown") })
	c.WantUnknown("up__grown")
}

// forgetful serves a new handler after each forget, as a restarted server would. It offers no
// stream of its own, so only a call can find that out.
type forgetful struct {
	current atomic.Pointer[http.Handler]
	status  int
}

func (f *forgetful) forget(server *fake) { f.current.Store(new(server.handler("sessions"))) }

func (f *forgetful) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	(*f.current.Load()).ServeHTTP(notFoundAs{w, f.status}, r)
}

type notFoundAs struct {
	http.ResponseWriter
	status int
}

func (w notFoundAs) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w notFoundAs) WriteHeader(status int) {
	if status == http.StatusNotFound {
		status = w.status
	}
	w.ResponseWriter.WriteHeader(status)
}

func TestCallsSurviveAForgottenSession(t *testing.T) {
	for _, status := range []int{http.StatusNotFound, http.StatusBadRequest} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			t.Parallel()
			server, handler := newServer(), &forgetful{status: status}
			handler.forget(server)
			c := fronting(t, fmt.Sprintf("url: %q", listen(t, handler).URL)).Serve()
			c.Call("up__echo", "")
			handler.forget(server)
			var calls sync.WaitGroup
			for range 10 {
				calls.Go(func() {
					if result, err := c.Try("up__echo", ""); err != nil {
						t.Error(err)
					} else if result.IsError {
						t.Error(testkit.Text(result))
					}
				})
			}
			calls.Wait()
			if server.calls.Load() != 11 {
				t.Errorf("11 calls ran %d times", server.calls.Load())
			}
		})
	}
}

func TestAServerThatComesBackIsUsedAgain(t *testing.T) {
	for kind := range handlers {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			var current atomic.Pointer[http.Handler]
			current.Store(new(newServer().handler(kind)))
			server := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*current.Load()).ServeHTTP(w, r) }))
			c := fronting(t, fmt.Sprintf("url: %q", server.URL)).Serve()
			c.Call("up__echo", "")

			current.Store(new(http.Handler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "deploying", http.StatusBadGateway) }))))
			server.CloseClientConnections()
			c.WantError("up__echo", "", `upstream "up"`)

			updated := newServer()
			updated.RemoveTools("admin")
			current.Store(new(updated.handler(kind)))
			testkit.Eventually(t, "the new listing", func() bool { return !slices.Contains(c.ToolNames(), "up__admin") })
			c.Call("up__echo", "")
		})
	}
}

func TestAServerThatGoesBackToSessionsIsFollowed(t *testing.T) {
	t.Parallel()
	var current atomic.Pointer[http.Handler]
	current.Store(new(newServer().handler("stateless")))
	server := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*current.Load()).ServeHTTP(w, r) }))
	c := fronting(t, fmt.Sprintf("url: %q", server.URL)).Serve()
	c.Call("up__echo", "")
	older := newServer().handler("sessions")
	current.Store(new(http.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Protocol-Version") == testkit.Stateless {
			http.Error(w, "unsupported protocol version", http.StatusBadRequest)
			return
		}
		older.ServeHTTP(w, r)
	}))))
	c.Call("up__echo", "")
}

func TestACallWhoseAnswerIsLostIsNotRepeated(t *testing.T) {
	t.Parallel()
	server := newServer()
	web := listen(t, server.handler("sessions"))
	c := fronting(t, fmt.Sprintf("url: %q", web.URL)).Serve()
	go func() {
		for server.hanging.Load() == 0 && t.Context().Err() == nil {
			time.Sleep(time.Millisecond)
		}
		web.CloseClientConnections()
	}()
	c.WantError("up__hang", "", `upstream "up"`)
	testkit.Eventually(t, "the lost call to be cancelled", func() bool { return server.cancelled.Load() > 0 })
	if runs := server.hanging.Load(); runs != 1 {
		t.Errorf("it ran %d times", runs)
	}
}

func TestAStreamThatIsClosedEarlyIsResumed(t *testing.T) {
	t.Parallel()
	server := newServer()
	server.add("poll", "", func(_ context.Context, request *mcp.CallToolRequest) *mcp.CallToolResult {
		request.Extra.CloseSSEStream(mcp.CloseSSEStreamArgs{RetryAfter: 10 * time.Millisecond})
		return text("picked up later")
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server.Server }, &mcp.StreamableHTTPOptions{EventStore: mcp.NewMemoryEventStore(nil)})
	fronting(t, fmt.Sprintf("url: %q", listen(t, handler).URL)).Serve().Want("up__poll", "", "picked up later")
}

func TestConnectionsAreReused(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	addresses, handler := map[string]bool{}, newServer().handler("sessions")
	c := fronting(t, fmt.Sprintf("url: %q", listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		addresses[r.RemoteAddr] = true
		mu.Unlock()
		handler.ServeHTTP(w, r)
	})).URL)).Serve()
	for range 100 {
		c.Call("up__echo", "")
	}
	mu.Lock()
	defer mu.Unlock()
	if len(addresses) > 25 {
		t.Errorf("100 calls took %d connections", len(addresses))
	}
}

func TestHeadersStayOnTheirOrigin(t *testing.T) {
	t.Parallel()
	var leaks atomic.Int64
	elsewhere := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { leaks.Add(1) }))
	routes := http.NewServeMux()
	routes.Handle("/moved", http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	routes.Handle("/mcp", http.RedirectHandler("/mcp/", http.StatusTemporaryRedirect))
	routes.Handle("/mcp/", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return newServer().Server }, &mcp.StreamableHTTPOptions{JSONResponse: true}))
	routes.HandleFunc("GET /sse", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", elsewhere.URL)
	})
	routes.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Welcome</html>") })
	base, p := listen(t, routes).URL, testkit.New(t, nil)
	call := func(path string) testkit.Output {
		return p.Run("call", "admin", "--upstream", base+path, "--tool", "*", "--upstream-header", "X-Key: k")
	}
	call("/mcp").Want(0, "the admin tool ran")
	call("/moved").Want(1, "redirects to "+elsewhere.URL)
	call("/sse").Want(1, "same origin")
	call("/page").Want(1, "text/html", "not MCP")
	if leaks.Load() != 0 {
		t.Error("a request went to another origin")
	}
}

func TestASecretInAURLArrivesWholeAndIsMasked(t *testing.T) {
	t.Parallel()
	const key = "a: #b+c/d&e"
	handler := newServer().handler("sessions")
	base := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); r.URL.Path == "/mcp" && password == key && r.URL.Query().Get("key") == key {
			handler.ServeHTTP(w, r)
		} else if r.URL.Path == "/moved" {
			http.Redirect(w, r, "http://"+r.Host+"/mcp?"+r.URL.RawQuery, http.StatusTemporaryRedirect)
		} else {
			http.Error(w, r.Header.Get("Authorization")+" "+r.URL.RawQuery+".", http.StatusForbidden)
		}
	})).URL
	call := func(path string) testkit.Output {
		p := fronting(t, `url: "`+strings.Replace(base, "//", "//ada:${env:KEY}@", 1)+path+`?key=${env:KEY}"`)
		p.Env = append(p.Env, "KEY="+key)
		return p.Run("call", "up__admin")
	}
	call("/mcp").Want(0, "the admin tool ran")
	call("/moved").Want(0, "the admin tool ran")
	call("/other").Want(1, "Basic [masked] key=[masked].")
}

func TestUpstreamFlags(t *testing.T) {
	t.Parallel()
	handler := newServer().handler("sessions")
	url := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if key := r.Header.Get("Authorization"); key != "Bearer right, key" {
			http.Error(w, "bad key "+key, http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	})).URL
	p := testkit.Tools(t, "tools: {local: {expr: '1'}}")
	flags := []string{"--upstream", url, "--tool", "ech?", "--tool", "pid", "--upstream-header", "Authorization: Bearer {env:KEY}", "--connect-timeout", "20s"}
	p.Run(append([]string{"lint", "--connect"}, flags...)...).Want(1, "KEY")

	p.Env = append(p.Env, "KEY=a-wrong-key")
	if out := p.Run(append([]string{"call", "echo"}, flags...)...).Want(1, "401"); strings.Contains(out.Stdout+out.Stderr, "a-wrong-key") {
		t.Errorf("the key is shown: %s%s", out.Stdout, out.Stderr)
	}

	p.Env = append(p.Env, "KEY=right, key")
	c := testkit.Launch(t, p.Command(append([]string{"serve"}, flags...)...), testkit.ClientOptions{})
	if names := slices.DeleteFunc(c.ToolNames(), func(name string) bool { return name == "get_server_metadata" }); !slices.Equal(names, []string{"echo", "pid"}) {
		t.Errorf("listed %v", names)
	}
	c.Want("echo", `{"n":1}`, `{"n":1}`)
	c.WantUnknown("admin")
	c.WantUnknown("upstream.admin")

	p.Run("list", "--upstream", url).Want(2, "--tool")
	p.Run("list", "--upstream", "localhost:1", "--tool", "*").Want(2, "http://")
	p.Run("list", "--tool", "x").Want(2, "--upstream")
	p.Run("list", "--upstream", url, "--tool", "*", "--upstream-header", "Bearer x").Want(2, "colon")
	p.Run("list", "--upstream", url, "--tool", "*", "--connect-timeout", "5").Want(2, "unit")
	p.Run("list", "--code", "--code-remote").Want(2, "not both")
}
