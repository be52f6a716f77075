//go:build unix

package command

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

const unconfined = `run_command: { allow: ["*"], sandbox: false`

func TestAJobGivesWhatIsNewAndThenItsStatus(t *testing.T) {
	p := testkit.Tools(t, unconfined+", timeout: 1ms }")
	c := p.Serve()
	job := c.StartJob(`printf 'one \342\202'; until [ -e go ]; do sleep 0.01; done; printf '\254 two'; exit 3`)
	if got := c.AwaitOutput(job, "one"); got != "one " {
		t.Errorf("the first read: %q", got)
	}
	if got := c.Ran("command_output", job); !got.Running || got.ExitCode != nil || got.Stdout != "" {
		t.Errorf("with nothing new: %+v", got)
	}
	p.Write("tools.yaml", unconfined+" }\ntools: { added: { expr: 1 } }")
	testkit.Eventually(t, "the reload", func() bool { return slices.Contains(c.ToolNames(), "added") })
	p.Write("go", "")
	if got := c.AwaitOutput(job, "two"); got != "€ two" {
		t.Errorf("the second read: %q", got)
	}
	if got := c.Ran("command_output", `{"waitMs":60000,`+job[1:]); got.Running || got.ExitCode == nil || *got.ExitCode != 3 {
		t.Errorf("at its end: %+v", got)
	}
	timed := c.RunCommand(`{"command":"sleep","args":["60"],"background":true,"timeoutMs":50}`)
	if got := c.Ran("command_output", `{"waitMs":60000,"job":"`+timed.Job+`"}`); !got.TimedOut {
		t.Errorf("with a timeout of its own: %+v", got)
	}
}

func TestJobsAreBounded(t *testing.T) {
	c := testkit.Tools(t, "limits: { output: 1KiB }\n"+unconfined+" }").Serve()
	flood := c.StartJob("seq 1 200000; touch done; sleep 60")
	testkit.Eventually(t, "the flood", func() bool { return c.Shell("test -e done").Succeeded() })
	if got := c.Ran("stop_command", flood); got.Running || got.Signal != "SIGKILL" || !got.Truncated || len(got.Stdout) > 1100 ||
		!strings.HasPrefix(got.Stdout, "1\n2\n") || !strings.HasSuffix(got.Stdout, "\n200000\n") {
		t.Errorf("%+v", got)
	}
	var last string
	for range 16 {
		last = c.StartJob("sleep 60")
	}
	c.WantError("run_command", `{"command":"true","background":true}`, "16 jobs", "stop_command", "sleep 60")
	c.Call("stop_command", last)
	for range 17 {
		c.Call("stop_command", c.StartJob("true"))
	}
	c.WantError("command_output", flood, "you have no job")
}

func TestJobsBelongToTheirCallerAndEndWithItsToken(t *testing.T) {
	p := testkit.Tools(t, unconfined+", groups: [dev] }\ntools: { other: { expr: 1 } }")
	token := func(name string) string {
		return strings.TrimSpace(p.Run("token", "create", name, "--group", "dev", "--group", "default").Want(0).Stdout)
	}
	adas, bobs := token("ada"), token("bob")
	s := p.ServeHTTP()
	ada, bob := s.As(adas).Connect("dev", testkit.ClientOptions{}), s.As(bobs).Connect("dev", testkit.ClientOptions{})
	if names := s.As(adas).Connect("", testkit.ClientOptions{}).ToolNames(); slices.Contains(names, "command_output") || slices.Contains(names, "stop_command") {
		t.Errorf("listed without run_command: %v", names)
	}
	start := func(c *testkit.Client) (job string, alive func() bool) {
		job = c.StartJob("echo $$; exec sleep 60")
		var pid int
		if _, err := fmt.Sscan(c.AwaitOutput(job, "\n"), &pid); err != nil {
			t.Fatal(err)
		}
		return job, func() bool { return syscall.Kill(pid, 0) == nil }
	}
	job, adasAlive := start(ada)
	_, bobsAlive := start(bob)
	bob.WantError("command_output", job, "you have no job")
	bob.WantError("stop_command", job, "you have no job")
	p.Run("token", "revoke", "ada").Want(0)
	testkit.Eventually(t, "the end of a revoked token's job", func() bool { return !adasAlive() })
	if !bobsAlive() {
		t.Error("another caller's job ended too")
	}
	s.Stop()
	if bobsAlive() {
		t.Error("a job outlived the server")
	}
}

func TestTheFileSetsTheTimeouts(t *testing.T) {
	c := testkit.Tools(t, unconfined+", timeout: 100ms, max_timeout: 1h }").Serve()
	if got := c.Shell("sleep 60"); !got.TimedOut || got.DurationMs > 20000 {
		t.Errorf("%+v", got)
	}
	c.RunCommand(`{"command":"true","timeoutMs":3600000}`)
	c.WantError("run_command", `{"command":"true","timeoutMs":3600001}`, "at most 3600000")
}

func TestARunningCommandSendsProgress(t *testing.T) {
	p := testkit.Tools(t, unconfined+`, env: { KEY: "${env:API_KEY}" } }`)
	p.Env = append(p.Env, "API_KEY=hunter2hunter2")
	c := p.ServeWith(testkit.ClientOptions{ClientOptions: mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			if r.Params.Message == "step [masked]" && r.Params.Progress > 0 {
				p.Write("heard", "")
			}
		},
	}})
	arguments := map[string]any{"command": "sh", "args": []string{"-c", `echo first; echo step $KEY; until [ -e heard ]; do sleep 0.01; done; echo ended`}}
	result, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: "run_command", Arguments: arguments, Meta: mcp.Meta{"progressToken": "p"}})
	if err != nil || !strings.Contains(testkit.Text(result), `"exitCode":0`) {
		t.Errorf("%v, %v", testkit.Text(result), err)
	}
}
