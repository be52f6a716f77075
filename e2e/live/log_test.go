package live

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcptool/mcptool/internal/testkit"
)

const loggedTools = `tools:
  echo: { description: Echoes, groups: [default, team], input: { text: string }, expr: text }
  add: { description: Adds, input: { a: integer, b: { type: integer, default: 1 } }, expr: a + b }
  fail: { description: Fails, input: { text: string }, mock: { error: "{{ text }}" } }
`

// A logged is one line of logs --json.
type logged struct {
	ID, Parent, Group, Caller, Client, Tool, Code string
	Time                                          time.Time
	Arguments, Result                             json.RawMessage
	Error, Private                                bool
	Duration                                      *float64 `json:"duration_ms"`
	Cut                                           map[string]int
}

func readLog(p *testkit.Project, flags ...string) (entries []logged) {
	p.T.Helper()
	for line := range strings.Lines(p.Run(append([]string{"logs", "--json"}, flags...)...).Want(0).Stdout) {
		var e logged
		check(p.T, json.Unmarshal([]byte(line), &e))
		entries = append(entries, e)
	}
	return entries
}

func wantLogged(p *testkit.Project, want string, flags ...string) []logged {
	p.T.Helper()
	entries := readLog(p, flags...)
	var names []string
	for _, e := range entries {
		names = append(names, e.Tool)
	}
	if got := strings.Join(names, " "); got != want {
		p.T.Fatalf("logs %q has %q, want %q", flags, got, want)
	}
	return entries
}

// wantNowhereInData searches the bytes of the data folder.
func wantNowhereInData(p *testkit.Project, text string) {
	p.T.Helper()
	check(p.T, filepath.WalkDir(p.Path(".mcptool"), func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), text) {
			p.T.Errorf("%s holds %q", path, text)
		}
		return err
	}))
}

func TestTheLogHoldsWhatWasSentAndAnswered(t *testing.T) {
	t.Parallel()
	testkit.BothGenerations(t, func(t *testing.T, version string) {
		p := testkit.Tools(t, loggedTools)
		start := time.Now().Add(-time.Second)
		c := p.ServeWith(testkit.ClientOptions{Version: version})
		c.Want("add", `{"a":9007199254740992}`, "9007199254740993")
		c.WantError("add", `{"b":1.10,"a":"x"}`)
		c.WantUnknown("nope")
		check(t, c.Close()) // at once: the log is flushed at exit

		entries := wantLogged(p, "add add nope")
		first, refused, unknown := entries[0], entries[1], entries[2]
		if got := fmt.Sprintf("%s %s %s %s %s", first.Group, first.Caller, first.Client, first.Arguments, first.Result); !strings.HasPrefix(got, "default owner testkit") ||
			!strings.HasSuffix(got, ` {"a":9007199254740992} {"content":[{"type":"text","text":"9007199254740993"}]}`) {
			t.Error(got)
		}
		if first.Error || first.Duration == nil || first.Time.Before(start) || first.Time.After(time.Now()) || first.Parent != "" {
			t.Errorf("%+v", first)
		}
		if !refused.Error || refused.Code != "bad_arguments" || string(refused.Arguments) != `{"b":1.10,"a":"x"}` || unknown.Code != "not_found" {
			t.Errorf("%+v\n%+v", refused, unknown)
		}
	})
}

func TestEveryWayInSharesOneLog(t *testing.T) {
	t.Parallel()
	p := testkit.Tools(t, loggedTools)
	s := p.ServeHTTP()
	ada := s.As(strings.TrimSpace(p.Run("token", "create", "ada", "--group", "team").Want(0).Stdout))
	clients := []*testkit.Client{p.Serve(), p.Serve(), ada.Connect("team", testkit.ClientOptions{})}
	var callers sync.WaitGroup
	for _, c := range clients {
		callers.Go(func() {
			for range 100 {
				if _, err := c.Try("echo", `{"text":"x"}`); err != nil {
					t.Error(err)
				}
			}
		})
	}
	s.Do("POST /api/add", `{"a":1}`).Want(200)
	p.Run("call", "add", "a=2").Want(0)
	p.Run("call", "add", "a=2", "--dry-run").Want(0)
	callers.Wait()
	testkit.Eventually(t, "running servers to write", func() bool { return len(readLog(p)) >= 302 })
	ids, counts := map[string]bool{}, map[string]int{}
	for _, e := range readLog(p) {
		ids[e.ID] = true
		counts[e.Tool+" "+e.Caller+" "+e.Group]++
	}
	if len(ids) != 302 || counts["echo ada team"] != 100 || counts["echo owner default"] != 200 {
		t.Errorf("%d ids, %v", len(ids), counts)
	}
}

