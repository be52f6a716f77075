package limits

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

// A gate is an API that holds its callers until it is opened.
type gate struct {
	*testkit.Client // of a server whose tools hold and command call it
	held            atomic.Int64
	open            func()
}

func newGate(t *testing.T, more string) *gate {
	opened := make(chan struct{})
	g := &gate{open: sync.OnceFunc(func() { close(opened) })}
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		g.held.Add(1)
		<-opened
		_, _ = io.WriteString(w, "released")
	}))
	t.Cleanup(api.Close)
	g.Client = testkit.Tools(t, fmt.Sprintf(`code: gateway
tools:
  hold: { http: "GET %s/", timeout: 2m }
  command: { command: [%q, call, --no-call-log, hold], timeout: 2m }
%s`, api.URL, testkit.Binary(t), more)).Serve()
	t.Cleanup(g.open)
	return g
}

// hold makes calls until the gate holds this many callers. finish opens it, and wants each call to succeed.
func (g *gate) hold(calls, held int, tool, arguments string) (finish func()) {
	var running sync.WaitGroup
	for range calls {
		running.Go(func() {
			if result, err := g.Try(tool, arguments); err != nil {
				g.T.Error(err)
			} else if !strings.Contains(testkit.Text(result), "released") {
				g.T.Error(testkit.Text(result))
			}
		})
	}
	finish = func() {
		g.open()
		running.Wait()
	}
	g.T.Cleanup(finish)
	testkit.Eventually(g.T, fmt.Sprint(held, " callers"), func() bool { return g.held.Load() >= int64(held) })
	return finish
}

func TestCommandsAndWorkersAtOnce(t *testing.T) {
	for tool, arguments := range map[string]string{"command": "", "run_js_code": code(`return call_client_tool("hold")`)} {
		for limit, more := range map[int]string{64: "", 65: "limits: { processes: 65 }"} {
			t.Run(fmt.Sprint(tool, limit), func(t *testing.T) {
				g := newGate(t, more)
				finish := g.hold(limit, limit, tool, arguments)
				g.WantError(tool, arguments, fmt.Sprint(limit), "limits.processes")
				finish()
				g.Call(tool, arguments)
			})
		}
	}
}

func TestAScriptsCallsPast32Wait(t *testing.T) {
	g := newGate(t, "")
	g.hold(1, 32, "run_js_code", code(`return Promise.all(Array.from({length: 100}, () => call_client_tool("hold")))`))
	g.Want("run_js_code", code("return 1"), "1") // time for one too many to arrive
	if held := g.held.Load(); held != 32 {
		t.Errorf("%d calls are running", held)
	}
}

func TestSuspendedScriptsLeaveWorkersFree(t *testing.T) {
	c := testkit.Tools(t, "code: remote").Serve()
	waits := code(`return call_client_tool("x")`)
	for i := range 48 {
		if text := c.Call("run_js_code", waits); !strings.Contains(text, "need_client_tool") {
			t.Fatalf("script %d: %s", i+1, text)
		}
	}
	c.WantError("run_js_code", waits, "48 scripts are already waiting", "limits.processes")
	c.Want("run_js_code", code("return 1"), `{"status":"success","result":1}`)
}

func TestSessions(t *testing.T) {
	const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
	p := testkit.Tools(t, echoTools)
	s := p.ServeHTTP()
	first := s.Connect("", testkit.ClientOptions{})
	for i := 1; i < 10_000 && !t.Failed(); i++ {
		s.Do("POST /mcp", initialize).Want(200)
	}
	s.Do("POST /mcp", initialize).Want(503, "10000", "limits.sessions")
	first.Want("echo", `{"v":"fine"}`, "fine")

	p.Write("tools.yaml", echoTools+"limits: { sessions: 10001 }")
	s.Do("POST /admin/reload", "").Want(200)
	s.Do("POST /mcp", initialize).Want(200)
	s.Do("POST /mcp", initialize).Want(503, "10001")
}
