package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

// args spells keys and values, in turn, as a JSON object.
func args(pairs ...any) string {
	object := map[string]any{}
	for pair := range slices.Chunk(pairs, 2) {
		object[pair[0].(string)] = pair[1]
	}
	encoded, _ := json.Marshal(object)
	return string(encoded)
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("no %q in\n%s", part, text)
		}
	}
}

func field(t *testing.T, answer, key string) string {
	t.Helper()
	var object map[string]any
	if err := json.Unmarshal([]byte(answer), &object); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(object[key])
}

const adults = `import { defineTool } from "mcptool";
export default defineTool({
  description: "Adults",
  inputSchema: { type: "object", properties: { age: { type: "integer" } }, required: ["age"] },
  handler: (args: { age: number }, ctx) => ctx.db.query("SELECT username FROM users WHERE age >= ?", [args.age]),
});
`

func TestAnAgentBuildsAServerFromNothing(t *testing.T) {
	testkit.BothGenerations(t, func(t *testing.T, version string) {
		p, options := testkit.New(t, nil), testkit.ClientOptions{Version: version}
		server := p.ServeHTTP("--control")
		c := server.Connect("_control", options)
		if names := c.ToolNames(); len(names) != 13 {
			t.Fatalf("tools: %v", names)
		}
		c.Call("write_table", `{"name": "users", "columns": {"username": "text", "age": "integer"}}`)
		c.Call("seed_table", `{"name": "users", "rows": [{"username": "gone"}]}`)
		c.Want("seed_table", `{"name": "users", "mode": "replace", "rows": [{"username": "ada", "age": 36}, {"username": "tim", "age": 9}]}`, `{"inserted":2,"total":2}`)
		c.Call("write_tool", args("name", "adults", "source", adults))
		c.Want("run_tool", `{"name": "adults", "arguments": {"age": 1}}`, `[{"username":"ada"},{"username":"tim"}]`)
		url := field(t, c.Call("write_group", `{"slug": "people", "tools": ["adults"]}`), "url")
		group, found := strings.CutPrefix(url, server.URL+"/mcp/")
		if !found {
			t.Fatalf("url %s", url)
		}
		server.Connect(group, options).Want("adults", `{"age": 18}`, `[{"username":"ada"}]`)
		wantIn(t, c.Call("get_call_log", `{"group": "people"}`), `"tool":"adults"`, `"age":18`, "ada")
		wantIn(t, c.Call("describe_workspace", ""), `"rows":2`, `"groups":["default","people"]`, url)
		wantIn(t, c.Call("query_sql", `{"sql": "SELECT max(age) AS most FROM users"}`), `[{"most":36}]`)
		if got, want := p.Read("tools.yaml"), "tables:\n  users:\n    columns:\n      username: text\n      age: integer\n\n"+
			"tools:\n  adults:\n    script: tools/adults.ts\n    confined: true\n    groups: [default, people]\n\ngroups:\n  people: {}\n"; got != want {
			t.Errorf("the file is\n%s", got)
		}
		for uri, want := range map[string]string{"mcptool://sdk": "defineTool", "mcptool://schema": "rate_limit", "mcptool://tools/adults": "ctx.db.query", "mcptool://groups/people": `"name":"adults"`} {
			read, err := c.ReadResource(context.Background(), &mcp.ReadResourceParams{URI: uri})
			if err != nil {
				t.Fatal(err)
			}
			wantIn(t, read.Contents[0].Text, want)
		}
		for _, uri := range []string{"mcptool://tools/absent", "mcptool://groups/absent"} {
			_, err := c.ReadResource(context.Background(), &mcp.ReadResourceParams{URI: uri})
			if refusal, ok := errors.AsType[*jsonrpc.Error](err); !ok || refusal.Code != jsonrpc.CodeInvalidParams {
				t.Errorf("%s: got %#v", uri, err)
			}
		}

		c.Call("write_tool", args("name", "gated", "yaml", "when: $state.open == true\nsql: SELECT count(*) AS n FROM users"))
		c.WantError("run_tool", `{"name": "gated"}`, "$state.open")
		c.Want("set_state", `{"values": {"open": true}}`, `{"state":{"open":true}}`)
		wantIn(t, c.Call("run_tool", `{"name": "gated"}`), `[{"n":2}]`)
		c.WantError("drop_table", `{"name": "users"}`, "tools that use it")
		c.Call("delete_tool", `{"name": "gated"}`)

		// A tool keeps its groups when it is rewritten, and losing its last group does not expose it.
		c.Call("write_group", `{"slug": "default", "tools": []}`)
		c.Call("write_tool", args("name", "adults", "yaml", "description: New", "source", adults))
		c.Call("delete_group", `{"slug": "people"}`)
		server.Connect("", options).WantUnknown("adults")
		c.Call("delete_tool", `{"name": "adults"}`)
		if _, err := os.Stat(p.Path("tools/adults.ts")); err == nil {
			t.Error("the script was left behind")
		}
		c.Call("drop_table", `{"name": "users"}`)
		if got := p.Read("tools.yaml"); got != "tables: {}\n" {
			t.Errorf("with everything deleted, the file is\n%s", got)
		}
		c.Call("write_table", `{"name": "users", "columns": {"username": "text"}}`)
		wantIn(t, c.Call("query_sql", `{"sql": "SELECT * FROM users"}`), `"count":0`)
	})
}

