package command

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mcptool/mcptool/internal/testkit"
)

// TestMain lets the test binary play the programs.
func TestMain(m *testing.M) {
	switch os.Args[min(1, len(os.Args)-1)] {
	case "print":
		_ = json.NewEncoder(os.Stdout).Encode(os.Args[2:])
	case "spawn":
		if child := exec.Command(os.Args[0], "sleep"); child.Start() == nil {
			_ = os.WriteFile("pid", []byte(strconv.Itoa(child.Process.Pid)), 0o644)
			_ = child.Wait()
		}
	case "sleep":
		time.Sleep(2 * time.Minute)
	default:
		m.Run()
	}
}

// withPrograms returns a project whose PATH has helper.exe, and shim.cmd, which runs it as npx.cmd runs node.
func withPrograms(t *testing.T, files testkit.Files) *testkit.Project {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	program, err := os.ReadFile(self)
	if err != nil {
		t.Fatal(err)
	}
	p := testkit.New(t, files)
	p.Write("my bin/helper.exe", string(program))
	p.Write("my bin/shim.cmd", "@echo off\r\n\"%~dp0helper.exe\" %*\r\n")
	p.Env = append(p.Env, "PATH="+p.Path("my bin"))
	return p
}

func TestArgumentsArriveAsText(t *testing.T) {
	c := withPrograms(t, testkit.Files{"tools.yaml": `
tools:
  direct: { input: { v: string }, command: [helper, print, "{{ v }}", last] }
  shim: { input: { v: string }, command: [shim, print, "{{ v }}", last] }`}).Serve()
	for _, tool := range []string{"direct", "shim"} {
		for _, arg := range []string{
			"", "a b", "é漢😀", "a&echo b", "a|b", "<a>", "^", "(a)", "a,b;c=d", "!PATH!", "*", "a\tb",
			`say "hi" --now`, `""`, `a" & echo b"&`, `a\"b\|"`, `{"u": "a?b=(1)&|c>^d", "e": "5%"}`, `dir\`, `a dir\`, `{"k": ["v"]}`, "100%", "a%20b%20c", "%UNSET%",
		} {
			arguments, _ := json.Marshal(map[string]string{"v": arg})
			var got []string
			if text := c.Call(tool, string(arguments)); json.Unmarshal([]byte(text), &got) != nil || !slices.Equal(got, []string{arg, "last"}) {
				t.Errorf("%s: %q arrived as %s", tool, arg, text)
			}
		}
	}
	c.Want("direct", `{"v":"a\" b"}`, `["a\" b","last"]`+"\n")
	c.WantError("shim", `{"v":"a\nb"}`, "line break")
	c.WantError("shim", `{"v":"a\" b"}`, "unpaired double quote")
	c.WantError("shim", `{"v":"%path%"}`, "%PATH%")
}

func TestFailuresToStartNameTheirCause(t *testing.T) {
	c := withPrograms(t, testkit.Files{"hello.sh": "#!/bin/sh\necho hello\n", "tools.yaml": `
tools:
  script: { command: [./hello.sh] }
  missing: { command: [no-such-program] }`}).Serve()
	c.WantError("script", "", "interpreter before it")
	c.WantError("missing", "", "not found on PATH")
}

func grandchild(p *testkit.Project) (pid int) {
	testkit.Eventually(p.T, "the grandchild to start", func() bool {
		text, _ := os.ReadFile(p.Path("pid"))
		pid, _ = strconv.Atoi(string(text))
		return pid != 0
	})
	return pid
}

func TestATreeEndsWithItsTimeoutOrItsServer(t *testing.T) {
	for _, timeout := range []string{"5s", "1m"} {
		t.Run(timeout, func(t *testing.T) {
			p := withPrograms(t, testkit.Files{"tools.yaml": fmt.Sprintf(`tools: { slow: { command: [shim, spawn], timeout: %s } }`, timeout)})
			c := p.Serve()
			answer := make(chan string, 1)
			go func() {
				if result, err := c.Try("slow", ""); err == nil {
					answer <- testkit.Text(result)
				}
				close(answer)
			}()
			pid := grandchild(p)
			if !testkit.Running(pid) {
				t.Fatal("the grandchild ended by itself")
			}
			if timeout == "1m" {
				_ = c.Process.Process.Kill()
			} else if text := <-answer; !strings.Contains(text, "timed out after 5s") {
				t.Errorf("the answer is %q", text)
			}
			testkit.Eventually(t, "the grandchild to end", func() bool { return !testkit.Running(pid) })
		})
	}
}

func TestRunCommandRunsOnlyUnconfined(t *testing.T) {
	p := withPrograms(t, testkit.Files{"app/private/f": "", "sibling/f": "", "tools.yaml": `
tools: { a: { expr: "1" } }
run_command: { include: [app], exclude: [app/private], allow: [helper] }`})
	c := p.Serve()
	c.WantError("run_command", testkit.Argv(nil, "helper", "print"), "no sandbox", "--no-sandbox")
	c.Want("a", "", "1")

	c = p.Serve("--no-sandbox")
	for _, program := range []string{"helper", "HELPER.EXE", p.Path("my bin/helper.exe")} {
		if got := c.RunCommand(testkit.Argv(nil, program, "print", "a b")); got.Stdout != `["a b"]`+"\n" || got.Cwd != p.Path("app") {
			t.Errorf("%+v", got)
		}
	}
	c.WantError("run_command", testkit.Argv(nil, "shim", "print"), "not allowed")
	for cwd, want := range map[string]string{`PRIVATE`: "is excluded", `..\sibling`: "outside the included", `private.`: "Windows", `\\.\NUL`: "a device"} {
		c.WantError("run_command", testkit.Argv(map[string]any{"cwd": cwd}, "helper", "print"), want)
	}
	c.WantError("run_command", testkit.Argv(nil, `\\.\NUL`), "a device")
}

func TestPathArgumentsNameOnlyFiles(t *testing.T) {
	p := testkit.New(t, testkit.Files{"docs/a.txt": "", "tools.yaml": `
tools: { where: { input: { file: { type: path, within: docs } }, expr: file } }`})
	c := p.Serve()
	c.Want("where", `{"file":"docs/a.txt"}`, p.Path("docs/a.txt"))
	for path, want := range map[string]string{`..\tools.yaml`: "inside", `NUL`: "Windows", `a.txt:b`: "Windows", `\\.\NUL`: "a device"} {
		c.WantError("where", fmt.Sprintf(`{"file":%q}`, path), want)
	}
}
