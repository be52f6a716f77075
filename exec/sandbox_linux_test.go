package exec

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// mechanisms holds each mechanism as it acts on this kernel and on the oldest that it supports.
var mechanisms = map[string]mechanism{}

func eachMechanism(t *testing.T, test func(t *testing.T, sandbox func(Policy) RunOptions)) {
	if abi := landlockABI(); abi >= abiTruncate {
		mechanisms["landlock"], mechanisms["oldest landlock"] = landlock{abi: abi}, landlock{abi: abiTruncate}
	}
	for name, m := range mechanisms {
		t.Run(name, func(t *testing.T) {
			test(t, func(p Policy) RunOptions {
				p.Home = t.Name()
				return RunOptions{Sandbox: &Sandbox{p, func() (mechanism, error) { return m, nil }}}
			})
		})
	}
}

func mustRun(t *testing.T, c Command, opts RunOptions) Result {
	t.Helper()
	result, err := Run(t.Context(), c, opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestSandboxPassesEverythingThrough(t *testing.T) {
	eachMechanism(t, func(t *testing.T, sandbox func(Policy) RunOptions) {
		dir := tempTree(t, map[string]string{"crlf": "#!/bin/sh\r\n"})
		opts := sandbox(Policy{Write: []string{dir}})
		opts.Stdin = "in"
		c := shell(dir, `cat; printf '%s|' "$1" "$2" "$EXTRA" "$(pwd)" $(grep CapEff /proc/self/status) $(ls /proc/$$/fd | grep -c '^[4-9]'); exit 7`)
		c.Argv, c.Env = append(c.Argv, "sh", "\xff a", ""), []string{"EXTRA=x=y"}
		got := mustRun(t, c, opts)
		if want := "in\xff a||x=y|" + dir + "|CapEff:|0000000000000000|0|"; string(got.Stdout.Bytes) != want || got.Code != 7 {
			t.Errorf("got %q, %v, %s", got.Stdout.Bytes, got.Exit, got.Stderr.Bytes)
		}
		if _, err := Run(t.Context(), Command{Argv: []string{"./crlf"}, Dir: dir}, opts); err == nil || !strings.Contains(err.Error(), "CRLF") {
			t.Errorf("a script with CRLF: %v", err)
		}
	})
}

func TestCancellingEndsASandboxedTree(t *testing.T) {
	eachMechanism(t, func(t *testing.T, sandbox func(Policy) RunOptions) {
		dir := tempTree(t, nil)
		life := newLifeline(t, dir)
		c := shell(dir, "exec 9>life; (env -i setsid sh -c 'touch ready; sleep 60' >/dev/null 2>&1 &); sleep 60")
		if _, err := Run(cancelWhenMade(t, dir), c, sandbox(Policy{Write: []string{dir}})); !errors.Is(err, context.Canceled) {
			t.Errorf("error: %v", err)
		}
		life.wantEnded()
	})
}

func TestSupervisorsServeManyCommands(t *testing.T) {
	eachMechanism(t, func(t *testing.T, sandbox func(Policy) RunOptions) {
		var all sync.WaitGroup
		for i := range 6 {
			dir := tempTree(t, map[string]string{"own/f": fmt.Sprint(i), "other/f": "secret"})
			opts := sandbox(Policy{Write: []string{dir + "/own"}})
			all.Go(func() {
				for round := range 6 {
					// These are killed at about the moment that they end, which must harm no other.
					brief, cancel := context.WithTimeout(t.Context(), time.Duration(round+1)*2*time.Millisecond)
					_, briefErr := Run(brief, shell(dir+"/own", "true"), opts)
					cancel()
					got, err := Run(t.Context(), shell(dir+"/own", "cat f ../other/f"), opts)
					if briefErr != nil || err != nil || string(got.Stdout.Bytes) != fmt.Sprint(i) || got.Code != 1 {
						t.Errorf("%+v, %v, %v", got, briefErr, err)
					}
				}
			})
		}
		all.Wait()
	})
}

func TestLinksToProtectedFilesStay(t *testing.T) {
	eachMechanism(t, func(t *testing.T, sandbox func(Policy) RunOptions) {
		dir := tempTree(t, map[string]string{"work/conf/tools.yaml": "-> ../real.yaml", "work/real.yaml": "kept", "work/conf/sub/f": "", "work/out": "-> ../outside", "outside/f": "secret"})
		work := dir + "/work"
		opts := sandbox(Policy{Write: []string{work}, Locked: []string{work + "/conf/tools.yaml"}})
		got := mustRun(t, shell(work, "rm conf/tools.yaml; mv conf moved; echo x >real.yaml; cat out/f conf/tools.yaml; touch conf/sub/new"), opts)
		if string(got.Stdout.Bytes) != "kept" || got.Code != 0 {
			t.Errorf("%s\n%s", got.Stdout.Bytes, got.Stderr.Bytes)
		}
	})
}

func TestLockedFilesThatAppearAreSetAside(t *testing.T) {
	eachMechanism(t, func(t *testing.T, sandbox func(Policy) RunOptions) {
		dir := tempTree(t, map[string]string{"work/f": "", "other/mcp.json": "theirs"})
		work := dir + "/work"
		locked := []string{work + "/.mcp.json", work + "/.vscode/mcp.json", work + "/.cursor/mcp.json", work + "/.gemini/settings.json"}
		c := shell(work, "echo x >.mcp.json; ln -s ../other .vscode; mkdir .cursor .gemini; echo x >.cursor/mcp.json; chmod 0 .cursor")
		got := mustRun(t, c, sandbox(Policy{Write: []string{work}, Locked: locked}))
		for _, path := range locked {
			if exists(path) {
				t.Errorf("%s was left", path)
			}
		}
		kept, _ := filepath.Glob(work + "/.mcp.json.refused-*")
		if len(got.Notes) != 3 || len(kept) != 1 || !exists(dir+"/other/mcp.json") || !exists(work+"/.gemini") {
			t.Errorf("notes %q, kept %q", got.Notes, kept)
		}
	})
}

func TestReplacingALockedFileDoesNotUnlockIt(t *testing.T) {
	eachMechanism(t, func(t *testing.T, sandbox func(Policy) RunOptions) {
		dir := tempTree(t, map[string]string{"work/tools.yaml": "old", "work/sub/f": "", "new": "new"})
		file := dir + "/work/tools.yaml"
		replaced := make(chan error)
		go func() {
			<-cancelWhenMade(t, dir+"/work/sub").Done()
			err := ReplaceFile(dir+"/new", file)
			_ = os.WriteFile(dir+"/work/sub/go", nil, 0o600)
			replaced <- err
		}()
		c := shell(dir+"/work", "touch sub/ready; until [ -e sub/go ]; do sleep 0.01; done; echo changed >tools.yaml")
		mustRun(t, c, sandbox(Policy{Write: []string{dir + "/work"}, Locked: []string{file}}))
		refusal := <-replaced
		if got, _ := os.ReadFile(file); string(got) == "changed\n" {
			t.Fatal("the command changed the file")
		}
		if refusal != nil && ReplaceFile(dir+"/new", file) != nil {
			t.Errorf("still refused after the command: %v", refusal)
		}
	})
}

// TestDial is also the program that TestSocketsAreClosed runs in the sandbox.
func TestDial(t *testing.T) {
	network, address := "tcp", flag.Arg(1)
	if flag.NArg() == 2 {
		network = flag.Arg(0)
	} else {
		address = listen(t, network, "127.0.0.1:0")
	}
	conn, err := net.Dial(network, address)
	if err != nil {
		t.Fatal(err)
	}
	conn.Close()
}

func listen(t *testing.T, network, address string) string {
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener.Addr().String()
}

func TestSocketsAreClosed(t *testing.T) {
	self, _ := os.Executable()
	eachMechanism(t, func(t *testing.T, sandbox func(Policy) RunOptions) {
		dir := tempTree(t, nil)
		bus := listen(t, "unix", dir+"/bus")
		t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+bus+",guid=1")
		abstract := listen(t, "unix", fmt.Sprintf("@mcptool-test-%d", unix.Getpid()))
		tcp := listen(t, "tcp", "127.0.0.1:0")
		for _, test := range []struct {
			network, address string
			noNetwork, want  bool
		}{
			{"tcp", tcp, false, true}, {"tcp", tcp, true, false},
			{"unix", bus, false, false}, {"unix", bus, true, false},
			{"unix", abstract, false, false}, {"unix", abstract, true, false},
		} {
			c := Command{Argv: []string{self, "-test.run=^TestDial$", test.network, test.address}, Dir: dir}
			got := mustRun(t, c, sandbox(Policy{Write: []string{dir}, Read: []string{self}, NoNetwork: test.noNetwork}))
			if want := map[bool]string{true: "PASS", false: "dial " + test.network}[test.want]; !strings.Contains(string(got.Stdout.Bytes), want) {
				t.Errorf("%+v: %s%s", test, got.Stdout.Bytes, got.Stderr.Bytes)
			}
		}
	})
}
