package gateway

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

// An rpc is what a stand-in server needs to know of a request.
type rpc struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name   string
		Cursor *string
	}
}

// peek reads a request's message, and leaves its body to be read again.
func peek(r *http.Request) (m rpc) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	_ = json.Unmarshal(body, &m)
	return m
}

func (m rpc) answer(w http.ResponseWriter, status int, member string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, m.ID, member)
}

func TestABalancersCookieGoesBack(t *testing.T) {
	for kind := range handlers {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			var strangers atomic.Int64
			handler := newServer().handler(kind)
			url := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if _, err := r.Cookie("route"); err != nil {
					strangers.Add(1)
					http.SetCookie(w, &http.Cookie{Name: "route", Value: "b", Path: "/"})
				}
				if own, _ := r.Cookie("own"); own == nil {
					t.Error("the cookie of the file was lost")
				}
				handler.ServeHTTP(w, r)
			})).URL
			fronting(t, fmt.Sprintf("url: %q, headers: {Cookie: own=1}", url)).Serve().Call("up__echo", "")
			if strangers.Load() != 1 {
				t.Errorf("%d requests had no cookie", strangers.Load())
			}
		})
	}
}

func TestASessionThatIsLostInAnyWordsIsOpenedAgain(t *testing.T) {
	const gone = `"error":{"code":-32000,"message":"who are you?"}`
	for name, refuse := range map[string]func(http.ResponseWriter, rpc){
		"null id": func(w http.ResponseWriter, _ rpc) { rpc{ID: []byte("null")}.answer(w, http.StatusOK, gone) },
		"own id":  func(w http.ResponseWriter, m rpc) { m.answer(w, http.StatusOK, gone) },
		"event": func(w http.ResponseWriter, _ rpc) {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "data: {\"jsonrpc\":\"2.0\",\"id\":null,%s}\n\n", gone)
		},
		"text": func(w http.ResponseWriter, _ rpc) { fmt.Fprint(w, "who are you?") },
		"401":  func(w http.ResponseWriter, _ rpc) { w.WriteHeader(http.StatusUnauthorized) },
		"500":  func(w http.ResponseWriter, _ rpc) { w.WriteHeader(http.StatusInternalServerError) },
		"503":  func(w http.ResponseWriter, _ rpc) { http.Error(w, "no such session", http.StatusServiceUnavailable) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var lost atomic.Bool
			var calls atomic.Int64
			c := fronting(t, "url: "+withoutStream(t, func(w http.ResponseWriter, m rpc) bool {
				switch m.Method {
				case "tools/call":
					calls.Add(1)
				case "initialize":
					lost.Store(false)
				}
				if !lost.Load() {
					return false
				}
				refuse(w, m)
				return true
			})).Serve()
			c.Call("up__echo", "")
			lost.Store(true)
			c.WantError("up__echo", "", `upstream "up"`)
			c.Call("up__echo", "")
			if calls.Load() != 3 {
				t.Errorf("3 calls were sent %d times", calls.Load())
			}
		})
	}
}

// withoutStream returns the address of a server with sessions and no stream of its own. intercept may answer for it.
func withoutStream(t *testing.T, intercept func(http.ResponseWriter, rpc) bool) string {
	handler := newServer().handler("sessions")
	return listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			w.WriteHeader(http.StatusMethodNotAllowed)
		} else if !intercept(w, peek(r)) {
			handler.ServeHTTP(w, r)
		}
	})).URL
}

func TestAnErrorAloneCostsNoSession(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusBadRequest, http.StatusInternalServerError, http.StatusServiceUnavailable} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			t.Parallel()
			var sessions, refusals atomic.Int64
			c := fronting(t, "url: "+withoutStream(t, func(w http.ResponseWriter, m rpc) bool {
				if m.Method == "initialize" {
					sessions.Add(1)
				} else if m.Params.Name == "admin" {
					refusals.Add(1)
				}
				refused := m.Method == "ping" || m.Params.Name == "admin"
				if refused {
					rpc{ID: []byte("null")}.answer(w, status, `"error":{"code":-32600,"message":"not that"}`)
				}
				return refused
			})).Serve()
			c.WantError("up__admin", "", "not that")
			c.Call("up__echo", "")
			if sessions.Load() != 1 || refusals.Load() != 1 {
				t.Errorf("%d sessions were opened, and the call was sent %d times", sessions.Load(), refusals.Load())
			}
		})
	}
}

