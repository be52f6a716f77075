//go:build unix

package exec

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestMain(m *testing.M) {
	if code, handled := Main(); handled {
		os.Exit(code)
	}
	os.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path=/nonexistent")
	code := m.Run()
	Shutdown()
	os.Exit(code)
}

func shell(dir, script string) Command { return Command{Argv: []string{"sh", "-c", script}, Dir: dir} }

// tempTree makes files, where a content of "-> TARGET" is a link, and returns their real folder.
func tempTree(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := trace(t.TempDir()).real
	for name, content := range files {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			err = errors.Join(err, os.Symlink(target, path))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte(content), 0o755))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// A lifeline is a named pipe. It reads as ended once every process that opened it has ended.
type lifeline struct {
	t      *testing.T
	opened chan *os.File
}

// newLifeline makes dir/life, for a script to open with `exec 9>life`.
func newLifeline(t *testing.T, dir string) lifeline {
	path := filepath.Join(dir, "life")
	if err := unix.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	l := lifeline{t, make(chan *os.File, 1)}
	go func() {
		file, _ := os.Open(path)
		l.opened <- file
	}()
	return l
}

func (l lifeline) wantEnded() {
	l.t.Helper()
	ended := make(chan struct{})
	go func() {
		file := <-l.opened
		defer file.Close()
		_, _ = io.Copy(io.Discard, file)
		close(ended)
	}()
	if !closedWithin(ended, 15*time.Second) {
		l.t.Error("a process outlived its command")
	}
}

// cancelWhenMade returns a context that ends once dir/ready exists.
func cancelWhenMade(t *testing.T, dir string) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for ctx.Err() == nil && !exists(filepath.Join(dir, "ready")) {
			time.Sleep(5 * time.Millisecond)
		}
	}()
	return ctx
}

func TestRunReportsWhatHappened(t *testing.T) {
	for script, want := range map[string]Exit{
		"cat; echo err >&2; exit 3":        {Code: 3},
		"cat; echo err >&2; kill -TERM $$": {Code: -1, Signal: "SIGTERM"},
	} {
		got, err := Run(t.Context(), shell("", script), RunOptions{Stdin: "in"})
		if err != nil || got.Exit != want || string(got.Stdout.Head) != "in" || string(got.Stderr.Head) != "err\n" {
			t.Errorf("%s: %+v, %v", script, got, err)
		}
	}
}

func TestNoInputIsNotAPipe(t *testing.T) {
	if got, err := Run(t.Context(), shell("", "test -c /dev/stdin"), RunOptions{}); err != nil || got.Code != 0 {
		t.Fatalf("%+v, %v", got, err)
	}
}

func TestUnreadInputDoesNotBlock(t *testing.T) {
	got, err := Run(t.Context(), shell("", "exit 0"), RunOptions{Stdin: strings.Repeat("x", 4<<20)})
	if err != nil || got.Code != 0 {
		t.Fatalf("%+v, %v", got, err)
	}
}

func TestEnvironmentIsSmall(t *testing.T) {
	t.Setenv("SERVER_SECRET", "hunter2")
	t.Setenv("LC_TIME", "C")
	t.Setenv("TZ", "UTC")
	got, _ := Run(t.Context(), Command{Argv: []string{"env"}, Env: []string{"TZ=Asia/Tokyo"}}, RunOptions{})
	env := string(got.Stdout.Head)
	if strings.Contains(env, "hunter2") || strings.Contains(env, "TZ=UTC") || !strings.Contains(env, "LC_TIME=C") || !strings.Contains(env, "TZ=Asia/Tokyo") {
		t.Errorf("environment:\n%s", env)
	}
	got, err := Run(t.Context(), Command{Argv: []string{"env"}, EmptyEnv: true}, RunOptions{})
	if err != nil || len(got.Stdout.Head) > 0 {
		t.Errorf("empty environment: %s, %v", got.Stdout.Head, err)
	}
}

