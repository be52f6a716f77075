// Package scripts tests the script kind through the real binary.
package scripts

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

// project has a tool for each handler body, and then more of tools.yaml.
func project(t *testing.T, bodies map[string]string, more string) *testkit.Project {
	files, yaml := testkit.Files{}, "tools:\n"
	for name, body := range bodies {
		yaml += fmt.Sprintf("  %s: { script: tools/%[1]s.ts }\n", name)
		files["tools/"+name+".ts"] = "export default { inputSchema: { type: 'object' }, async handler(args: any, ctx: any) {\n" + body + "\n} }"
	}
	files["tools.yaml"] = yaml + more
	return testkit.New(t, files)
}

const adults = `import { defineTool } from "mcptool";
export default defineTool({
  title: "From the script",
  description: "Adults",
  inputSchema: { type: "object", properties: { age: { type: "integer" } }, required: ["age"] },
  outputSchema: { type: "object", required: ["rows"] },
  annotations: { readOnlyHint: true, openWorldHint: false },
  handler: (args: { age: number }, ctx) => ({ rows: ctx.db.query("SELECT name FROM users WHERE age >= ?", [args.age]) }),
});`

const users = `
tables:
  users:
    columns: { name: text, age: integer, extra: json }
    rows: [{ name: ada, age: 36 }, { name: kid, age: 7 }]
`

func TestAScriptDefinesItsToolAndTheYAMLWins(t *testing.T) {
	c := testkit.New(t, testkit.Files{"adults.ts": adults, "tools.yaml": `
metadata: false
tools:
  a: { script: adults.ts }
  b:
    script: adults.ts
    description: From the YAML
    annotations: { openWorldHint: true }
    input: { age: { type: integer, default: 1 } }` + users}).Serve()
	listed, err := c.ListTools(t.Context(), nil)
	if err != nil || len(listed.Tools) != 2 {
		t.Fatal(listed, err)
	}
	a, b := listed.Tools[0], listed.Tools[1]
	if a.Description != "Adults" || a.OutputSchema == nil || !a.Annotations.ReadOnlyHint || *a.Annotations.OpenWorldHint {
		t.Errorf("a is %+v", a)
	}
	if b.Description != "From the YAML" || b.Title != "From the script" || !b.Annotations.ReadOnlyHint || !*b.Annotations.OpenWorldHint {
		t.Errorf("b is %+v", b)
	}
	c.Want("a", `{"age": 18}`, `{"rows":[{"name":"ada"}]}`)
	c.WantError("a", `{}`, "age")
	c.Want("b", `{}`, `{"rows":[{"name":"ada"},{"name":"kid"}]}`)
}

