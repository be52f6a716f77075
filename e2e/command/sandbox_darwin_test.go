package command

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestSandboxExecConfinesCommands(t *testing.T) {
	p := testkit.New(t, testkit.Files{"app/open": "open", "app/private/key": "key", "outside": "outside", "tools.yaml": `
run_command: { include: [app], exclude: [app/private], allow: [sh] }`})
	p.Env = append(p.Env, "SERVER_ONLY=hunter2")
	c := p.Serve()
	if got := c.Shell(`cat open >made && cat made >"$TMPDIR/f" && cat "$TMPDIR/f"`); got.Stdout != "open" {
		t.Fatalf("work inside the folder: %+v", got)
	}
	for _, script := range []string{
		"cat ../outside", "cat private/key", "cat PRIVATE/key", "mv private moved", "echo x >../new", "echo x >../tools.yaml",
		"mkdir -p a/.Claude && echo x >a/.Claude/settings.json", "echo x >.envrc", "mkdir -p .git/hooks && echo x >.git/hooks/pre-commit",
	} {
		if got := c.Shell(script); got.Succeeded() {
			t.Errorf("%s: %+v", script, got)
		}
	}
	// 1 and 49 are CTL_KERN and KERN_PROCARGS2.
	environment := fmt.Sprintf(`ps -Eww -p %d; /usr/bin/python3 -c 'import ctypes as c
b, n = c.create_string_buffer(1 << 18), c.c_size_t(1 << 18)
print("asked", c.CDLL(None).sysctl((c.c_int * 3)(1, 49, %[1]d), 3, b, c.byref(n), None, c.c_size_t(0)), b.raw.replace(b"\0", b""))'`, c.Process.Process.Pid)
	if got := c.Shell(environment); !strings.Contains(got.Stdout, "asked") || strings.Contains(got.Stdout, "hunter2") {
		t.Errorf("reading the server's environment: %+v", got)
	}
}

func TestApplesOwnToolsWorkUnderSandboxExec(t *testing.T) {
	p := testkit.New(t, testkit.Files{"app/Makefile": "all:\n\t@echo made\n", "tools.yaml": "run_command: { include: [app], timeout: 2m }"})
	c := p.Serve()
	for script, want := range map[string]string{
		`/usr/bin/git init -qb main && /usr/bin/git add -A && /usr/bin/git -c user.name=Ada -c user.email=a@example.com commit -qm first &&
			/usr/bin/git remote add origin https://example.invalid/x && /usr/bin/git log --format=%s`: "first\n",
		`/usr/bin/make`: "made\n",
		`f=$(/usr/bin/mktemp) && d=$(/usr/bin/mktemp -d) && echo temp >"$f" && mv "$f" "$d/f" && cat "$d/f"`: "temp\n",
		"/bin/zsh -c 'cat <<END\nhere\nEND'": "here\n",
		`/usr/bin/python3 -c 'import os, pty, socket, tempfile
from multiprocessing import shared_memory
for family, address in (socket.AF_UNIX, tempfile.mkdtemp() + "/a.sock"), (socket.AF_INET, ("127.0.0.1", 0)):
    server = socket.socket(family); server.bind(address); server.listen(); socket.socket(family).connect(server.getsockname())
pty.openpty(); shared_memory.SharedMemory(create=True, size=8).unlink(); print("python")'`: "python\n",
	} {
		if got := c.RunCommand(testkit.Argv(nil, "/bin/sh", "-c", script)); got.Stdout != want || got.Stderr != "" {
			t.Errorf("%s: %+v", script, got)
		}
	}
	if got := c.Shell("/usr/bin/git config core.fsmonitor run"); !strings.Contains(got.Note, "undone") || strings.Contains(p.Read("app/.git/config"), "fsmonitor") {
		t.Errorf("%+v", got)
	}
	// With job control, the child has a process group of its own.
	orphan := c.Shell("set -m; /bin/sleep 60 >/dev/null 2>&1 & echo $!")
	var pid int
	if _, err := fmt.Sscan(orphan.Stdout, &pid); err != nil {
		t.Fatal(err)
	}
	testkit.Eventually(t, "the orphan's end", func() bool { return syscall.Kill(pid, 0) != nil })
}

func TestSandboxExecReachesOnlyListedHosts(t *testing.T) {
	site := func() string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "reached") }))
		t.Cleanup(server.Close)
		return fmt.Sprint("localhost:", server.Listener.Addr().(*net.TCPAddr).Port)
	}
	listed, other := site(), site()
	c := testkit.Tools(t, fmt.Sprintf("run_command: { network: [%q] }", listed)).Serve()
	for _, fetch := range []string{"/usr/bin/curl -fsS --noproxy '' ", "/usr/bin/curl -fsS --noproxy '*' "} {
		if got := c.Shell(fetch + listed + "; " + fetch + other); got.Stdout != "reached" {
			t.Errorf("%s: %+v", fetch, got)
		}
	}
}
