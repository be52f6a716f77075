package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

func code(body string) string {
	arguments, _ := json.Marshal(map[string]string{"code": body})
	return string(arguments)
}

const codeTools = `
code: { mode: gateway }
upstreams: { up: { command: FAKE(good), tools: [echo, fail, hang, hung, meet] } }
tables: { users: { columns: { name: text }, rows: [{ name: ada }] } }
tools:
  add: { description: Add two numbers, input: { a: integer, b: integer }, expr: a + b }
  list: { expr: "[1, 2]" }
  users: { sql: SELECT name FROM users }
  guarded: { mock: accepted, confirm: true }
`

func TestScriptsCallEveryKindOfTool(t *testing.T) {
	testkit.BothGenerations(t, func(t *testing.T, version string) {
		t.Parallel()
		c := testkit.Tools(t, withFakes(codeTools)).ServeWith(testkit.ClientOptions{Version: version})
		for body, want := range map[string]string{
			`return 1`:      "1",
			`return "text"`: "text",
			`let x = 1`:     "undefined\n[nothing was returned: the code is already a function's body, so end it with return]",
			`return [await call_client_tool("add", {a: 1, b: 2}), await call_client_tool("list")]`:                               `[3,[1,2]]`,
			`return (await call_client_tool("users")).result`:                                                                    `[{"name":"ada"}]`,
			`const r = await call_client_tool("up.echo", {n: 9007199254740993n}); return [typeof r.n, r.n, 7654321]`:             `["bigint",9007199254740993,7654321]`,
			`try { await call_client_tool("up__fail") } catch (e) { return e.message.includes("no such order") }`:                "true",
			`return await Promise.race([call_client_tool("up__hang"), call_client_tool("up__echo", {n: 1})])`:                    `{"n":1}`,
			`return (await Promise.all(Array.from({length: 20}, () => call_client_tool("up__meet")))).length`:                    "20",
			`return [typeof fetch, typeof setTimeout, typeof require, typeof process, typeof std].every(t => t === "undefined")`: "true",
		} {
			c.Want("run_js_code", code(body), want)
		}
		c.WantError("run_js_code", code("\nawait call_client_tool('up__fail')"), "no such order")
		c.WantError("run_js_code", code("\n\nnull.x"), "line 3", "TypeError")
		c.WantError("run_js_code", code("return ("), "SyntaxError")
		c.WantError("run_js_code", code(`await call_client_tool("add", {a: "one", b: 2})`), "must be an integer")
		c.WantError("run_js_code", code(`await call_client_tool("guarded")`), "confirm")
		c.WantError("run_js_code", code(`for (;;) await call_client_tool("list")`), "1000")
		c.WantError("run_js_code", code(`await new Promise(() => {})`))
		c.WantError("run_js_code", code(`const a = []; for (;;) a.push(new Array(1e5).fill(1))`), "memory")
	})
}

func TestAConfirmationInsideAScriptRepeatsNoCall(t *testing.T) {
	testkit.BothGenerations(t, func(t *testing.T, version string) {
		t.Parallel()
		c := testkit.Tools(t, `
code: gateway
tools:
  next: { mock: { sequence: [first, second, third] } }
  guarded: { mock: accepted, confirm: true }`).ServeWith(testkit.ClientOptions{Version: version, ClientOptions: mcp.ClientOptions{
			ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				return &mcp.ElicitResult{Action: "accept"}, nil
			},
		}})
		c.Want("run_js_code", code(`const all = []; for (const name of ["next", "guarded", "next"]) all.push(await call_client_tool(name)); return all.join()`), "first,accepted,second")
	})
}

