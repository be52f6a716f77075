package http_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

const stepsTool = "  steps: { script: steps.ts }\n"

// stepsScript reports progress, and then runs until it is cancelled or hold is let through.
const stepsScript = `export default { description: "Steps", async handler(_, ctx) { ctx.progress(1, 2, "half"); await ctx.call("hold", {}); return "done" } }`

func TestEachTransportListsCallsAndFollowsChanges(t *testing.T) {
	everyTransport(t, func(t *testing.T, options testkit.ClientOptions) {
		s := testkit.Tools(t, shop).ServeHTTP()
		changed := make(chan struct{}, 8)
		options.ToolListChangedHandler = func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} }
		c := s.Connect("", options)
		if got := c.InitializeResult().ProtocolVersion; got != options.Version {
			t.Errorf("negotiated %s", got)
		}
		c.Want("add", `{"a":9007199254740992,"b":1}`, "9007199254740993")
		c.WantError("add", `{"a":1}`, "b")
		c.WantUnknown("write")
		c.WantUnknown("late")

		s.Do("PUT /admin/state", `{"phase":"ready"}`).Want(200)
		receive(t, "list_changed", changed)
		c.Want("late", "", "at last")

		if got := s.Connect("writers", options).ToolNames(); !slices.Equal(got, []string{"write", "get_server_metadata"}) {
			t.Errorf("the writers see %v", got)
		}
	})
}

func TestProgressAndCancellationOnEachTransport(t *testing.T) {
	everyTransport(t, func(t *testing.T, options testkit.ClientOptions) {
		g := newGate(t)
		s := testkit.New(t, testkit.Files{"tools.yaml": shop + g.tool + stepsTool, "steps.ts": stepsScript}).ServeHTTP()
		progress := make(chan string, 1)
		options.ProgressNotificationHandler = func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { progress <- r.Params.Message }
		c := s.Connect("", options)

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go func() {
			_, _ = c.CallTool(ctx, &mcp.CallToolParams{Name: "steps", Meta: mcp.Meta{"progressToken": "p"}})
		}()
		if got := receive(t, "progress before the result", progress); got != "half" {
			t.Errorf("got %q", got)
		}
		receive(t, "the call to start", g.arrived)
		cancel()
		receive(t, "the call to be cancelled", g.abandoned)
		c.Want("add", sum, "5")
	})
}

func TestAResultWithNothingBeforeItIsPlainJSON(t *testing.T) {
	g := newGate(t)
	close(g.open)
	s := testkit.New(t, testkit.Files{"tools.yaml": shop + g.tool + stepsTool, "steps.ts": stepsScript}).ServeHTTP()
	const steps = `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"steps","_meta":{"progressToken":1}}}`
	for _, headers := range [][]string{nil, {openSession(s.Visitor, "/mcp")}} {
		quick := s.Do("POST /mcp", callAdd, headers...).Want(200)
		if quick.Header.Get("Content-Type") != "application/json" || quick.Body != `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"5"}]}}`+"\n" {
			t.Errorf("got %v %q", quick.Header, quick.Body)
		}
		stream := s.Do("POST /mcp", steps, headers...).Want(200, `"half"`, `"done"`)
		if stream.Header.Get("Content-Type") != "text/event-stream" || strings.Count(stream.Body, "event: message\n") != 2 {
			t.Errorf("got %v %q", stream.Header, stream.Body)
		}
	}
}

func TestConfirmationOnEachTransport(t *testing.T) {
	s := testkit.Tools(t, shop+"  drop: { description: Drop, confirm: true, mock: dropped }\n").ServeHTTP()
	everyTransport(t, func(t *testing.T, options testkit.ClientOptions) {
		s.T = t
		options.ElicitationHandler = func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept"}, nil
		}
		s.Connect("", options).Want("drop", "", "dropped")
	})
}

func TestSessionBelongsToItsTokenAndGroup(t *testing.T) {
	p := testkit.Tools(t, shop)
	s := p.ServeHTTP()
	other := s.As(newToken(p, "other"))
	session := openSession(s.Visitor, "/mcp")
	for _, request := range []string{"POST /mcp", "GET /mcp", "DELETE /mcp"} {
		other.Do(request, callAdd, session).Want(404)
	}
	s.Do("POST /mcp/writers", callAdd, session).Want(404)
	s.Do("POST /mcp", callAdd, session).Want(200, `"text":"5"`)

	stream := s.Open("GET /sse", "")
	defer stream.Body.Close()
	var inbox string
	if _, err := fmt.Fscanf(bufio.NewReader(stream.Body), "event: endpoint\ndata: %s", &inbox); err != nil {
		t.Fatal(err)
	}
	other.Do("POST "+inbox, initialize).Want(404)
	s.As("").Do("POST "+inbox, initialize).Want(401)
	s.Do("POST "+inbox, initialize).Want(202)
}

