package tables

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

const ledger = `
tables:
  marks: { columns: { name: { type: text, unique: true } } }
tools:
  mark: { input: { name: string }, sql: { query: "INSERT INTO marks (name) VALUES (:name)", write: true } }
  marks: { sql: "SELECT ifnull(group_concat(name, ' ' ORDER BY name), '') AS all_marks FROM marks", cache: 1h }
  clear: { sql: { query: DELETE FROM marks, write: true } }
  inner: { input: { name: string, fail: { type: boolean, default: false } }, script: inner.js }
`

const innerScript = `export default ({ name, fail }, { db }) => db.transaction(() => {
  db.insert("marks", { name });
  if (fail) throw new Error("inner failed");
});`

func handler(body string) string {
	return `export default async (_, ctx) => {
  const { db, call, sleep } = ctx, mark = (name) => db.insert("marks", { name }), ignore = () => {};
  ` + body + `
};`
}

func wantMarks(c *testkit.Client, marks string) {
	c.T.Helper()
	wantResult(c, "marks", "", `[{"all_marks":"`+marks+`"}]`)
}

func TestTransactions(t *testing.T) {
	cases := []struct{ script, result, failure, marks string }{
		{script: `return db.transaction(() => { mark("a"); mark("b"); return db.query("SELECT 1 FROM marks WHERE name LIKE '_'").length })`, result: "2", marks: "a b"},
		{script: `mark("a"); db.transaction(() => { mark("b"); throw new Error("no") })`, failure: "no", marks: "a"},
		{script: `db.transaction(() => { mark("a"); mark("a") })`, failure: "marks.name is unique"},
		{script: `db.transaction(() => { mark("a"); try { mark("a") } catch {} mark("b") }); return 1`, result: "1", marks: "a b"},
		{script: `db.transaction(() => { mark("a"); try { db.transaction(() => { mark("b"); throw 1 }) } catch {} db.transaction(() => mark("c")) }); return 1`, result: "1", marks: "a c"},
		{script: `db.transaction(() => { db.transaction(() => mark("a")); throw new Error("no") })`, failure: "no"},

		// The tools that it calls are part of it.
		{script: `return db.transaction(async () => {
		    mark("a"); await sleep(1);
		    await Promise.all([call("mark", { name: "b" }), call("inner", { name: "c" }), call("inner", { name: "x", fail: true }).catch(ignore)]);
		    await db.transaction(async () => { await sleep(1); mark("d") });
		    return (await call("marks")).result[0].all_marks;
		  })`, result: "a b c d", marks: "a b c d"},
		{script: `await db.transaction(async () => { await call("mark", { name: "a" }); await call("inner", { name: "b" }); await call("marks"); throw new Error("no") })`, failure: "no"},
		{script: `await Promise.all(["a", "b"].map(async (name) => { await call("marks"); db.transaction(() => mark(name)) })); return 1`, result: "1", marks: "a b"},

		// What would wait for ever, or outlive the transaction, is refused.
		{script: `db.transaction(() => { mark("a"); call("mark", { name: "b" }) })`, failure: "a call in it had not ended"},
		{script: `db.transaction(() => { mark("a"); db.transaction(async () => { await sleep(1); mark("b") }).catch(ignore) })`, failure: "one inside it had not ended"},
		{script: `await db.transaction(async () => { sleep(20).then(() => mark("late")); throw 1 }).catch(ignore)`, failure: "the transaction has ended"},
		{script: `const early = call("mark", { name: "a" }); try { await db.transaction(async () => { mark("b"); await early; mark("c") }) } finally { await early }`, failure: "await that call first", marks: "a"},
		{script: `db.transaction(async () => { mark("a"); await sleep(50) }); mark("b")`, failure: "a transaction is still open"},
		{script: `await db.transaction(async () => { mark("a"); await ctx.ask({ r: { method: "roots/list" } }) })`, failure: "cannot wait for the client"},
		{script: `await db.transaction(() => { mark("a"); return new Promise(ignore) })`, failure: "nothing can settle"},
		{script: `db.transaction(() => { mark("a"); const all = []; for (;;) all.push("x".repeat(1e6) + all.length, new Array(1e6).fill(0)) })`, failure: "out of memory"},
	}
	files := testkit.Files{"tools.yaml": ledger, "inner.js": innerScript}
	for i, c := range cases {
		files["tools.yaml"] += fmt.Sprintf("  t%d: { script: t%[1]d.js }\n", i)
		files[fmt.Sprintf("t%d.js", i)] = handler(c.script)
	}
	client := testkit.New(t, files).Serve()
	for i, c := range cases {
		t.Log(c.script)
		name := fmt.Sprint("t", i)
		if c.failure != "" {
			client.WantError(name, "", c.failure)
		} else {
			client.Want(name, "", c.result)
		}
		wantMarks(client, c.marks)
		client.Call("clear", "")
	}
}

func TestATimeoutOrACancellationRollsBack(t *testing.T) {
	const begin = `mark("a"); console.log("it has begun");`
	p := testkit.New(t, testkit.Files{
		"tools.yaml": ledger + "  spin: { script: spin.js, timeout: 1s }\n  wait: { script: wait.js }\n",
		"inner.js":   innerScript,
		"spin.js":    handler(`db.transaction(() => { ` + begin + ` for (;;); })`),
		"wait.js":    handler(`await db.transaction(async () => { ` + begin + ` console.log("it waits"); await sleep(1e6) })`),
	})
	c := p.Serve()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go c.CallTool(ctx, &mcp.CallToolParams{Name: "wait"}) //nolint:errcheck // It is cancelled.
	testkit.Eventually(t, "the transaction is open", func() bool { return strings.Contains(c.Stderr.String(), "it waits") })
	wantMarks(c, "")
	cancel()
	c.Call("mark", `{"name": "b"}`)
	c.WantError("spin", "", "timed out")
	c.Call("mark", `{"name": "c"}`)
	wantMarks(c, "b c")
}