func TestRunawayScriptsEndWhileOtherCallsGoOn(t *testing.T) {
	t.Parallel()
	p := testkit.Tools(t, `
code: gateway
tools:
  briefly: { script: briefly.js, input: { code: string }, timeout: 1s }`)
	p.Write("briefly.js", `export default { handler: (args, ctx) => ctx.call("run_js_code", args) }`)
	c := p.Serve()
	var running sync.WaitGroup
	for _, body := range []string{
		`for (;;) { try { for (;;) {} } catch {} }`,
		`for (;;) await 0`,
		`for (;;) new Promise(() => { for (;;) {} })`,
		`const f = () => f() + 1; return f()`,
		`return /^(a+)+$/.test("a".repeat(50) + "b")`,
		`return Array.prototype.includes.call({ length: 2 ** 53 - 1 }, 1)`,
	} {
		running.Go(func() {
			if result, err := c.Try("briefly", code(body)); err != nil || !result.IsError {
				t.Errorf("%s: %v, %v", body, result, err)
			}
		})
	}
	c.Want("run_js_code", code("return 1"), "1")
	running.Wait()
	c.Want("run_js_code", code("return 2"), "2")
}

func blocks(t *testing.T, c *testkit.Client, body string) (texts []string, result *mcp.CallToolResult) {
	t.Helper()
	result, err := c.Try("run_js_code", code(body))
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range result.Content {
		texts = append(texts, block.(*mcp.TextContent).Text)
	}
	return texts, result
}

func TestPrintedLinesFollowTheValue(t *testing.T) {
	t.Parallel()
	c := testkit.Tools(t, "{}").Serve("--code")
	if texts, result := blocks(t, c, `print("a", 1); print("b"); return {z: 1, a: 2}`); !slices.Equal(texts, []string{`{"z":1,"a":2}`, "a 1\nb"}) || result.StructuredContent != nil {
		t.Errorf("got %q and %v", texts, result.StructuredContent)
	}
	if texts, result := blocks(t, c, `return {z: 1}`); len(texts) != 1 || result.StructuredContent == nil {
		t.Errorf("got %q and %v", texts, result.StructuredContent)
	}
	if texts, result := blocks(t, c, `print("so far"); throw new Error("stop")`); !result.IsError || len(texts) != 2 || texts[1] != "so far" {
		t.Errorf("got %q", texts)
	}
}

func TestNestedCallsAreLoggedUnderTheirParent(t *testing.T) {
	t.Parallel()
	p := testkit.Tools(t, withFakes(codeTools))
	p.Run("call", "run_js_code", `code=await call_client_tool("up__echo", {n: 1}); await call_client_tool("list")`).Want(0)
	ids, parents := map[string]string{}, map[string]string{}
	for line := range strings.Lines(p.Run("logs", "--json").Want(0).Stdout) {
		var entry struct {
			Tool       string
			ID, Parent json.RawMessage
		}
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			t.Fatal(err)
		}
		ids[entry.Tool], parents[entry.Tool] = string(entry.ID), string(entry.Parent)
	}
	if id := ids["run_js_code"]; len(ids) != 3 || id == "" || parents["up__echo"] != id || parents["list"] != id {
		t.Errorf("ids %v, parents %v", ids, parents)
	}
}

func TestSearchTools(t *testing.T) {
	t.Parallel()
	c := testkit.Tools(t, withFakes(codeTools)).Serve()
	c.Want("search_tools", `{"query":"adding numbers"}`, "/** Add two numbers */\n"+`function call_client_tool(name: "add", args: { a: number; b: number }): Promise<any>;`)
	for query, want := range map[string]string{
		"echo":   `name: "up__echo"`,
		"":       "add, list, users, guarded",
		"banana": "Nothing matches",
	} {
		if got := c.Call("search_tools", fmt.Sprintf(`{"query":%q}`, query)); !strings.Contains(got, want) {
			t.Errorf("%q: got %s", query, got)
		}
	}
}