func TestAMovedAddressGetsThePostAgain(t *testing.T) {
	t.Parallel()
	elsewhere := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request went to another origin") }))
	routes := http.NewServeMux()
	routes.Handle("/mcp/", newServer().handler("sessions"))
	routes.Handle("/mcp", http.RedirectHandler("/mcp/", http.StatusMovedPermanently))
	routes.Handle("/found/", newServer().handler("stateless"))
	routes.Handle("/found", http.RedirectHandler("/found/", http.StatusFound))
	routes.Handle("/login", http.RedirectHandler("/mcp/", http.StatusFound))
	routes.Handle("/away", http.RedirectHandler(elsewhere.URL, http.StatusMovedPermanently))
	routes.Handle("/loop", http.RedirectHandler("/loop", http.StatusMovedPermanently))
	base := listen(t, routes).URL
	for path, want := range map[string]string{"/mcp": "", "/found": "", "/login": "HTTP 302", "/away": "HTTP 301", "/loop": "redirects"} {
		out := fronting(t, "url: "+base+path).Run("call", "up__admin")
		if want == "" {
			out.Want(0, "the admin tool ran")
		} else {
			out.Want(1, want)
		}
	}
}

// listingOnly returns the settings of a server on 2026-07-28 whose pages of tools come from list. With "", it has no such method.
func listingOnly(t *testing.T, list func(cursor *string) string) string {
	return "url: " + listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m, result := peek(r), ""
		switch m.Method {
		case "server/discover":
			result = `{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`
		case "tools/list":
			result = list(m.Params.Cursor)
		case "tools/call":
			result = `{"content":[{"type":"text","text":"ran"}]}`
		}
		if result == "" {
			m.answer(w, http.StatusNotFound, `"error":{"code":-32601,"message":"no such method"}`)
		} else {
			m.answer(w, http.StatusOK, `"result":`+result)
		}
	})).URL
}

func TestAnUnknownMethodIsNoFailureToConnect(t *testing.T) {
	t.Parallel()
	out := fronting(t, listingOnly(t, func(*string) string { return "" })).Run("lint", "--connect")
	out.Want(1, "matches no")
	if strings.Contains(out.Stdout+out.Stderr, "HTTP 404") {
		t.Errorf("%s%s", out.Stdout, out.Stderr)
	}
}

func TestAnEmptyCursorIsFollowedAndABadHeaderLeavesItsToolOut(t *testing.T) {
	t.Parallel()
	p := fronting(t, listingOnly(t, func(cursor *string) string {
		if cursor == nil {
			return `{"tools":[{"name":"first"}],"nextCursor":""}`
		}
		return `{"tools":[{"name":"second"},{"name":"bad","inputSchema":{"properties":{"n":{"type":"number","x-mcp-header":"N"}}}}]}`
	}))
	if names := p.Serve().ToolNames(); !slices.Equal(names, []string{"up__first", "up__second"}) {
		t.Errorf("listed %v", names)
	}
	p.Run("lint", "--connect").Want(1, "up.bad is left out", "x-mcp-header")
}

func TestAListingIsReadAgainOnceItsTimeHasPassed(t *testing.T) {
	t.Parallel()
	serve := func(ttlMs int) (*testkit.Client, *atomic.Int64) {
		var version atomic.Int64
		c := fronting(t, listingOnly(t, func(*string) string {
			return fmt.Sprintf(`{"tools":[{"name":"v%d"}],"ttlMs":%d}`, version.Load(), ttlMs)
		})).Serve()
		c.Want("up__v0", "", "ran")
		version.Add(1)
		return c, &version
	}
	fresh, _ := serve(3_600_000)
	stale, version := serve(200)
	testkit.Eventually(t, "the new listing", func() bool { return slices.Equal(stale.ToolNames(), []string{"up__v1"}) })
	version.Add(1)
	testkit.Eventually(t, "a call to find the new tool", func() bool {
		result, err := stale.Try("up__v2", "")
		return err == nil && !result.IsError
	})
	if names := fresh.ToolNames(); !slices.Equal(names, []string{"up__v0"}) {
		t.Errorf("a fresh listing became %v", names)
	}
}