func TestFailuresToStartNameTheirCause(t *testing.T) {
	dir := tempTree(t, map[string]string{"crlf": "#!/bin/sh\r\necho\r\n", "bom": "\uFEFF#!/bin/sh\n", "data": "", "planted": "#!/bin/sh\n"})
	if err := os.Chmod(filepath.Join(dir, "data"), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for want, c := range map[string]Command{
		"not found on PATH": {Argv: []string{"planted"}, Env: []string{"PATH=.:"}},
		"not found at":      {Argv: []string{"./absent"}},
		"not executable":    {Argv: []string{"./data"}},
		"CRLF":              {Argv: []string{"./crlf"}},
		"byte order mark":   {Argv: []string{"./bom"}},
		"NUL":               {Argv: []string{"echo", "a\x00"}},
		"long text":         {Argv: []string{"echo", strings.Repeat("x", 4<<20)}},
		"does not exist":    {Argv: []string{"echo"}, Dir: "absent"},
		"is not a folder":   {Argv: []string{"echo"}, Dir: "data"},
	} {
		if _, err := Run(t.Context(), c, RunOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

func TestCancellingEndsTheTree(t *testing.T) {
	scripts := []string{"sleep 60 & touch ready; wait", "trap '' TERM; (sleep 60 &); touch ready; sleep 60"}
	if runtime.GOOS == "linux" {
		scripts = append(scripts,
			"env -i setsid sh -c 'touch ready; sleep 60' & wait",
			"(setsid sh -c 'sleep 0.1; touch ready; sleep 60' >/dev/null 2>&1 &); sleep 60")
	}
	for _, script := range scripts {
		t.Run(script, func(t *testing.T) {
			dir := tempTree(t, nil)
			life := newLifeline(t, dir)
			if _, err := Run(cancelWhenMade(t, dir), shell(dir, "exec 9>life; "+script), RunOptions{}); !errors.Is(err, context.Canceled) {
				t.Errorf("error: %v", err)
			}
			life.wantEnded()
		})
	}
}

func TestBackgroundChildrenEndWithTheCommand(t *testing.T) {
	dir := tempTree(t, nil)
	life := newLifeline(t, dir)
	got, err := Run(t.Context(), shell(dir, "exec 9>life; sleep 60 & echo done"), RunOptions{})
	if err != nil || string(got.Stdout.Head) != "done\n" {
		t.Errorf("%+v, %v", got, err)
	}
	life.wantEnded()
}

func TestChildTalksAndStops(t *testing.T) {
	for script, want := range map[string]Exit{
		"cat":                         {Code: 0},
		"cat; exec sleep 60":          {Code: -1, Signal: "SIGTERM"},
		"trap '' TERM; cat; sleep 60": {Code: -1, Signal: "SIGKILL"},
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			var stderr strings.Builder
			child, err := Start(shell("", "echo up >&2; "+script), &stderr)
			if err != nil {
				t.Fatal(err)
			}
			_, _ = child.Stdin.Write([]byte("ping\n"))
			if line, _ := bufio.NewReader(child.Stdout).ReadString('\n'); line != "ping\n" {
				t.Errorf("read %q", line)
			}
			if got := child.Stop(time.Second); got != want || child.Kill() != want || stderr.String() != "up\n" {
				t.Errorf("ended with %v and stderr %q", got, stderr.String())
			}
		})
	}
}

func TestOpenBrowser(t *testing.T) {
	dir := tempTree(t, map[string]string{"browser": "#!/bin/sh\necho \"$1\" >\"$0.tmp\"; mv \"$0.tmp\" \"$(dirname \"$0\")/ready\"\n"})
	t.Setenv("BROWSER", filepath.Join(dir, "browser"))
	if err := OpenBrowser("file:///notes.txt"); err == nil {
		t.Error("opened a file")
	}
	const address = "http://127.0.0.1:1/?a=1&b=$x"
	if err := OpenBrowser(address); err != nil {
		t.Fatal(err)
	}
	<-cancelWhenMade(t, dir).Done()
	if got, _ := os.ReadFile(filepath.Join(dir, "ready")); string(got) != address+"\n" {
		t.Errorf("the browser got %q", got)
	}
}