func TestEndingASessionCancelsItsCalls(t *testing.T) {
	g := newGate(t)
	s := testkit.Tools(t, shop+g.tool).ServeHTTP()
	session, answered := openSession(s.Visitor, "/mcp"), make(chan testkit.Response)
	go func() {
		answered <- s.Do("POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"hold"}}`, session)
	}()
	receive(t, "the call to start", g.arrived)
	s.Do("DELETE /mcp", "", session).Want(204)
	receive(t, "the call to be cancelled", g.abandoned)
	receive(t, "its request to end", answered)
	s.Do("POST /mcp", callAdd, session).Want(404)
}

func TestSessionsAreLimited(t *testing.T) {
	s := testkit.Tools(t, shop+"limits: { sessions: 4 }\n").ServeHTTP()
	for range 5 {
		s.Do("POST /mcp", `{"jsonrpc":"2.0","id":0,"method":"initialize","params":7}`)
	}
	testkit.Eventually(t, "failed sessions to be freed", func() bool { return strings.Contains(s.Do("GET /admin/describe", "").Body, `"sessions": 0`) })
	session := openSession(s.Visitor, "/mcp")
	openStreams(s.Visitor)
	s.Do("POST /mcp", initialize).Want(503, "limits.sessions")
	s.Do("GET /sse", "").Want(503)
	s.Do("POST /mcp", callAdd, session).Want(200, `"text":"5"`)

	s.Do("DELETE /mcp", "", session).Want(204)
	testkit.Eventually(t, "room for a session", func() bool { return s.Do("POST /mcp", initialize).Status == 200 })
}

func TestTheOwnerAndANewcomerAlwaysGetASession(t *testing.T) {
	p := testkit.Tools(t, shop+"limits: { sessions: 20 }\n")
	s := p.ServeHTTP()
	leaky := s.As(newToken(p, "leaky"))
	var last string
	for range 20 {
		last = openSession(leaky, "/mcp")
	}
	leaky.Do("POST /mcp", initialize).Want(503, "limit of 20")
	other := s.As(newToken(p, "other"))
	first := openSession(other, "/mcp")
	other.Do("POST /mcp", initialize).Want(503)
	for _, session := range []string{openSession(s.Visitor, "/mcp"), openSession(s.Visitor, "/mcp")} {
		s.Do("DELETE /mcp", "", session).Want(204)
	}
	other.Do("DELETE /mcp", "", first).Want(204)
	leaky.Do("DELETE /mcp", "", last).Want(204)
	testkit.Eventually(t, "room for a session", func() bool { return leaky.Do("POST /mcp", initialize).Status == 200 })
}

func TestACallThatCannotAskSaysWhy(t *testing.T) {
	p := testkit.New(t, testkit.Files{
		"tools.yaml": "tools:\n  drop: { confirm: true, mock: dropped }\n  asks: { script: asks.ts }\n",
		"asks.ts":    `export default (_, ctx) => ctx.ask({ folders: { method: "roots/list" } })`,
	})
	options := testkit.ClientOptions{Version: testkit.WithSessions}
	options.ElicitationHandler = func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		return &mcp.ElicitResult{Action: "accept"}, nil
	}
	client, usual := p.ServeHTTP("--stateless").Connect("", options), p.ServeHTTP()
	for _, name := range []string{"drop", "asks"} {
		client.WantError(name, "", "--stateless", "2026-07-28")
		usual.Do("POST /mcp", strings.Replace(strings.Replace(callAdd, sum, "{}", 1), "add", name, 1)).Want(200, "outside a session", "initialize")
	}
}

func TestStatelessKeepsNoSessions(t *testing.T) {
	g := newGate(t)
	s := testkit.Tools(t, shop+g.tool).ServeHTTP("--stateless")
	if id := s.Do("POST /mcp", initialize).Want(200).Header.Get("Mcp-Session-Id"); id != "" {
		t.Errorf("got the session %s", id)
	}
	s.Do("POST /mcp", callAdd, "Mcp-Session-Id: from-another-server").Want(200, `"text":"5"`)
	s.Do("GET /mcp", "").Want(405)
	s.Do("GET /sse", "").Want(404, "--stateless")
	testkit.BothGenerations(t, func(t *testing.T, version string) {
		s.T = t
		c := s.Connect("", testkit.ClientOptions{Version: version})
		c.Want("add", sum, "5")
		ctx, cancel := context.WithCancel(t.Context())
		go func() { _, _ = c.CallTool(ctx, &mcp.CallToolParams{Name: "hold"}) }()
		receive(t, "the call to start", g.arrived)
		cancel()
		receive(t, "the call to be cancelled", g.abandoned)
	})
}

