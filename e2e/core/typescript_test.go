//go:build integration

package core

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestTheTypeScriptClientsCallEveryToolOfTheExample(t *testing.T) {
	for _, client := range []string{"sdk", "client", "client without sessions"} {
		t.Run(client, func(t *testing.T) {
			p, stderr := starter(t), &testkit.Buffer{}
			calls, _ := json.Marshal(exampleArguments)
			node := exec.CommandContext(t.Context(), "node", filepath.Join(testkit.Root(), "e2e", "node", "example.mjs"),
				client, string(calls), testkit.Binary(t), "serve", "--stdio", "--config", p.Path("tools.yaml"))
			node.Env, node.Stderr = p.Env, stderr
			printed, err := node.Output()
			var results map[string]*mcp.CallToolResult
			if err != nil || json.Unmarshal(printed, &results) != nil {
				t.Fatalf("%v\n%s\n%s", err, printed, stderr)
			}
			checkExampleResults(t, results)
		})
	}
}
