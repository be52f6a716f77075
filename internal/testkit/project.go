package testkit

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// Files maps slash-separated paths to contents.
type Files map[string]string

// A Project is a folder that mcptool runs in, with a home that is not the developer's and no session bus.
type Project struct {
	T         testing.TB
	Dir, Home string
	// Env is the whole environment of its commands. A later entry wins.
	Env []string
}

// Tools returns a project with this tools.yaml.
func Tools(t testing.TB, yaml string) *Project { return New(t, Files{"tools.yaml": yaml}) }

// Example returns a copy of a folder under examples, with no data.
func Example(t testing.TB, name string) *Project {
	p := New(t, nil)
	p.must(os.CopyFS(p.Dir, os.DirFS(filepath.Join(Root(), "examples", name))))
	p.must(os.RemoveAll(p.Path(".mcptool")))
	return p
}

// New returns a project with these files.
func New(t testing.TB, files Files) *Project {
	t.Helper()
	base, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	p := &Project{T: t, Dir: filepath.Join(base, "project"), Home: filepath.Join(base, "home")}
	p.must(errors.Join(os.Mkdir(p.Dir, 0o755), os.Mkdir(p.Home, 0o755)))
	p.Env = []string{
		"HOME=" + p.Home, "USERPROFILE=" + p.Home, "APPDATA=" + filepath.Join(p.Home, "AppData"), "LOCALAPPDATA=" + filepath.Join(p.Home, "Local"),
		"DBUS_SESSION_BUS_ADDRESS=unix:path=" + filepath.Join(base, "no-bus"),
		"AWS_EC2_METADATA_DISABLED=true", "GORACE=halt_on_error=1 atexit_sleep_ms=0",
	}
	for _, name := range []string{"PATH", "PATHEXT", "SYSTEMROOT", "COMSPEC", "TMPDIR", "TEMP", "TMP"} {
		if value, ok := os.LookupEnv(name); ok {
			p.Env = append(p.Env, name+"="+value)
		}
	}
	for name, contents := range files {
		p.Write(name, contents)
		// A server reloads a file that was saved just as it started, which tests would take for their own reload.
		p.must(os.Chtimes(p.Path(name), time.Time{}, time.Now().Add(-time.Minute)))
	}
	return p
}

func (p *Project) must(err error) {
	p.T.Helper()
	if err != nil {
		p.T.Fatal(err)
	}
}

// Path returns the absolute path of a file in the project.
func (p *Project) Path(name string) string { return filepath.Join(p.Dir, filepath.FromSlash(name)) }

// Write saves a file in place.
func (p *Project) Write(name, contents string) {
	p.T.Helper()
	p.must(os.MkdirAll(filepath.Dir(p.Path(name)), 0o755))
	p.must(os.WriteFile(p.Path(name), []byte(contents), 0o644))
}

// Read returns a file's contents.
func (p *Project) Read(name string) string {
	p.T.Helper()
	data, err := os.ReadFile(p.Path(name))
	p.must(err)
	return string(data)
}

// Command returns mcptool with these arguments, not yet started.
func (p *Project) Command(args ...string) *exec.Cmd {
	p.T.Helper()
	command := exec.Command(Binary(p.T), args...)
	command.Dir, command.Env, command.WaitDelay = p.Dir, p.Env, 5*time.Second
	return command
}

// An Output is what a finished command did.
type Output struct {
	t              testing.TB
	args           []string
	Stdout, Stderr string
	Code           int
}

// Run runs mcptool to its end.
func (p *Project) Run(args ...string) Output {
	p.T.Helper()
	return p.RunWithInput("", args...)
}

// RunWithInput is Run with a standard input.
func (p *Project) RunWithInput(stdin string, args ...string) Output {
	p.T.Helper()
	var stdout, stderr bytes.Buffer
	command := p.Command(args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(stdin), &stdout, &stderr
	p.must(command.Start())
	hung := time.AfterFunc(2*Patience, func() { _ = command.Process.Kill() })
	_ = command.Wait()
	if !hung.Stop() {
		p.T.Fatalf("mcptool %q did not end\nstdout: %s\nstderr: %s", args, &stdout, &stderr)
	}
	return Output{p.T, args, stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// Want fails the test unless the exit status is code, and each text is on stdout or stderr.
func (o Output) Want(code int, texts ...string) Output {
	o.t.Helper()
	if o.Code != code {
		o.t.Fatalf("mcptool %q: status %d, want %d\nstdout: %s\nstderr: %s", o.args, o.Code, code, o.Stdout, o.Stderr)
	}
	for _, text := range texts {
		if !strings.Contains(o.Stdout+o.Stderr, text) {
			o.t.Fatalf("mcptool %q did not print %q\nstdout: %s\nstderr: %s", o.args, text, o.Stdout, o.Stderr)
		}
	}
	return o
}

// Patience is how long a test waits for what should happen at once, on a busy machine.
const Patience = 30 * time.Second

// Eventually fails the test unless done returns true in time.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// A Buffer collects output that is read while it is written.
type Buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *Buffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(data)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
