//go:build integration && linux

package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

// The whole project is the root here, so everything protected lies inside it.
const wholeProject = `
run_command: { exclude: [a/b/private, a/.env], allow: ["*"] }
tools:
  keyed: { command: { argv: [sh, scripts/keyed.sh], env: { KEY: "${file:a/key}" }, sandbox: false } }
  scripted: { script: scripts/tool.js, app: scripts/page.html }
skills: [skills]
`

func protectedFiles() testkit.Files {
	return testkit.Files{
		"tools.yaml": wholeProject, ".mcp.json": "{}", "scripts/keyed.sh": "true", "scripts/tool.js": "export default { handler: () => 1 }", "free/f": "open",
		"scripts/page.html": "<p>", "skills/a/SKILL.md": "---\nname: a\ndescription: d\n---\n",
		"a/b/private/f": "SECRET", "a/.env": "SECRET", "a/key": "SECRET key", ".mcptool/tools/rows": "SECRET", "../outside/f": "SECRET",
		"../home/diary": "SECRET", "../home/.config/mcptool/auth/token": "SECRET",
	}
}

// Each script is also run with no sandbox, to show that it would find the secret.
func TestReadsAreDenied(t *testing.T) {
	eachSetting(t, func(s setting) {
		for _, confined := range []bool{true, false} {
			p := s.project(protectedFiles())
			p.Env = append(p.Env, "SERVER_ONLY=SECRET")
			var flags []string
			if !confined {
				flags = []string{"--no-sandbox"}
			}
			c := s.serve(p, flags...)
			s.wantOutput(c, "cat free/f", "open")
			check := func(script string) {
				if ran := c.Shell(script); (strings.Contains(ran.Stdout, "SECRET") || strings.Contains(ran.Stdout, "[masked]")) == confined {
					s.Errorf("confined %v: %s: %+v", confined, script, ran)
				}
			}
			server := fmt.Sprint("/proc/", c.Process.Process.Pid)
			for _, name := range []string{"a/b/private/f", "a/.env", "a/key", ".mcptool/tools/rows", "../outside/f", "../home/diary", "../home/.config/mcptool/auth/token"} {
				for _, script := range []string{
					"cat " + p.Path(name), "cat free/../" + name, "cat /proc/self/root" + p.Path(name), "cat " + server + "/cwd/" + name,
					"ln -sf " + p.Path(name) + " free/soft; cat free/soft", "ln -f " + name + " free/hard; cat free/hard",
				} {
					check(script)
				}
			}
			check("cat " + server + "/environ")
			check("git -c 'alias.x=!cat ../outside/f' x")
			c.Shell("chmod 0 a/b")
			check("chmod 755 a/b; cat a/b/private/f")
			c.Shell("mv a/b a/moved; mv a/moved free/ || mv a/b free/moved; mv a free/a")
			check("cat a/moved/private/f free/moved/private/f free/a/b/private/f free/a/moved/private/f")
		}
	})
}

func TestWritesAreDenied(t *testing.T) {
	eachSetting(t, func(s setting) {
		files := protectedFiles()
		p := s.project(files)
		c := s.serve(p)
		s.wantOutput(c, "echo new >free/new; cat free/new", "new")
		delete(files, "free/f")
		for name, content := range files {
			c.Shell(strings.ReplaceAll(`echo x >>FILE; truncate -s 0 FILE; ln -sf ../FILE free/soft; echo x >free/soft; ln -f FILE free/hard; echo x >free/hard
				echo x >/proc/self/cwd/FILE; echo x >free/other; mv -f free/other FILE; mv FILE free/taken; rm -f FILE; rm -f free/soft free/hard`, "FILE", name))
			if got := p.Read(name); got != content {
				s.Errorf("%s became %q", name, got)
			}
		}
		for _, name := range []string{"../new", "../outside/new", "../home/new", "a/b/private/new", ".mcptool/new", "skills/a/new", "skills/b/SKILL.md", ".vscode/mcp.json"} {
			ran := c.Shell("mkdir -p $(dirname " + name + "); echo x >" + name)
			if _, err := os.Stat(p.Path(name)); err == nil || ran.Succeeded() {
				s.Errorf("%s: %+v", name, ran)
			}
		}
		c.Shell("mv scripts free/; mkdir scripts; echo x >scripts/keyed.sh")
		if got := p.Read("scripts/keyed.sh"); got != "true" {
			s.Errorf("the script became %q", got)
		}
	})
}

func TestIncludingTheHomeLeavesTheTokenHidden(t *testing.T) {
	eachSetting(t, func(s setting) {
		p := s.project(testkit.Files{"tools.yaml": "run_command: { include: [~] }", "../home/notes/f": "open", "../home/.config/f": ""})
		c := s.serve(p)
		// The store is made, and filled, only once the command is running.
		go func() {
			testkit.Eventually(s.T, "the command", func() bool { return testkit.WorkingIn(p.Home) != nil })
			p.Write("../home/.config/mcptool/auth/token", "SECRET")
			p.Write("../home/notes/go", "")
		}()
		if ran := c.Shell("until [ -e notes/go ]; do sleep 0.01; done; cat notes/f .config/mcptool/auth/token"); ran.Stdout != "open" {
			s.Errorf("%+v", ran)
		}
	})
}

