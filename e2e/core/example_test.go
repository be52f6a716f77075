package core

import (
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

var exampleArguments = map[string]map[string]any{"add": {"a": 2, "b": 3}, "weather": {"city": "Oslo"}, "add_note": {"text": "milk"}}

func starter(t *testing.T) *testkit.Project {
	p := testkit.New(t, nil)
	p.Run("init").Want(0)
	return p
}

func checkExampleResults(t *testing.T, results map[string]*mcp.CallToolResult) {
	t.Helper()
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	wants := map[string]string{
		"add": "5", "weather": `{"city":"Oslo","degrees":21}`, "whoami": filepath.Base(me.Username),
		"add_note": `"coverage"`, "notes": `"text":"milk"`, "get_server_metadata": `"serverVersion"`,
	}
	if len(results) != len(wants) {
		t.Errorf("%d tools were listed, want %d", len(results), len(wants))
	}
	for name, want := range wants {
		if result := results[name]; result == nil || result.IsError || !strings.Contains(strings.ToLower(testkit.Text(result)), strings.ToLower(want)) {
			t.Errorf("%s gave %+v, want %s", name, result, want)
		}
	}
}

func TestTheGoClientCallsEveryToolOfTheExample(t *testing.T) {
	testkit.BothGenerations(t, func(t *testing.T, version string) {
		p := starter(t)
		command := p.Command("serve", "--stdio", "--config", p.Path("tools.yaml"))
		command.Dir = "/"
		c := testkit.Launch(t, command, testkit.ClientOptions{Version: version})
		results := map[string]*mcp.CallToolResult{}
		for _, name := range c.ToolNames() {
			var err error
			if results[name], err = c.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: exampleArguments[name]}); err != nil {
				t.Fatal(err)
			}
		}
		checkExampleResults(t, results)
	})
}
