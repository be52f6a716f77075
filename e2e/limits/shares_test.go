package limits

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

// A shared is a server with three callers: its owner, a token that takes all it can, and a token that holds nothing.
type shared struct {
	*testkit.Project
	*testkit.Server
	owner, greedy, modest *testkit.Client
}

func share(t *testing.T, files testkit.Files, options testkit.ClientOptions) shared {
	p := testkit.New(t, files)
	token := func(name string) string { return strings.TrimSpace(p.Run("token", "create", name).Want(0).Stdout) }
	greedy, modest := token("greedy"), token("modest")
	s := p.ServeHTTP()
	return shared{p, s, s.Connect("", options), s.As(greedy).Connect("", options), s.As(modest).Connect("", options)}
}

// hold makes calls that last until the server stops, which it does with the test.
func (s shared) hold(count int, tool string) {
	var calls sync.WaitGroup
	for range count {
		calls.Go(func() { _, _ = s.greedy.Try(tool, "") })
	}
	s.greedy.T.Cleanup(func() {
		s.Run("token", "revoke", "greedy").Want(0)
		calls.Wait()
	})
}

func TestATokenThatHoldsEveryWorkerLocksNobodyOut(t *testing.T) {
	t.Parallel()
	s := share(t, testkit.Files{
		"tools.yaml": "limits: { processes: 3 }\ncode: { mode: gateway, rate_limit: 2/1h }\ntools: { hold: { script: hold.js }, quick: { script: quick.js } }",
		"hold.js":    `export default (_, ctx) => { console.log("holding"); return ctx.sleep(50000) }`,
		"quick.js":   `export default () => "one"`,
	}, testkit.ClientOptions{})
	s.hold(3, "hold")
	testkit.Eventually(t, "three scripts", func() bool { return strings.Count(s.Stderr.String(), "holding") == 3 })
	for range 3 {
		s.greedy.WantError("run_js_code", code("return 1"), "all 3 script workers are busy")
	}
	s.owner.Want("run_js_code", code("return 1"), "1")
	s.modest.Want("run_js_code", code("return 1"), "1")

	s.Write("quick.js", `export default () => "two"`)
	s.Do("POST /admin/reload", "").Want(200)
	s.owner.Want("quick", "", "two")
}

func TestSuspendedScriptsAreSharedAndEndWithTheirToken(t *testing.T) {
	for tool, arguments := range map[string]string{"run_js_code": code(`return call_client_tool("x")`), "ask": "{}"} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			options := testkit.ClientOptions{Version: "2026-07-28"}
			options.Capabilities = &mcp.ClientCapabilities{RootsV2: &mcp.RootCapabilities{}}
			options.MultiRoundTrip = &mcp.MultiRoundTripOptions{Disabled: true}
			s := share(t, testkit.Files{
				"tools.yaml": "limits: { processes: 4 }\ncode: remote\ntools: { ask: { script: ask.js } }",
				"ask.js":     `export default (_, ctx) => ctx.ask({ roots: { method: "roots/list" } })`,
			}, options)
			suspends := func(c *testkit.Client) bool {
				result, err := c.Try(tool, arguments)
				return err == nil && (result.NeedsInput() || strings.Contains(testkit.Text(result), "need_client_tool"))
			}
			got := fmt.Sprint(suspends(s.greedy), suspends(s.greedy), suspends(s.greedy), suspends(s.greedy), suspends(s.owner), suspends(s.modest), suspends(s.modest))
			if want := "true true true false true true false"; got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
			s.Run("token", "revoke", "greedy").Want(0)
			testkit.Eventually(t, "room for another script", func() bool { return suspends(s.modest) })
		})
	}
}