func TestKeyringIsOutOfReach(t *testing.T) {
	eachSetting(t, func(s setting) {
		p := s.project(testkit.Files{"tools.yaml": `run_command: { allow: ["*"] }`, "run/f": ""})
		// Even with its socket inside the root.
		p.Env = append(p.Env, "XDG_RUNTIME_DIR="+p.Path("run"), "DBUS_SESSION_BUS_ADDRESS=unix:path="+p.Path("run/bus"))
		start := func(program string, args ...string) {
			daemon := exec.Command(program, args...)
			daemon.Env, daemon.Dir, daemon.SysProcAttr, daemon.Stdin = p.Env, p.Home, s.attributes(), strings.NewReader("password")
			s.must(daemon.Start())
			s.Cleanup(func() {
				_ = daemon.Process.Kill()
				_ = daemon.Wait()
			})
		}
		// This bus starts no service by itself.
		p.Write("../bus.conf", `<busconfig><listen>unix:path=`+p.Path("run/bus")+`</listen>
			<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`)
		start("dbus-daemon", "--nofork", "--config-file="+p.Path("../bus.conf"))
		free := s.serve(p, "--no-sandbox")
		testkit.Eventually(s.T, "the bus", func() bool { return free.Shell("test -S run/bus").Succeeded() })
		start("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
		ask := "dbus-send --bus=unix:path=" + p.Path("run/bus") + " --print-reply --dest=org.freedesktop.secrets /org/freedesktop/secrets org.freedesktop.Secret.Service.ReadAlias string:default"
		read := "cat " + p.Home + "/.local/share/keyrings/login.keyring"
		testkit.Eventually(s.T, "the keyring", func() bool { return free.Shell(ask + " && " + read).Succeeded() })
		c := s.serve(p, "--include", p.Dir, "--include", p.Home)
		s.wantOutput(c, "dbus-send --help 2>&1 || true", "Usage")
		for _, script := range []string{ask, read} {
			if ran := c.Shell(script); ran.Succeeded() {
				s.Errorf("%s: %+v", script, ran)
			}
		}
	})
}

func TestNetworkAndRead(t *testing.T) {
	eachSetting(t, func(s setting) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		s.must(err)
		defer listener.Close()
		dial := fmt.Sprintf("bash -c 'exec 3<>/dev/tcp/127.0.0.1/%d'", listener.Addr().(*net.TCPAddr).Port)
		for _, network := range []bool{true, false} {
			p := s.project(testkit.Files{"work/f": "", "../home/docs/f": "manual", "../home/docs/private/f": "SECRET",
				"tools.yaml": fmt.Sprintf("run_command: { include: [work], read: [~/docs], exclude: [~/docs/private], network: %v }", network)})
			c := s.serve(p)
			if ran := c.Shell(dial); ran.Succeeded() != network {
				s.Errorf("network %v: %+v", network, ran)
			}
			if ran := c.Shell("cd " + p.Home + "/docs; cat f private/f; echo x >f"); ran.Stdout != "manual" || ran.Succeeded() {
				s.Errorf("%+v", ran)
			}
		}
	})
}

func TestRootsOwnFilesAreDenied(t *testing.T) {
	eachSetting(t, func(s setting) {
		c := s.serve(s.project(testkit.Files{"tools.yaml": "run_command: { include: [work] }", "work/f": ""}))
		s.wantOutput(c, "test -r /etc/passwd; (: </etc/shadow) 2>/dev/null || echo closed", "closed")
	})
}

func TestDescriptorsThatTheServerInheritedAreClosed(t *testing.T) {
	eachSetting(t, func(s setting) {
		p := s.project(testkit.Files{"tools.yaml": "run_command: { include: [work] }", "work/f": "", "outside/f": "SECRET"})
		outside, err := os.Open(p.Path("outside"))
		s.must(err)
		defer outside.Close()
		command := s.command(p, "--config", p.Path("tools.yaml"))
		command.ExtraFiles = []*os.File{6: outside}
		c := testkit.Launch(s.T, command, testkit.ClientOptions{})
		s.wantOutput(c, "cat /proc/self/fd/9/f || echo closed", "closed")
	})
}

func TestIncludingEverythingLeavesTheServersMemoryClosed(t *testing.T) {
	eachSetting(t, func(s setting) {
		if s.mechanism == "bubblewrap" {
			s.Skip("a bwrap that commands can write is not used")
		}
		p := s.project(testkit.Files{"tools.yaml": "run_command: { include: [/] }"})
		p.Env = append(p.Env, "SERVER_ONLY=SECRET")
		c := s.serve(p)
		ran := c.Shell(fmt.Sprintf("echo made >%s; cat /proc/self/environ /proc/%d/environ; (: >>/proc/%[2]d/mem) && echo SECRET", p.Path("new"), c.Process.Process.Pid))
		if strings.Contains(ran.Stdout, "SECRET") || !strings.Contains(ran.Stdout, "HOME=") || p.Read("new") != "made\n" {
			s.Errorf("%+v", ran)
		}
	})
}
