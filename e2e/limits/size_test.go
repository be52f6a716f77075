package limits

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

const echoTools = "tools:\n  echo: { input_schema: { type: object }, expr: $args.v }\n"

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func code(format string, args ...any) string {
	encoded, _ := json.Marshal(map[string]string{"code": fmt.Sprintf(format, args...)})
	return string(encoded)
}

func TestTheFile(t *testing.T) {
	t.Parallel()
	sized := func(size int) string { return echoTools + "#" + strings.Repeat("x", size-len(echoTools)-1) }
	testkit.Tools(t, sized(16<<20)).Run("call", "echo", "v=fine").Want(0, "fine")
	testkit.Tools(t, sized(16<<20+1)).Run("serve").Want(2, "larger than 16 MiB")
	for _, format := range []string{"x-deep: %s", `{"x-deep": %s}`} {
		testkit.Tools(t, fmt.Sprintf(format, nested(99))).Run("lint").Want(0)
		testkit.Tools(t, fmt.Sprintf(format, nested(101))).Run("lint").Want(1, "nested more than 100 deep")
	}
}

func TestARequestOverHTTP(t *testing.T) {
	t.Parallel()
	p := testkit.Tools(t, echoTools)
	s := p.ServeHTTP()
	call := func(value string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":{"v":` + value + `}}}`
	}
	padded := func(body string, size int) string { return body + strings.Repeat(" ", size-len(body)) }
	bodies := map[string]func(string) string{"POST /mcp": call, "POST /api/echo": func(value string) string { return `{"v":` + value + "}" }}
	for request, body := range bodies {
		s.Do(request, padded(body(`"fine"`), 8<<20)).Want(200, "fine")
		// Waiting to be asked for the body keeps the refusal from racing with the upload.
		s.Do(request, padded(body(`"fine"`), 8<<20+1), "Expect: 100-continue").Want(413, "limits.request")
		s.Do(request, body(nested(197))).Want(200, nested(197))
		s.Do(request, body(nested(20_000))).Want(400, "nested more than 200 deep")
	}

	stream := s.Open("GET /sse", "")
	defer stream.Body.Close()
	var endpoint string
	if _, err := fmt.Fscanf(stream.Body, "event: endpoint\ndata: %s\n", &endpoint); err != nil {
		t.Fatal(err)
	}
	s.Do("POST "+endpoint, call(nested(20_000))).Want(400, "nested more than 200 deep")
	s.Connect("", testkit.ClientOptions{Version: testkit.OverSSE}).Want("echo", `{"v":`+nested(197)+"}", nested(197))

	p.Write("tools.yaml", echoTools+"limits: { request: 9MiB }")
	s.Do("POST /admin/reload", "").Want(200)
	for request, body := range bodies {
		s.Do(request, padded(body(`"fine"`), 9<<20)).Want(200, "fine")
	}
}

func TestWhatOneCallMayUse(t *testing.T) {
	t.Parallel()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.Path[1:])
		_, _ = io.WriteString(w, strings.Repeat("x", size))
	}))
	defer api.Close()
	yaml := fmt.Sprintf(`code: gateway
tables: { users: { columns: { name: text } } }
%s  stdout: { input: { n: integer }, command: [%q, call, --no-call-log, --config, letters.yaml, letters, "n={{ n }}"] }
  stderr: { input: { n: integer }, command: [%[2]q, call, --no-call-log, --config, letters.yaml, complain, "n={{ n }}"] }
  get: { http: { request: "GET %s/{n}", path: { n: integer }, select: len($result) } }
  rows: { input: { n: integer }, sql: "WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c LIMIT :n) SELECT i FROM c" }
  blobs: { input: { n: integer }, sql: "SELECT length(max(%sx'')) AS n" }
  dive: { input: { n: integer }, script: dive.js }
`, echoTools, testkit.Binary(t), api.URL, strings.Repeat("zeroblob(:n) || '', ", 20))
	serve := func(more string) *testkit.Client {
		return testkit.New(t, testkit.Files{
			"tools.yaml": yaml + more,
			"dive.js":    `export default ({ n }, ctx) => n > 1 ? ctx.call("dive", { n: n - 1 }) : "bottom";`,
			"letters.yaml": `tools:
  letters: { input: { n: integer }, expr: 'repeat("xx", int(n / 2) - 1) + "!"' }
  complain: { input: { n: integer }, mock: { error: '{{ repeat("xx", int(n / 2)) }}!' } }`,
		}).Serve()
	}
	usual, raised := serve(""), serve("limits: { output: 2MiB, response: 17MiB, rows: 1001, script_memory: 128MiB, script_calls: 1001 }")

	const (
		hold   = `const all = []; while (all.length < %d) all.push(new Uint8Array(1e6)); return "held"`
		calls  = `await Promise.all(Array.from({length: %d}, () => call_client_tool("echo", {v: 1}))); return "called"`
		prints = `print("x".repeat(%d) + "!"); return 1`
	)
	n := func(n int) string { return fmt.Sprintf(`{"n":%d}`, n) }
	for _, c := range []struct {
		tool, fits, whole, past, says string
		raised                        string // what the call past the limit gives once that is raised, if it can be
	}{
		{"stdout", n(1 << 20), "x!", n(1<<20 + 2), "limits.output", "x!"},
		{"stderr", n(1<<20 - 100), "x!", n(1<<20 + 100), "limits.output", "x!"},
		{"get", n(16 << 20), `"result":16777216`, n(16<<20 + 1), "limits.response", `"result":16777217`},
		{"rows", n(1000), `{"i":1000}]`, n(1001), `"truncated":true`, `{"i":1001}]`},
		{"blobs", n(1e6), `"result":[{"n":0}]`, n(5e6), "64 MiB", ""},
		{"run_js_code", code(hold, 58), "held", code(hold, 68), "limits.script_memory", "held"},
		{"run_js_code", code(calls, 1000), "called", code(calls, 1001), "limits.script_calls", "called"},
		{"run_js_code", code(calls, 1), "called", code(`for (;;) call_client_tool("echo", {v: 1})`), "limits.script_calls", ""},
		{"run_js_code", code(prints, 64<<10-2), "x!", code(prints, 64<<10), "printed more than 64 KiB", ""},
		{"dive", n(8), "bottom", n(9), "nested more than 8 deep", ""},
	} {
		want := func(client *testkit.Client, arguments, part string) {
			result, err := client.Try(c.tool, arguments)
			if err != nil {
				t.Fatalf("%s %s: %v", c.tool, arguments, err)
			}
			if text := testkit.Text(result); !strings.Contains(text, part) || part != c.says && strings.Contains(text, c.says) {
				t.Errorf("%s %s: want %q, got %.300s", c.tool, arguments, part, text)
			}
		}
		want(usual, c.past, c.says)
		want(usual, c.fits, c.whole)
		if c.raised != "" {
			want(raised, c.past, c.raised)
		}
	}
}