func TestLogsSelects(t *testing.T) {
	t.Parallel()
	p := testkit.Tools(t, loggedTools)
	if out := p.Run("logs").Want(0, "no calls are logged"); out.Stdout != "" {
		t.Errorf("stdout: %s", out.Stdout)
	}
	if _, err := os.Stat(p.Path(".mcptool")); err == nil {
		t.Error("looking made a data folder")
	}
	c := p.Serve()
	for i := range 2010 {
		c.Call("add", fmt.Sprintf(`{"a":%d}`, i))
	}
	c.WantError("fail", `{"text":"first\nsecond"}`)
	c.Call("echo", `{"text":"hello"}`)
	check(t, c.Close())

	if all := readLog(p); len(all) != 2000 || string(all[0].Arguments) != `{"a":12}` {
		t.Errorf("%d calls are kept, from %s", len(all), all[0].Arguments)
	}
	wantLogged(p, "add fail echo", "-n", "3")
	wantLogged(p, "", "-n", "0")
	wantLogged(p, "fail", "--errors")
	wantLogged(p, "add echo", "--tool", "a*", "--tool", "echo", "-n", "2")
	out := p.Run("logs").Want(0, "-n shows more", "fail  failed", "  ← first\n    second\n", "  → {\"text\":\"hello\"}\n  ← hello\n")
	if shown := strings.Count(out.Stdout, "→"); shown != 20 {
		t.Errorf("%d calls are shown", shown)
	}
	p.Run("logs", "-n", "-1").Want(2, "negative")

	save(p, "tools.yaml", "tools: [broken")
	wantLogged(p, "echo", "-n", "1")
	elsewhere := testkit.New(t, nil)
	wantLogged(elsewhere, "echo", "-n", "1", "-c", p.Path("tools.yaml"))
	wantLogged(elsewhere, "echo", "-n", "1", "--data-dir", p.Path(".mcptool/tools"))
}

func TestLogsFollowsAnotherProcess(t *testing.T) {
	t.Parallel()
	p := testkit.Tools(t, loggedTools)
	var stdout, stderr testkit.Buffer
	follower := p.Command("logs", "-f", "--tool", "echo")
	follower.Stdout, follower.Stderr = &stdout, &stderr
	check(t, follower.Start())
	defer func() { _ = follower.Process.Kill(); _ = follower.Wait() }()
	awaitText(t, &stderr, "following")
	c := p.Serve()
	for _, word := range []string{"one", "two"} {
		c.Call("add", `{"a":1}`)
		c.Call("echo", `{"text":"`+word+`"}`)
		awaitText(t, &stdout, "← "+word)
	}
	if shown := strings.Count(stdout.String(), "→"); shown != 2 {
		t.Errorf("shown:\n%s", &stdout)
	}
}

func TestLargePayloadsAreCutAndMarked(t *testing.T) {
	t.Parallel()
	p := testkit.Tools(t, loggedTools)
	arguments := `{"text":"` + strings.Repeat("é", 500_000) + `"}`
	p.RunWithInput(arguments, "call", "echo", "--args", "-").Want(0)
	if e := wantLogged(p, "echo")[0]; e.Cut["arguments"] != len(arguments) || e.Cut["result"] == 0 || len(e.Arguments)+len(e.Result) > 5000 {
		t.Errorf("cut: %v, %d and %d bytes remain", e.Cut, len(e.Arguments), len(e.Result))
	}
	p.Run("logs").Want(0, "(cut from 1000011 bytes)")
}

func TestLogFalseAndNestedCalls(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"tools.yaml": loggedTools + `  vault: { description: Keeps quiet, log: false, input: { text: string }, expr: text }
  relay: { description: Calls others, input: { tool: string, text: string }, script: relay.js }
`,
		"relay.js": `export default { handler: async ({ tool, text }, ctx) => ctx.call("echo", { text: await ctx.call(tool, { text }) }) }`,
	})
	c := p.Serve()
	c.Want("relay", `{"tool":"echo","text":"public"}`, "public")
	c.Want("vault", `{"text":"hush-hush"}`, "hush-hush")
	c.WantError("vault", `{"text":["hush-hush"]}`, "hush-hush")
	c.Want("relay", `{"tool":"vault","text":"hush-hush"}`, "hush-hush")
	check(t, c.Close())

	entries := wantLogged(p, "echo echo relay vault vault vault echo relay")
	for i, e := range entries {
		if e.Private != (i > 2) || e.Private != (string(e.Arguments) == "null") {
			t.Errorf("call %d is %+v", i, e)
		}
	}
	if entries[0].Parent != entries[2].ID || entries[5].Parent != entries[7].ID || entries[2].Parent != "" {
		t.Errorf("parents are wrong in %+v", entries)
	}
	p.Run("logs").Want(0, "called by relay", "(log: false)")
	wantNowhereInData(p, "hush-hush")
	if strings.Contains(c.Stderr.String(), "hush-hush") {
		t.Errorf("stderr: %s", c.Stderr)
	}
}

