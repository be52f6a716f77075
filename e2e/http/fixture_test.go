// Package http_test drives serve --http, tokens, OAuth and the tunnel through the real binary.
package http_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/mcptool/mcptool/internal/testkit"
)

const shop = `
name: shop
state: { phase: loading }
tools:
  add: { description: Add, input: { a: number, b: number }, expr: a + b }
  whoami: { description: The caller, groups: [default, readers], expr: $caller }
  write: { description: Write, groups: [writers], mock: written }
  late: { description: Once ready, when: $state.phase == "ready", mock: at last }
`

const (
	sum         = `{"a":2,"b":3}`
	initialize  = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
	callAdd     = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"add","arguments":` + sum + `}}`
	listenToAll = `{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true},` +
		`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`
)

var transports = []string{testkit.WithSessions, testkit.Stateless, testkit.OverSSE}

func everyTransport(t *testing.T, test func(t *testing.T, options testkit.ClientOptions)) {
	for _, version := range transports {
		t.Run(version, func(t *testing.T) { test(t, testkit.ClientOptions{Version: version}) })
	}
}

func newToken(p *testkit.Project, args ...string) string {
	p.T.Helper()
	return strings.TrimSpace(p.Run(append([]string{"token", "create"}, args...)...).Want(0).Stdout)
}

// openSession returns the header that names a new session.
func openSession(v testkit.Visitor, path string) string {
	v.T.Helper()
	return "Mcp-Session-Id: " + v.Do("POST "+path, initialize).Want(200).Header.Get("Mcp-Session-Id")
}

// openStreams opens each kind of standing stream, and returns a channel that is told as each one ends.
func openStreams(v testkit.Visitor) (ended chan string) {
	v.T.Helper()
	ended = make(chan string, 3)
	for name, request := range map[string][]string{
		"session":      {"GET /mcp", "", openSession(v, "/mcp")},
		"subscription": {"POST /mcp", listenToAll, "Mcp-Protocol-Version: 2026-07-28", "Mcp-Method: subscriptions/listen"},
		"SSE":          {"GET /sse", ""},
	} {
		stream := v.Open(request[0], request[1], request[2:]...) //nolint:bodyclose // The goroutine closes it.
		if stream.StatusCode != http.StatusOK {
			v.T.Fatalf("the %s stream has status %d", name, stream.StatusCode)
		}
		go func() {
			defer stream.Body.Close()
			_, _ = io.Copy(io.Discard, stream.Body)
			ended <- name
		}()
	}
	return ended
}

func receive[T any](t testing.TB, what string, from <-chan T) T {
	t.Helper()
	select {
	case got := <-from:
		return got
	case <-time.After(testkit.Patience):
		t.Fatalf("gave up waiting for %s", what)
		panic("unreachable")
	}
}

// A gate is an API whose answers wait until the test opens it. The tool hold calls it.
type gate struct {
	tool               string
	arrived, abandoned chan struct{}
	open               chan struct{}
}

func newGate(t *testing.T) *gate {
	g := &gate{arrived: make(chan struct{}, 16), abandoned: make(chan struct{}, 16), open: make(chan struct{})}
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.arrived <- struct{}{}
		select {
		case <-g.open:
			fmt.Fprint(w, "let through")
		case <-r.Context().Done():
			g.abandoned <- struct{}{}
		}
	}))
	t.Cleanup(api.Close)
	g.tool = fmt.Sprintf("  hold: { description: Wait, timeout: 5m, http: { request: GET %s/ } }\n", api.URL)
	return g
}

// holdEverywhere starts a call of hold on each transport, and returns their answers as they come.
func (g *gate) holdEverywhere(v testkit.Visitor) (answers chan string) {
	v.T.Helper()
	answers = make(chan string, len(transports)+1)
	for _, version := range transports {
		client := v.Connect("", testkit.ClientOptions{Version: version})
		go func() {
			if result, err := client.Try("hold", ""); err != nil {
				answers <- version + ": " + err.Error()
			} else {
				answers <- testkit.Text(result)
			}
		}()
	}
	go func() { answers <- v.Do("POST /api/hold", "").Body }()
	for range cap(answers) {
		receive(v.T, "a call to start", g.arrived)
	}
	return answers
}
