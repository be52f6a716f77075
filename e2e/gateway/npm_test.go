//go:build integration

package gateway

import (
	"encoding/json"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

func npmServer(name string) string {
	return filepath.Join(testkit.Root(), "e2e", "node", "node_modules", "@modelcontextprotocol", name, "dist", "index.js")
}

func node(p *testkit.Project, args ...string) *exec.Cmd {
	command := exec.Command("node", args...)
	command.Dir, command.Env = p.Dir, p.Env
	return command
}

// wantSame compares the listing, and each call, through the gateway and directly.
func wantSame(t *testing.T, gateway, direct *testkit.Client, prefix string, calls [][2]string) {
	t.Helper()
	ours, err := gateway.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	listed := map[string]*mcp.Tool{}
	for _, tool := range ours.Tools {
		listed[tool.Name] = tool
	}
	for theirs, err := range direct.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		theirs.Name = prefix + theirs.Name
		for _, schema := range []any{theirs.InputSchema, theirs.OutputSchema} {
			if schema, ok := schema.(map[string]any); ok {
				delete(schema, "$schema")
			}
		}
		if diff := cmp.Diff(theirs, listed[theirs.Name]); diff != "" {
			t.Errorf("%s is listed differently:\n%s", theirs.Name, diff)
		}
	}
	for _, call := range calls {
		want, directErr := direct.Try(call[0], call[1])
		got, err := gateway.Try(prefix+call[0], call[1])
		wantJSON, _ := json.Marshal(want)
		gotJSON, _ := json.Marshal(got)
		if err != nil || directErr != nil || string(gotJSON) != string(wantJSON) || strings.Contains(string(wantJSON), "-32602") {
			t.Errorf("%s\n gateway %.500s %v\n  direct %.500s %v", call, gotJSON, err, wantJSON, directErr)
		}
	}
}

var everythingCalls = [][2]string{
	{"echo", `{"message":"héllo <&> \u2028 😀"}`},
	{"get-sum", `{"a":7654321,"b":0.5}`},
	{"get-tiny-image", `{}`},
	{"get-annotated-message", `{"messageType":"error","includeImage":true}`},
	{"get-resource-links", `{}`},
	{"get-structured-content", `{"location":"Chicago"}`},
	{"trigger-long-running-operation", `{"duration":0.1,"steps":2}`},
}

var noCapabilities = testkit.ClientOptions{ClientOptions: mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}}}

func TestTheReferenceServersGiveTheSameResults(t *testing.T) {
	t.Parallel()
	everything, filesystem := npmServer("server-everything"), npmServer("server-filesystem")
	p := testkit.Tools(t, fmt.Sprintf(`
code: gateway
upstreams:
  all: { command: [node, %q], tools: ["*"], connect_timeout: 1m }
  fs: { command: [node, %q, data], tools: ["*"], connect_timeout: 1m }`, everything, filesystem))
	p.Write("data/a.txt", "40")
	p.Write("data/b.txt", "2")
	p.Write("data/sub/big.txt", strings.Repeat("a line with \"quotes\", é and a tab\t\n", 30_000))
	p.Write("data/sub/dot.png", "\x89PNG\x00\xff")
	gateway := p.Serve()
	wantSame(t, gateway, testkit.Launch(t, node(p, everything), noCapabilities), "all__", everythingCalls)
	path := func(name string) string { return fmt.Sprintf(`{"path":%q}`, p.Path(name)) }
	wantSame(t, gateway, testkit.Launch(t, node(p, filesystem, "data"), noCapabilities), "fs__", [][2]string{
		{"list_allowed_directories", `{}`}, {"directory_tree", path("data")}, {"read_text_file", path("data/sub/big.txt")},
		{"read_media_file", path("data/sub/dot.png")}, {"read_text_file", path("data/missing")}, {"read_text_file", path("tools.yaml")},
	})

	gateway.Want("run_js_code", code(fmt.Sprintf(`
		const dir = %q;
		const [a, b] = await Promise.all(["a.txt", "b.txt"].map(name => call_client_tool("fs.read_text_file", {path: dir + "/" + name})));
		const sum = await call_client_tool("all.get-sum", {a: Number(a.content), b: Number(b.content)});
		await call_client_tool("fs__write_file", {path: dir + "/sum.txt", content: sum});
		return "written"`, p.Path("data"))), "written")
	if sum := p.Read("data/sum.txt"); !strings.Contains(sum, "42") {
		t.Errorf("the script wrote %q", sum)
	}
	if found := gateway.Call("search_tools", `{"query":"rename a file"}`); !strings.Contains(strings.SplitN(found, ";", 2)[0], `"fs__move_file"`) {
		t.Errorf("found %s", found)
	}
}

func TestTheReferenceServerOverHTTPAndAcrossARestart(t *testing.T) {
	for transport, path := range map[string]string{"streamableHttp": "/mcp", "sse": "/sse"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			address := testkit.FreeAddress(t)
			_, port, _ := net.SplitHostPort(address)
			p := fronting(t, fmt.Sprintf(`url: "http://%s%s"`, address, path))
			serve := func() (stop func()) {
				server := node(p, npmServer("server-everything"), transport)
				server.Env = append(server.Environ(), "PORT="+port)
				if err := server.Start(); err != nil {
					t.Fatal(err)
				}
				stop = func() { _, _ = server.Process.Kill(), server.Wait() }
				t.Cleanup(stop)
				testkit.Eventually(t, "the server to listen", func() bool {
					connection, err := net.Dial("tcp", address)
					return err == nil && connection.Close() == nil
				})
				return stop
			}
			stop := serve()
			gateway := p.Serve()
			wantSame(t, gateway, testkit.Launch(t, node(p, npmServer("server-everything")), noCapabilities), "up__", everythingCalls)
			stop()
			serve()
			gateway.Want("up__echo", `{"message":"again"}`, "Echo: again")
		})
	}
}
