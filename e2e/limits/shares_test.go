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

// hold makes calls as the greedy token, which is revoked when the test ends.
func (s shared) hold(counts map[string]int) {
	var calls sync.WaitGroup
	for tool, count := range counts {
		for range count {
			calls.Go(func() { _, _ = s.greedy.Try(tool, "") })
		}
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
	s.hold(map[string]int{"hold": 3})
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

func TestSlowSQLAndAFloodOfTheLogLockNobodyOut(t *testing.T) {
	const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
	s := share(t, testkit.Files{"write.js": `export default (_, ctx) => ctx.db.insert("t", {})`, "tools.yaml": `
tables: { t: { columns: { a: integer } } }
tools:
  slow_read: { timeout: 5m, sql: "` + endless + `SELECT count(*) FROM n" }
  slow_write: { timeout: 5m, sql: { write: true, query: "` + endless + `INSERT INTO t (a) SELECT count(*) FROM n" } }
  read: { sql: SELECT count(*) FROM t }
  write: { script: write.js }
`}, testkit.ClientOptions{})
	s.owner.Want("write", "", "1")
	for range 2100 {
		s.greedy.WantUnknown("unknown")
	}
	s.greedy.Call("read", "")
	testkit.Eventually(t, "the flood in the log", func() bool { return strings.Contains(s.Run("logs", "--tool", "read").Stdout, "greedy") })
	s.Run("logs", "--json", "--tool", "write").Want(0, `"caller":"owner"`)

	s.hold(map[string]int{"slow_read": 16, "slow_write": 2})
	for _, c := range []*testkit.Client{s.owner, s.modest, s.owner} {
		c.Call("write", "")
		c.Call("read", "")
	}
}