func TestARejectedEditChangesNothing(t *testing.T) {
	const file = "# mine\ntools:\n  old: { script: tools/old.ts }\ntables:\n  t: { columns: { n: integer }, rows: [{ n: 1 }] }\n"
	const script = "export default { handler: () => 'old' }\n"
	p := testkit.New(t, testkit.Files{"tools.yaml": file, "tools/old.ts": script})
	c := p.Serve("--group", "_control")
	for _, edit := range [][3]string{
		{"write_tool", args("name", "old", "source", "export default {\n  handler( }"), "tools/old.ts:2:"},
		{"write_tool", args("name", "fresh", "source", "throw new Error('at load')\nexport default { handler() {} }"), "at load"},
		{"write_tool", args("name", "old", "yaml", "input: { a: number }\nexpr: b"), `"loadError":"yaml:2:`},
		{"write_tool", args("name", "old", "yaml", "expr: \"1"), "loadError"},
		{"write_tool", args("name", "old", "yaml", "# new\n---\nexpr: 1"), "yaml:2:1: --- cannot stand"},
		{"write_tool", args("name", "old", "yaml", "```yaml\nexpr: 1\n```"), "yaml:1:1: ``` cannot stand"},
		{"write_tool", args("name", "old", "yaml", "script: tools/absent.ts"), "loadError"},
		{"write_tool", args("name", "old", "yaml", "expr: 1", "source", script), "two kinds"},
		{"write_tool", args("name", "old", "yaml", "old:\n  expr: 1"), "only what stands under"},
		{"write_tool", args("name", "old", "yaml", "just words"), "keys such as"},
		{"write_tool", args("name", "old", "yaml", "expr: 1", "version", "0123"), "changed on disk"},
		{"write_tool", args("name", "old"), "give yaml"},
		{"delete_tool", args("name", "odl"), `did you mean "old"`},
		{"write_group", `{"slug": "g", "tools": ["old", "absent"]}`, "absent"},
		{"write_group", `{"slug": "a b", "tools": ["old"]}`, "cannot name a group"},
		{"delete_group", `{"slug": "default"}`, "cannot be deleted"},
		{"write_table", `{"name": "t", "columns": {"m": "text", "n": "text"}}`, "keeps that type"},
		{"write_table", `{"name": "_t", "columns": {"n": "text"}}`, "_"},
		{"write_table", `{"name": "u", "columns": {"n": "txet"}}`, "text"},
		{"seed_table", `{"name": "t", "mode": "replace", "rows": [{"n": 2}, {"n": "many"}]}`, "many"},
		{"query_sql", `{"sql": "DELETE FROM t"}`, ""},
	} {
		c.WantError(edit[0], edit[1], edit[2])
		if entries, _ := os.ReadDir(p.Path("tools")); p.Read("tools.yaml") != file || p.Read("tools/old.ts") != script || len(entries) != 1 {
			t.Fatalf("%s %s changed a file", edit[0], edit[1])
		}
	}
	c.Want("run_tool", `{"name": "old"}`, "old")
	wantIn(t, c.Call("query_sql", `{"sql": "SELECT n FROM t"}`), `[{"n":1}]`)
	c.Call("write_tool", args("name", "old", "yaml", "expr: 1", "version", field(t, c.Call("read_tool", `{"name": "old"}`), "version")))
}

func TestServersThatEditOneFileLoseNothing(t *testing.T) {
	p := testkit.Tools(t, "# mine\r\ntools: {}\r\n")
	var writers sync.WaitGroup
	for server := range 3 {
		c := p.Serve("--group", "_control")
		for i := range 8 {
			writers.Go(func() {
				if result, err := c.Try("write_tool", args("name", fmt.Sprintf("t%d_%d", server, i), "yaml", "expr: 1")); err != nil {
					t.Error(err)
				} else if result.IsError {
					t.Error(testkit.Text(result))
				}
			})
		}
	}
	writers.Wait()
	if file := p.Read("tools.yaml"); strings.Count(file, "    expr: 1\r\n") != 24 || !strings.HasPrefix(file, "# mine\r\n") {
		t.Errorf("the file is\n%s", file)
	}
}

func TestStdioStartsWithNoFile(t *testing.T) {
	p := testkit.New(t, nil)
	c := testkit.Launch(t, p.Command("serve", "--group", "_control"), testkit.ClientOptions{})
	c.Call("write_tool", args("name", "one", "yaml", "expr: 1"))
	wantIn(t, c.Call("write_group", `{"slug": "g", "tools": ["one", "get_server_metadata"]}`), `"url":"/mcp/g"`, "--group g")
	p.Serve("--group", "g").Want("one", "", "1")
}

func TestAToolCanChangeItsKindAndBack(t *testing.T) {
	const source = "export default { description: 'd', handler: () => 'scripted' }"
	p := testkit.Tools(t, "tools: {}\n")
	c := p.Serve("--group", "_control")
	for _, step := range [][3]string{{"source", source, "scripted"}, {"yaml", "mock: canned", "canned"}, {"source", source, "scripted"}} {
		c.Call("write_tool", args("name", "x", step[0], step[1]))
		c.Want("run_tool", args("name", "x"), step[2])
	}
}

func TestDisablingABrokenScriptIsNoLoadError(t *testing.T) {
	p := testkit.New(t, testkit.Files{"tools.yaml": "tools:\n  x: { script: tools/x.ts }\n", "tools/x.ts": "// half done\n"})
	c := p.Serve("--group", "_control")
	answer := c.Call("write_tool", args("name", "x", "yaml", "script: tools/x.ts\nenabled: false"))
	wantIn(t, answer, `"saved":true`, "tools/x.ts: warning")
	if strings.Contains(answer, "loadError") {
		t.Errorf("a tool that was saved has a loadError: %s", answer)
	}
}