func TestHideToolsShrinksTheListing(t *testing.T) {
	t.Parallel()
	serve := func(hide bool) (*testkit.Client, int) {
		c := testkit.Tools(t, withFakes(fmt.Sprintf(`{code: {mode: gateway, hide_tools: %t}, upstreams: {up: {command: FAKE(many), tools: ["*"]}}}`, hide))).Serve()
		listed, err := c.ListTools(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		encoded, _ := json.Marshal(listed.Tools)
		return c, len(encoded)
	}
	_, whole := serve(false)
	c, hidden := serve(true)
	if names := c.ToolNames(); !slices.Equal(names, []string{"run_js_code", "search_tools"}) || hidden*20 > whole {
		t.Errorf("%v take %d bytes of %d", names, hidden, whole)
	}
	if found := c.Call("search_tools", `{"query":"report 117"}`); !strings.HasPrefix(found, "/** The report_117 tool */") {
		t.Errorf("found %s", found)
	}
	c.Want("run_js_code", code(`return await call_client_tool("up__report_117")`), "117")
}

func TestAScriptThatOutrunsItsCallsIsTold(t *testing.T) {
	t.Parallel()
	c := testkit.Tools(t, "code: gateway\ntools: { load: { mock: text } }").Serve()
	c.WantError("run_js_code", code(`async function main() { (await call_client_tool("load")).a.b }; main()`), "TypeError", "returned before its calls had ended")
	for body, told := range map[string]bool{
		`async function main() { (await call_client_tool("load")).length }; main()`:                     true,
		`const all = []; [1].forEach(async () => all.push(await call_client_tool("load"))); return all`: true,
		`return call_client_tool("load")`:                    false,
		`return Promise.race([1, call_client_tool("load")])`: false,
	} {
		if got := c.Call("run_js_code", code(body)); strings.Contains(got, "returned before its calls had ended") != told {
			t.Errorf("%s: got %s", body, got)
		}
	}
}

func TestAScriptGetsContentThatIsNotText(t *testing.T) {
	t.Parallel()
	c := testkit.Tools(t, `
code: gateway
tools:
  download: { mock: { result: { content: [{ type: text, text: Downloaded }, { type: resource, resource: { uri: "x://a", text: the file } }] } } }
  shot: { mock: { result: { content: [{ type: image, mimeType: image/png, data: AAEC }] } } }
  lines: { mock: { result: { content: [{ type: text, text: a }, { type: text, text: b }] } } }`).Serve()
	c.Want("run_js_code", code(`return (await call_client_tool("download")).content[1].resource.text`), "the file")
	c.Want("run_js_code", code(`return [await call_client_tool("lines")]`), `["a\nb"]`)
	result, err := c.Try("run_js_code", code(`return call_client_tool("shot")`))
	if err != nil {
		t.Fatal(err)
	}
	if image, ok := result.Content[0].(*mcp.ImageContent); !ok || !slices.Equal(image.Data, []byte{0, 1, 2}) {
		t.Errorf("the image came back as %#v", result.Content[0])
	}
}

func TestAFailureAfterTheScriptHasReturnedFailsIt(t *testing.T) {
	t.Parallel()
	p := testkit.Tools(t, "code: gateway\ntools: { save: { mock: { error: the disk is full } } }")
	p.Run("call", "run_js_code", `code=[1].forEach(async () => { await call_client_tool("save") }); return "saved"`).
		Want(1, "nothing awaited or caught", "the disk is full")
	if out := p.Run("call", "run_js_code", `code=await call_client_tool("save").catch(() => {}); return "caught"`).Want(0); out.Stdout != "caught\n" {
		t.Errorf("a failure that was caught gave %q", out.Stdout)
	}
}

func TestAScriptGetsADeclaredToolsValue(t *testing.T) {
	c := testkit.Tools(t, "code: gateway\ntools: { echo: { input: { v: any }, expr: v } }").Serve()
	c.Want("run_js_code", `{"code":"return (await call_client_tool('echo', {v: 5})) + 1"}`, "6")
	c.Want("run_js_code", `{"code":"return Promise.all([false, null, 1.5, '5', 'true', 'null'].map(v => call_client_tool('echo', {v})))"}`, `[false,null,1.5,"5","true","null"]`)
}