func TestBadRequestsAreRefusedAndTheServerGoesOn(t *testing.T) {
	s := testkit.Tools(t, shop+"limits: { request: 4096 }\n").ServeHTTP()
	session, large := openSession(s.Visitor, "/mcp"), strings.Repeat(" ", 4096)+callAdd
	for _, request := range []string{"POST /mcp", "POST /sse?sessionid=x", "POST /api/add", "PUT /admin/state"} {
		s.Do(request, large).Want(413, "limits.request")
	}
	for _, head := range []string{"POST /api/add HTTP/1.1", "POST /mcp HTTP/1.1", "POST /mcp HTTP/1.1\r\n" + session} {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(conn, "%s\r\nHost: localhost\r\nX-Auth-Token: %s\r\nContent-Type: application/json\r\nAccept: */*\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", head, s.Token, len(large), large)
		if status, _ := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(status, "413") {
			t.Errorf("%s, with no stated length: %s", head, status)
		}
		conn.Close()
	}
	deep := `{"a":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + `}`
	s.Do("POST /api/add", deep).Want(400, "nested")
	s.Do("POST /mcp", strings.Replace(callAdd, sum, deep, 1), session).Want(400, "nested more than 200")
	s.Do("POST /mcp", "not JSON").Want(400)
	s.Do("POST /mcp", "not JSON", session).Want(400)
	s.Do("POST /mcp", callAdd, session, "Mcp-Protocol-Version: 1999-01-01").Want(400, "Unsupported protocol version")
	s.Do("POST /sse", initialize).Want(405, "/mcp")
	s.Do("POST /mcp", callAdd, session).Want(200, `"text":"5"`)
}

func TestRESTStatusSaysWhatHappened(t *testing.T) {
	s := testkit.Tools(t, shop+`
  guarded: { description: x, mock: x, require: [{ that: "false", message: not today }] }
  asks: { description: x, mock: x, confirm: true }
  rare: { description: x, mock: x, rate_limit: 1/1h }
  broken: { description: x, mock: { error: it broke } }
  slow: { description: x, timeout: 20ms, mock: { result: x, delay: 1m } }
`).ServeHTTP()
	if got := s.Do("POST /api/add", sum).Want(200).Body; got != `{"content":[{"type":"text","text":"5"}]}`+"\n" {
		t.Errorf("got %s", got)
	}
	s.Do("POST /api/add", "\ufeff"+sum+"\r\n", "Content-Type: application/x-www-form-urlencoded").Want(200, `"5"`)
	s.Do("POST /api/write?group=writers", "").Want(200, "written")
	s.Do("POST /api/rare", "").Want(200)
	for _, c := range []struct {
		request, body string
		status        int
		text          string
	}{
		{"POST /api/add", `{"a":"x","b":1}`, 400, `"isError":true`},
		{"POST /api/add", `[2,3]`, 400, "JSON object"},
		{"POST /api/add", `a=2&b=3`, 400, "JSON object"},
		{"POST /api/whoami?name=x", "", 400, "in the body"},
		{"POST /api/guarded", "", 403, "not today"},
		{"POST /api/asks", "", 403, "must confirm"},
		{"POST /api/write", "", 404, "unknown tool"},
		{"POST /api/late", "", 404, "unknown tool"},
		{"POST /api/add?group=nobody", sum, 404, "no group"},
		{"POST /api/write?group=*", "", 404, "no group"},
		{"POST /api/add?group=", sum, 404, "no group"},
		{"GET /api/add", "", 405, "POST"},
		{"POST /api/rare", "", 429, `"isError":true`},
		{"POST /api/broken", "", 502, "it broke"},
		{"POST /api/slow", "", 504, "timed out"},
	} {
		response := s.Do(c.request, c.body).Want(c.status, c.text)
		if !json.Valid([]byte(response.Body)) || (c.status == 429) != (response.Header.Get("Retry-After") != "") {
			t.Errorf("%s: %v %s", c.request, response.Header, response.Body)
		}
	}
}
