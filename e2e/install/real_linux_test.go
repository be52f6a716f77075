//go:build clients

package install

import (
	"context"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mcptool/mcptool/internal/testkit"
)

const cutOff = "MCPTOOL_TEST_CUT_OFF"

// A realClient is a coding agent from npm, set up to use a stand-in for its model.
type realClient struct {
	command []string
	setUp   func(p *testkit.Project, api string) (env []string)
}

var realClients = map[string]realClient{
	"claude-code": {
		[]string{"claude", "-p", "Read the notes", "--allowedTools", "mcp__mcptool"},
		func(p *testkit.Project, api string) []string {
			p.Write("../home/.claude.json", oneServer("notes", notesEntry("")))
			return []string{"ANTHROPIC_BASE_URL=" + api, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "ENABLE_TOOL_SEARCH=false"}
		},
	},
	"codex": {
		[]string{"codex", "exec", "--skip-git-repo-check", "-c", `mcp_servers.mcptool.default_tools_approval_mode="approve"`, "-c", "mcp_servers.mcptool.required=true", "Read the notes"},
		func(p *testkit.Project, api string) []string {
			p.Write(files["codex"], "model = 'stand-in'\nmodel_provider = 'local'\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n\n"+
				"[model_providers.local]\nname = 'local'\nbase_url = '"+api+"/v1'\nenv_key = 'DUMMY_KEY'\n\n"+notesTable(""))
			return []string{"DUMMY_KEY=dummy"}
		},
	},
	"gemini": {
		[]string{"gemini", "-m", "gemini-2.5-flash", "--approval-mode", "yolo", "-p", "Read the notes"},
		func(p *testkit.Project, api string) []string {
			p.Write(files["gemini"], `{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false},
				"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}, `+oneServer("notes", notesEntry(""))[1:])
			p.Write("../home/.gemini/trustedFolders.json", `{`+quoted(p.Dir)+`: "TRUST_FOLDER"}`)
			return []string{"GOOGLE_GEMINI_BASE_URL=" + api, "GEMINI_API_KEY=dummy"}
		},
	},
}

const guard = `    policy:
      read: { name: read_notes, restrict: { topic: [shop] } }
`

// TestRealClients has each client call an adopted tool within its policy, and then outside it.
// claude, codex and gemini must be on PATH. They run only where there is no network but loopback.
func TestRealClients(t *testing.T) {
	if os.Getenv(cutOff) == "" {
		runCutOff(t)
		return
	}
	raiseLoopback(t)
	for name, client := range realClients {
		t.Run(name, func(t *testing.T) {
			p, model := testkit.New(t, nil), newModel(t, "read_notes", `{"topic":"shop"}`, `{"topic":"salaries"}`)
			env := client.setUp(p, model.URL)
			p.Run("install", name, "--adopt").Want(0, "Moved notes")
			const file = "../home/.config/mcptool/tools.yaml"
			p.Write(file, p.Read(file)+guard)
			p.Run("lint", "--connect").Want(0)

			ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
			defer cancel()
			command := exec.CommandContext(ctx, client.command[0], client.command[1:]...)
			command.Dir, command.Env, command.WaitDelay = p.Dir, append(env, p.Env...), time.Second
			output, err := command.CombinedOutput()
			results := model.results()
			if err != nil || !strings.Contains(string(output), finalAnswer) || len(results) != 2 {
				t.Fatalf("%v; the model got %q\n%s", err, results, output)
			}
			if !strings.Contains(results[0], "let in in "+p.Dir) || strings.Contains(results[1], "let in") || !strings.Contains(results[1], "topic") {
				t.Errorf("the model got %q", results)
			}
			t.Logf("the model got %s", results)
			p.Run("logs").Want(0, "read_notes")
		})
	}
}

// runCutOff runs the test again in a network namespace of its own.
func runCutOff(t *testing.T) {
	testkit.Binary(t)
	command := exec.Command(os.Args[0], append(os.Args[1:], "-test.run=^TestRealClients$", "-test.testlogfile=")...)
	command.Env = append(os.Environ(), cutOff+"=1")
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	output, err := command.CombinedOutput()
	t.Logf("\n%s", output)
	if err != nil {
		t.Fatal(err)
	}
}

func raiseLoopback(t *testing.T) {
	if interfaces, err := net.Interfaces(); err != nil || len(interfaces) != 1 || interfaces[0].Flags&net.FlagUp != 0 {
		t.Fatalf("this is no new network namespace: %v, %v", interfaces, err)
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(socket)
	request, _ := unix.NewIfreq("lo")
	request.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request); err != nil {
		t.Fatal(err)
	}
}