func TestNoCallLog(t *testing.T) {
	t.Parallel()
	p := testkit.Tools(t, loggedTools)
	idle, unlogged := p.Serve(), p.Serve("--no-call-log")
	idle.ToolNames()
	unlogged.Want("add", `{"a":1}`, "2")
	p.Run("call", "add", "a=1", "--no-call-log").Want(0)
	check(t, idle.Close())
	check(t, unlogged.Close())
	if _, err := os.Stat(p.Path(".mcptool")); err == nil {
		t.Error("there is a data folder")
	}
}

func TestEachFailedCallIsOneLineOnStderr(t *testing.T) {
	t.Parallel()
	for format, want := range map[string]string{
		"text": `msg="call failed" tool=fail code=failed caller=owner group=default error="two\nlines\x1b[2J\u009b"`,
		"json": `"msg":"call failed","tool":"fail","code":"failed","caller":"owner","group":"default","error":"two\nlines\u001b[2J`,
	} {
		c := testkit.Tools(t, loggedTools).Serve("--log-format", format)
		c.Call("echo", `{"text":"fine"}`)
		c.WantError("fail", `{"text":"two\nlines\u001b[2J\u009b"}`)
		check(t, c.Close())
		stderr := c.Stderr.String()
		if strings.Count(stderr, "call failed") != 1 || !strings.Contains(stderr, want) {
			t.Errorf("stderr: %s", stderr)
		}
		for line := range strings.Lines(stderr) {
			if format == "json" && !json.Valid([]byte(line)) {
				t.Errorf("not JSON: %s", line)
			}
		}
	}
}

func TestAKilledServerLeavesALogThatOpens(t *testing.T) {
	t.Parallel()
	p := testkit.Tools(t, loggedTools)
	// Large entries make for long writes, so that kills land inside them.
	arguments := `{"text":"` + strings.Repeat("x", 30_000) + `"}`
	for round := range 8 {
		c := p.Serve()
		var callers sync.WaitGroup
		for range 4 {
			callers.Go(func() {
				for _, err := c.Try("echo", arguments); err == nil; _, err = c.Try("echo", arguments) {
				}
			})
		}
		wal := p.Path(".mcptool/tools/calls.db-wal")
		for deadline := time.Now().Add(testkit.Patience); time.Now().Before(deadline); time.Sleep(50 * time.Microsecond) {
			if info, err := os.Stat(wal); err == nil && info.Size() > int64(round)*100_000 {
				break
			}
		}
		check(t, c.Process.Process.Kill())
		callers.Wait()
		_ = c.Close()
		for _, e := range readLog(p, "--tool", "echo", "-n", "50") {
			if string(e.Arguments) != arguments && e.Cut == nil {
				t.Fatalf("an entry is damaged: %.100s", e.Arguments)
			}
		}
		p.Run("call", "add", fmt.Sprint("a=", round)).Want(0)
		if kept := readLog(p, "--tool", "add", "-n", "1"); len(kept) != 1 || string(kept[0].Arguments) != fmt.Sprintf(`{"a":%d}`, round) {
			t.Fatalf("after kill %d the log has %+v", round, kept)
		}
	}
}

func TestAnUnwritableFolderFailsNoCall(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"tools.yaml": loggedTools, ".mcptool": "a file, which not even root can write into"})
	c := p.Serve()
	c.Want("add", `{"a":1}`, "2")
	awaitText(t, c.Stderr, "not being logged")
	c.Want("add", `{"a":2}`, "3")
	p.Run("call", "add", "a=3").Want(0, "4")

	check(t, os.Remove(p.Path(".mcptool")))
	check(t, c.Close())
	wantLogged(p, "add add")
	if warnings := strings.Count(c.Stderr.String(), "not being logged"); warnings != 1 {
		t.Errorf("%d warnings", warnings)
	}
}