func TestEachMemberOfTheContext(t *testing.T) {
	cases := []struct{ body, want, failure string }{
		{body: `return ctx.db.tables()`, want: `["users"]`},
		{body: `return ctx.db.all("users", 1)`, want: `[{"id":1,"name":"ada","age":36,"extra":null}]`},
		{body: `const id = ctx.db.insert("users", { age: args.big, extra: { z: 1, a: new Date(0) } })
			return ctx.db.query("SELECT id, age, extra FROM users WHERE id = :id", { id })`, want: `[{"id":3,"age":9007199254740993,"extra":{"z":1,"a":"1970-01-01T00:00:00.000Z"}}]`},
		{body: `return [ctx.db.update("users", 2, { age: 8 }), ctx.db.update("users", 99, {}), ctx.db.delete("users", 1), ctx.db.delete("users", 1), ctx.db.all("users")[0].age]`, want: `[true,false,true,false,8]`},
		{body: `return [typeof args.big, args.big, args.small]`, want: `["bigint",9007199254740993,7654321]`},
		{body: `return [ctx.caller, ctx.state.phase, "roots" in ctx.client.capabilities, "sampling" in ctx.client.capabilities]`, want: `[{"claims":{"tier":"paid"},"name":"owner"},"loading",true,false]`},
		{body: `await ctx.call("gated")`, failure: `gated`},
		{body: `ctx.setState({ phase: "ready" }); return [ctx.state.phase, await ctx.call("gated")]`, want: `["ready","open"]`},
		{body: `ctx.setState({ phase: null }); return "phase" in ctx.state`, want: `false`},
		{body: `return (await ctx.call("count")).result`, want: `[{"n":2}]`},
		{body: `try { await ctx.call("fails") } catch (e) { return e.message }`, want: `it failed`},
		{body: `await ctx.call("elsewhere")`, failure: `elsewhere`},
		{body: `const start = Date.now(); await ctx.sleep(30); return Date.now() - start >= 29`, want: `true`},
		{body: `return { isError: true, content: [{ type: "text", text: "my own words" }] }`, failure: `my own words`},
		{body: `ctx.db.query("WITH a AS (SELECT 1) DELETE FROM users")`, failure: `.ts:2:`},
		{body: `ctx.db.insert("users", { namr: "x" })`, failure: `did you mean "name"`},
		{body: `ctx.db.insert("users", { age: 0 / 0 })`, failure: `NaN`},
		{body: `ctx.db.all('users"; DROP TABLE users; --')`, failure: `no table`},
		{body: `ctx.db.delete("users")`, failure: `id is missing`},
		{body: `ctx.db.delete("users", 1.5)`, failure: `argument id`},
		{body: `ctx.db.query("SELECT ?, ?", [1])`, failure: `has 2 parameters`},
		{body: `ctx.db.query("SELECT value FROM json_each(?)", [Array(1001).fill(0)])`, failure: `cut after 1000 rows`},
		{body: `await ctx.ask({ a: { method: "tools/list" } })`, failure: `elicitation/create`},
	}
	bodies := map[string]string{}
	for i, c := range cases {
		bodies[fmt.Sprint("t", i)] = c.body
	}
	c := project(t, bodies, `
  gated: { mock: open, when: '$state.phase == "ready"' }
  count: { sql: SELECT count(*) AS n FROM users }
  fails: { mock: { error: it failed } }
  elsewhere: { mock: secret, groups: [other] }
state: { phase: loading }`+users).Serve("--claim", "tier=paid")
	const args = `{"big": 9007199254740993, "small": 7654321}`
	for i, want := range cases {
		name := fmt.Sprint("t", i)
		if want.failure != "" {
			c.WantError(name, args, want.failure)
		} else {
			c.Want(name, args, want.want)
		}
	}
}

func TestLogProgressAndConsole(t *testing.T) {
	p := project(t, map[string]string{"noisy": `
		console.log("to", "stderr\x1b[2J"); ctx.log("debug", "too low"); ctx.log("warning", { a: 1 }); ctx.log("two", "words"); ctx.progress(1, 2, "half"); return "done"`}, "")
	var mu sync.Mutex
	var seen []string
	see := func(parts ...any) {
		mu.Lock()
		defer mu.Unlock()
		encoded, _ := json.Marshal(parts)
		seen = append(seen, string(encoded))
	}
	c := p.ServeWith(testkit.ClientOptions{ClientOptions: mcp.ClientOptions{
		LoggingMessageHandler: func(_ context.Context, r *mcp.LoggingMessageRequest) { see(r.Params.Level, r.Params.Data) },
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			see(r.Params.Progress, r.Params.Total, r.Params.Message)
		},
	}})
	if err := c.SetLoggingLevel(t.Context(), &mcp.SetLoggingLevelParams{Level: "info"}); err != nil {
		t.Fatal(err)
	}
	if _, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: "noisy", Meta: mcp.Meta{"progressToken": "p"}}); err != nil {
		t.Fatal(err)
	}
	testkit.Eventually(t, "the notices arrive", func() bool {
		mu.Lock()
		defer mu.Unlock()
		return slices.Equal(seen, []string{`["warning",{"a":1}]`, `["info","two words"]`, `[1,2,"half"]`}) && strings.Contains(c.Stderr.String(), "to stderr")
	})
	if strings.Contains(c.Stderr.String(), "\x1b") {
		t.Error("an escape sequence reached stderr")
	}
}

