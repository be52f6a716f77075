//go:build unix

package command

import (
	"encoding/json"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestRunCommandExistsOnlyOnRequest(t *testing.T) {
	p := testkit.Tools(t, "tools: {}")
	p.Serve().WantUnknown("run_command")
	if names := p.Serve("--allow", "ls").ToolNames(); !slices.Contains(names, "run_command") {
		t.Errorf("with a flag: %v", names)
	}
	p.Write("tools.yaml", "run_command:\nmetadata: false\n")
	if names := p.Serve().ToolNames(); !slices.Equal(names, []string{"run_command", "command_output", "stop_command"}) {
		t.Errorf("with the key: %v", names)
	}
}

func TestRunCommandResults(t *testing.T) {
	p := testkit.New(t, testkit.Files{"app/sub/f": "", "tools.yaml": `
limits: { output: 1KiB }
run_command: { include: [app], allow: ["*"], sandbox: false, env: { GREETING: hello } }`})
	c := p.Serve()
	got := c.RunCommand(`{"command":"sh","args":["-c","echo $GREETING; echo no >&2; exit 4"],"cwd":"sub"}`)
	got.DurationMs = 0
	want := testkit.Ran{Command: "sh", Args: []string{"-c", "echo $GREETING; echo no >&2; exit 4"}, Cwd: p.Path("app/sub"), ExitCode: new(4), Stdout: "hello\n", Stderr: "no\n"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if got := c.RunCommand(testkit.Argv(nil, "echo", "$HOME", "*", "a|b")); got.Stdout != "$HOME * a|b\n" || got.Cwd != p.Path("app") {
		t.Errorf("%+v", got)
	}
	half := strings.Repeat("y\n", 256)
	if got := c.Shell("yes | head -n 100000"); !got.Truncated || got.Stdout != half+"\n[... 198976 bytes dropped ...]\n"+half || !got.Succeeded() {
		t.Errorf("%+v", got)
	}
	if got := c.Shell("seq 1 200000 | sed 's/^/ok /'; echo FAIL"); !strings.HasPrefix(got.Stdout, "ok 1\n") || !strings.HasSuffix(got.Stdout, "ok 200000\nFAIL\n") {
		t.Errorf("%+v", got)
	}
	c.RunCommand(`{"command":"tee","args":["made"],"stdin":"a\n$b"}`)
	if p.Read("app/made") != "a\n$b" {
		t.Errorf("stdin became %q", p.Read("app/made"))
	}
	got = c.RunCommand(testkit.Argv(map[string]any{"timeoutMs": 1000}, "sh", "-c", "echo begun; sleep 60 & wait"))
	if !got.TimedOut || got.ExitCode != nil || got.Signal != "SIGKILL" || got.Stdout != "begun\n" || got.DurationMs < 900 || got.DurationMs > 20000 {
		t.Errorf("%+v", got)
	}
	c.WantError("run_command", `{"command":"ls","timeoutMs":300001}`, "at most 300000")
	c.WantError("run_command", `{"command":"ls -l"}`, "each argument apart")
}

func TestRunCommandRefusals(t *testing.T) {
	p := testkit.New(t, testkit.Files{"app/private/f": "", "app2/f": "", "a,b/f": "", "tools.yaml": "run_command: { exclude: [app/private] }"})
	touch, err := exec.LookPath("touch")
	if err != nil {
		t.Fatal(err)
	}
	symlink(t, touch, p.Path("app/poke"))
	symlink(t, "../app2", p.Path("app/out"))
	symlink(t, "private", p.Path("app/alias"))
	c := p.Serve("--no-sandbox", "--include", "app", "--include", "a,b", "--allow", "*", "--disallow", "touch")
	for _, program := range []string{"touch", touch, "./poke"} {
		c.WantError("run_command", testkit.Argv(nil, program, "made"), "disallow: touch")
	}
	for cwd, want := range map[string]string{
		p.Path("app2"): "outside the included", "out": "outside the included", "..": "outside the included",
		"private": "is excluded", "alias": "is excluded", "absent": "does not exist",
	} {
		c.WantError("run_command", testkit.Argv(map[string]any{"cwd": cwd}, "ls"), want)
	}
	if got := c.RunCommand(testkit.Argv(map[string]any{"cwd": p.Path("a,b")}, "ls")); got.Stdout != "f\n" {
		t.Errorf("%+v", got)
	}
	p.Serve("--no-sandbox").WantError("run_command", `{"command":"ls"}`, "needs its programs listed")
	p.Run("list", "--include", "absent").Want(2, "is not a folder")
	p.Run("list", "--include", "").Want(2, "empty value")
}

func TestWideFoldersAreNoDefaultRoot(t *testing.T) {
	p := testkit.New(t, nil)
	for _, dir := range []string{"/", "/usr", p.Home} {
		p.Dir = dir
		p.Run("call", "run_command", "command=ls", "--allow", "ls", "--no-sandbox").Want(1, "no folder to work in", "--include")
	}
}

func TestScopeLint(t *testing.T) {
	for scope, want := range map[string]string{
		`exclude: ["*.env"]`:                          "is a pattern",
		`exclude: [privat]`:                           "there is no",
		`allow: [git status]`:                         "not the name of one program",
		`allow: "git, node"`:                          "not the name of one program",
		`include: [work, work/out]`:                   "could repoint",
		"sandbox: false, allow: [ls], network: false": "only the sandbox can enforce",
		"include: [.] }\nupstreams: { u: { command: [npx, x], tools: ['*'] }": "state its cwd",
	} {
		p := testkit.New(t, testkit.Files{"work/f": "", "tools.yaml": "run_command: { " + scope + " }"})
		symlink(t, p.Home, p.Path("work/out"))
		if out := p.Run("lint"); !strings.Contains(out.Stdout, want) {
			t.Errorf("%s: want %q in\n%s", scope, want, out.Stdout)
		}
	}
}

func TestAFlagThatMatchesNothingStopsCommands(t *testing.T) {
	p := testkit.New(t, testkit.Files{"a.env": ""})
	for _, mistake := range [][3]string{
		{"--exclude", "*.env", "is a pattern"},
		{"--disallow", "rm,ls", "not the name of one program"},
		{"--disallow", "ls -l", "not the name of one program"},
		{"--allow", "git,node", "not the name of one program"},
	} {
		p.Run("call", "run_command", "command=ls", "--no-sandbox", "--allow", "ls", mistake[0], mistake[1]).Want(1, mistake[2], "once for each")
	}
}

func metadata(t *testing.T, c *testkit.Client) (fields map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(c.Call("get_server_metadata", "")), &fields); err != nil {
		t.Fatal(err)
	}
	return fields
}

func TestMetadata(t *testing.T) {
	p := testkit.New(t, testkit.Files{"app/private/f": "", "tools.yaml": `
tools: { a: { expr: "1" }, b: { expr: "1", groups: [other] } }
run_command: { include: [app], exclude: [app/private], allow: [ls], disallow: [rm], sandbox: false }`})
	got := metadata(t, p.Serve())
	for _, varies := range []string{"type", "release", "version", "goVersion", "serverVersion"} {
		if text, _ := got[varies].(string); text == "" {
			t.Errorf("%s is %v", varies, got[varies])
		}
		delete(got, varies)
	}
	hostname, _ := os.Hostname()
	want := map[string]any{
		"platform": runtime.GOOS, "arch": runtime.GOARCH, "hostname": hostname, "cwd": p.Dir, "authEnabled": false, "sandbox": "none",
		"scopes": []any{p.Path("app")}, "excludedScopes": []any{p.Path("app/private")}, "allowedCommands": []any{"ls"}, "disallowedCommands": []any{"rm"},
		"tools": []any{"a", "run_command", "command_output", "stop_command", "get_server_metadata"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]any{"b", "get_server_metadata"}, metadata(t, p.Serve("--group", "other"))["tools"]); diff != "" {
		t.Error(diff)
	}
}

func TestMetadataKeepsTheHostFromOtherCallers(t *testing.T) {
	p := testkit.Tools(t, `
tools: { a: { expr: "1" } }
run_command: { groups: [ops], allow: [ls], sandbox: false }`)
	server := p.ServeHTTP()
	for group, wantsHost := range map[string]bool{"default": false, "ops": true} {
		token := strings.TrimSpace(p.Run("token", "create", "for-"+group, "--group", group).Want(0).Stdout)
		got := metadata(t, server.As(token).Connect(group, testkit.ClientOptions{}))
		if _, hasHost := got["hostname"]; hasHost != wantsHost || !wantsHost && len(got) != 3 || got["authEnabled"] != true {
			t.Errorf("%s: %v", group, got)
		}
	}
}

func TestFlagsAreACeiling(t *testing.T) {
	p := testkit.New(t, testkit.Files{"app/sub/f": "", "other/f": "", "tools.yaml": "run_command: { include: [app/sub], allow: [ls] }"})
	c := p.Serve("--no-sandbox", "--include", "app", "--allow", "ls", "--allow", "pwd", "--disallow", "rm")
	c.WantError("run_command", `{"command":"pwd"}`, "not allowed")
	p.Write("tools.yaml", `run_command: { include: [., other], allow: ["*"] }`)
	testkit.Eventually(t, "the reload", func() bool { return len(metadata(t, c)["allowedCommands"].([]any)) == 2 })
	if got := c.RunCommand(`{"command":"pwd"}`); got.Stdout != p.Path("app")+"\n" {
		t.Errorf("%+v", got)
	}
	c.WantError("run_command", `{"command":"cat"}`, "not allowed")
	c.WantError("run_command", `{"command":"ls","cwd":"../other"}`, "outside the included")
}
