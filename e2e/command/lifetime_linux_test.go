package command

import (
	"context"
	"encoding/json"
	"slices"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestTreesEnd(t *testing.T) {
	for name, end := range map[string]func(*testkit.Client, context.CancelFunc){
		"cancellation":    func(_ *testkit.Client, cancel context.CancelFunc) { cancel() },
		"shutdown":        func(c *testkit.Client, _ context.CancelFunc) { _ = c.Process.Process.Signal(syscall.SIGTERM) },
		"a killed server": func(c *testkit.Client, _ context.CancelFunc) { _ = c.Process.Process.Kill() },
	} {
		t.Run(name, func(t *testing.T) {
			p := testkit.New(t, testkit.Files{"work/f": "", "tools.yaml": `
limits: { processes: 1 }
tools:
  wait: { command: { argv: [sh, -c, "(setsid sleep 61 &); env -i sleep 60 & wait"], cwd: work }, timeout: 5m }
  quick: { command: [echo] }`})
			c := p.Serve()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go func() { _, _ = c.CallTool(ctx, &mcp.CallToolParams{Name: "wait", Arguments: json.RawMessage("{}")}) }()
			testkit.Eventually(t, "the command", func() bool { return slices.Contains(testkit.WorkingIn(p.Path("work")), "sleep 61 ") })
			c.WantError("quick", "", "limit of 1 commands at once")
			end(c, cancel)
			testkit.Eventually(t, "its processes to end", func() bool { return testkit.WorkingIn(p.Path("work")) == nil })
		})
	}
}

func TestNoSandboxIsARefusal(t *testing.T) {
	p := testkit.Tools(t, `
run_command:
tools:
  add: { expr: 1 + 1 }
  inside: { command: [echo, hi] }
  free: { command: { argv: [echo, hi], sandbox: false } }`)
	p.Env = append(p.Env, "MCPTOOL_SANDBOX=bubblewrap", "PATH="+p.Home)
	symlink(t, "/bin/echo", p.Home+"/echo")
	c := p.Serve()
	c.Want("add", "", "2")
	c.Want("free", "", "hi\n")
	c.WantError("run_command", `{"command":"echo"}`, "bubblewrap is not installed", "--no-sandbox", "every file")
	c.WantError("inside", "", "sandbox: false")
	p.Run("list").Want(0, "--no-sandbox", "(refused: no sandbox)")
}
