//go:build integration && linux

package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

const nobody = 65534

// A setting is one mechanism and one user.
type setting struct {
	*testing.T
	mechanism string
	user      int
}

func eachSetting(t *testing.T, test func(setting)) {
	users := map[string]int{"user": os.Getuid()}
	if os.Getuid() == 0 {
		users = map[string]int{"root": 0, "user": nobody}
	}
	for _, mechanism := range []string{"bubblewrap", "landlock"} {
		for name, user := range users {
			t.Run(mechanism+"/"+name, func(t *testing.T) {
				t.Parallel()
				test(setting{t, mechanism, user})
			})
		}
	}
}

func (s setting) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// project makes files that belong to the setting's user. A name that starts with ../home is in their home.
func (s setting) project(files testkit.Files) *testkit.Project {
	p := testkit.New(s.T, files)
	base := filepath.Dir(p.Dir)
	s.must(errors.Join(os.Chmod(filepath.Dir(base), 0o755), os.Mkdir(base+"/tmp", 0o755)))
	s.must(filepath.WalkDir(base, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, s.user, -1))
	}))
	s.must(mirror(testkit.Binary(s.T), base+"/mcptool"))
	p.Env = append(p.Env, "MCPTOOL_SANDBOX="+s.mechanism, "TMPDIR="+base+"/tmp")
	return p
}

func (s setting) attributes() *syscall.SysProcAttr {
	if s.user == os.Getuid() {
		return nil
	}
	return &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(s.user), Gid: uint32(s.user)}}
}

// serve names the file with --config. serveFound leaves the server to find it.
func (s setting) serve(p *testkit.Project, flags ...string) *testkit.Client {
	return s.serveFound(p, append([]string{"--config", p.Path("tools.yaml")}, flags...)...)
}

func (s setting) serveFound(p *testkit.Project, flags ...string) *testkit.Client {
	return testkit.Launch(s.T, s.command(p, flags...), testkit.ClientOptions{})
}

func (s setting) command(p *testkit.Project, flags ...string) *exec.Cmd {
	command := p.Command(append([]string{"serve"}, flags...)...)
	command.Path, command.SysProcAttr = p.Path("../mcptool"), s.attributes()
	return command
}

func (s setting) wantSaid(c *testkit.Client, text string) {
	s.Helper()
	testkit.Eventually(s.T, "the server to say "+text, func() bool { return strings.Contains(c.Stderr.String(), text) })
}

// wantOutput runs a script that must succeed.
func (s setting) wantOutput(c *testkit.Client, script, want string) {
	s.Helper()
	if ran := c.RunCommand(testkit.Argv(map[string]any{"timeoutMs": 300000}, "sh", "-ec", script)); !ran.Succeeded() || !strings.Contains(ran.Stdout, want) {
		s.Errorf("%s: want %q, got %+v", script, want, ran)
	}
}

// mirror makes a file or a tree appear at a second place, by hard links where it can.
func mirror(from, to string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		target := to + strings.TrimPrefix(path, from)
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil || os.Link(path, target) == nil {
			return err
		}
		content, err := os.ReadFile(path)
		return errors.Join(err, os.WriteFile(target, content, 0o755))
	})
}