func TestABrokenScriptDisablesOnlyItsOwnTool(t *testing.T) {
	p := testkit.New(t, testkit.Files{
		"tools.yaml": `
metadata: false
tools:
  fine: { mock: fine }
  syntax: { script: syntax.ts, require: [n > 0] }
  throws: { script: throws.ts }
  schema: { script: schema.ts }
  missing: { script: missing.ts }`,
		"syntax.ts": "// one\nconst a = ;",
		"throws.ts": "\n\nthrow new Error('at load')\nexport default () => 1",
		"schema.ts": "export default { inputSchema: { type: 'array' }, handler() {} }",
	})
	problems := []string{"syntax.ts:2:11", "const a = ;", "throws.ts:3:", "at load", "type: object", "missing.ts: no such file"}
	p.Run("lint").Want(1, problems...)
	p.Run("call", "syntax").Want(2, "syntax.ts:2:11")
	c := p.Serve()
	if names := c.ToolNames(); !slices.Equal(names, []string{"fine"}) {
		t.Errorf("listed %v", names)
	}
	c.Want("fine", "", "fine")
	testkit.Eventually(t, "the start says why", func() bool { return strings.Contains(c.Stderr.String(), "syntax.ts:2:11") })
	p.Write("missing.ts", `export default () => "here"`)
	testkit.Eventually(t, "the new script is served", func() bool { return slices.Contains(c.ToolNames(), "missing") })
}

func TestSavingReloadsAndTheLastGoodVersionServes(t *testing.T) {
	p := testkit.New(t, testkit.Files{
		"tools.yaml":        "tools: { word: { script: tools/word.ts } }",
		"tools/word.ts":     `import { word } from "./lib/word"; export default () => word`,
		"tools/lib/word.ts": `export const word = "one"`,
	})
	c := p.Serve()
	becomes := func(want string) {
		t.Helper()
		testkit.Eventually(t, "the tool says "+want, func() bool { return c.Call("word", "") == want })
	}
	becomes("one")
	p.Write("tools/lib/word.ts", `export const word = "two"`)
	becomes("two")
	p.Write("tools/lib/word.ts", `export { word } from "./later"`)
	testkit.Eventually(t, "the mistake is told", func() bool { return strings.Contains(c.Stderr.String(), "tools/lib/word.ts:1:") })
	p.Write("tools.yaml", "tools: { word: { script: tools/word.ts }, other: { mock: x } }")
	testkit.Eventually(t, "other edits still load", func() bool { return slices.Contains(c.ToolNames(), "other") })
	c.Want("word", "", "two")
	p.Write("tools/lib/later.ts", `export const word = "three"`)
	becomes("three")
}

func TestAConfinedScriptCannotReachTheHost(t *testing.T) {
	project(t, map[string]string{"inner": `return ctx.call("external")`, "outer": `return ctx.call("inner")`}, `
  confined: { script: tools/outer.ts, confined: true }
  external: { sql: { query: SELECT 1, database: my.db } }`).Serve().WantError("confined", "", "is confined to")
}

func TestTestsGetFreshTablesAndSkipWhatReachesOut(t *testing.T) {
	p := project(t, map[string]string{"add": `return ctx.db.insert("users", {})`, "out": `try { await ctx.call("external") } catch {}; return 1`}, `
  first: { script: tools/add.ts, tests: [{ result: 3 }, { result: 4 }] }
  second: { script: tools/add.ts, tests: [{ result: 3 }] }
  external: { sql: { query: SELECT 1, database: my.db } }
  third: { script: tools/out.ts, tests: [{ result: 1 }] }`+users)
	p.Run("test").Want(0, "3 passed", "1 skipped")
	if _, err := os.Stat(p.Path(".mcptool/tools/tables.db")); err == nil {
		t.Error("the tests touched the real tables")
	}
}

func TestTheExamplesLintAndPassTheirTests(t *testing.T) {
	// The conformance suite asks for a schema that lint rightly warns of.
	for name, said := range map[string][]string{"everything": {"no errors, 1 warning", "allOf at its root"}, "shop": {"no errors, 0 warnings"}} {
		p := testkit.Example(t, name)
		p.Run("lint").Want(0, said...)
		p.Run("test").Want(0, "0 failed, 0 skipped")
	}
	shop := testkit.Example(t, "shop")
	shop.Run("call", "place_order", "customer=ada", "product=2", "quantity=3").Want(0, `"order":1`)
	shop.Run("call", "search_products", "text=teapot").Want(0, `"stock":0`)
	shop.Run("call", "--yes", "cancel_order", "order=1").Want(0, `"refund":8700`)
	shop.Run("call", "search_products", "text=teapot").Want(0, `"stock":3`)
}
