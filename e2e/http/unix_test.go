//go:build unix

package http_test

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
	"github.com/mcptool/mcptool/internal/testkit/tunneltest"
)

func TestStoppingDrainsRunningCalls(t *testing.T) {
	g := newGate(t)
	p := testkit.Tools(t, shop+g.tool)
	edge := useEdge(t, p, tunneltest.Authtoken)
	s := p.ServeHTTP("--tunnel-url", "shop.edge.test")
	streams, local, public := openStreams(s.Visitor), g.holdEverywhere(s.Visitor), g.holdEverywhere(throughEdge(s, edge, "https://shop.edge.test"))
	status := make(chan int)
	go func() { status <- s.Stop() }()
	testkit.Eventually(t, "the port to be free", func() bool {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
		if err == nil {
			conn.Close()
		}
		return err != nil
	})

	close(g.open)
	for _, answers := range []chan string{local, public} {
		for range cap(answers) {
			if got := receive(t, "an answer", answers); !strings.Contains(got, "let through") {
				t.Errorf("a running call got %s", got)
			}
		}
	}
	for range cap(streams) {
		receive(t, "an idle stream to end", streams)
	}
	if got := receive(t, "the exit", status); got != 0 {
		t.Errorf("exit status %d", got)
	}
}

func TestStoppingDoesNotWaitForAPerson(t *testing.T) {
	for _, version := range []string{testkit.WithSessions, testkit.OverSSE} {
		s := testkit.Tools(t, shop+"  drop: { description: Drop, confirm: true, mock: dropped }\n").ServeHTTP()
		asked, answer, options := make(chan bool, 1), make(chan string, 1), testkit.ClientOptions{Version: version}
		options.ElicitationHandler = func(ctx context.Context, _ *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			asked <- true
			<-ctx.Done()
			return nil, ctx.Err()
		}
		client := s.Connect("", options)
		go func() {
			if result, err := client.Try("drop", ""); err != nil {
				answer <- err.Error()
			} else {
				answer <- testkit.Text(result)
			}
		}()
		receive(t, "the question", asked)
		s.Stop()
		if got := receive(t, "the answer", answer); !strings.Contains(got, "stopped before the client answered") {
			t.Errorf("%s: the caller was told %s", version, got)
		}
	}
}

func TestTokenReachesNoLogOrChild(t *testing.T) {
	const token = "a-token-from-the-environment"
	p := testkit.Tools(t, shop+"  all: { description: x, command: [env] }\n")
	p.Env = append(p.Env, "MCPTOOL_TOKEN="+token+"\n")
	s := p.ServeHTTP()
	if s.Token != token {
		t.Fatalf("token show printed %q", s.Token)
	}
	s.Do("POST /api/add", "{}").Want(400)
	s.As(token+"x").Do("POST /api/add", sum).Want(401)
	seen := s.Do("POST /api/all", "").Want(200, "PATH=").Body
	s.Stop()
	seen += s.Stderr.String()
	for _, dir := range []string{p.Dir, p.Home} {
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			data, _ := os.ReadFile(path)
			seen += string(data)
			return nil
		})
	}
	if strings.Contains(seen, token) {
		t.Error("the token was given away")
	}
}

// A terminal is mcptool serve as a person runs it.
type terminal struct {
	t        *testing.T
	keyboard *os.File
	screen   testkit.Buffer
	exited   chan error
}

func serveOnTerminal(t *testing.T, p *testkit.Project, flag string) *terminal {
	command := p.Command("serve", flag, "--listen", "127.0.0.1:0")
	keyboard, err := pty.Start(command)
	if err != nil {
		t.Fatal(err)
	}
	term := &terminal{t: t, keyboard: keyboard, exited: make(chan error, 1)}
	go func() {
		_, _ = io.Copy(&term.screen, keyboard)
		term.exited <- command.Wait()
	}()
	t.Cleanup(func() {
		_ = command.Process.Kill()
		keyboard.Close()
		if t.Failed() {
			t.Logf("the screen:\n%s", &term.screen)
		}
	})
	return term
}

func (term *terminal) await(text string, times int) {
	term.t.Helper()
	testkit.Eventually(term.t, text, func() bool { return strings.Count(term.screen.String(), text) >= times })
}

func (term *terminal) interrupt() {
	term.t.Helper()
	fmt.Fprint(term.keyboard, "\x03")
	if err := receive(term.t, "the exit", term.exited); err != nil {
		term.t.Errorf("Ctrl-C: %v", err)
	}
}

func TestAuthtokenIsPastedOnceAndTheTokenIsShownEachTime(t *testing.T) {
	p := testkit.New(t, testkit.Files{"tools.yaml": shop, "browser": "#!/bin/sh\necho \"$1\" >\"$0.log\"\n", "browser.log": ""})
	if err := os.Chmod(p.Path("browser"), 0o700); err != nil {
		t.Fatal(err)
	}
	p.Env = append(p.Env, "BROWSER="+p.Path("browser"))
	useEdge(t, p, "")

	first := serveOnTerminal(t, p, "--tunnel")
	for i, authtoken := range []string{badAuthtoken, tunneltest.Authtoken} {
		first.await("Paste the authtoken", i+1)
		fmt.Fprint(first.keyboard, authtoken+"\r")
	}
	first.await(tunneltest.URL+"/mcp", 1)
	testkit.Eventually(t, "the browser", func() bool { return strings.Contains(p.Read("browser.log"), "your-authtoken") })
	first.interrupt()
	if screen := first.screen.String(); strings.Contains(screen, badAuthtoken) || strings.Contains(screen, tunneltest.Authtoken) {
		t.Error("an authtoken was shown")
	}

	second := serveOnTerminal(t, p, "--tunnel")
	token := strings.TrimSpace(p.Run("token", "show").Stdout)
	for _, term := range []*terminal{first, second} {
		term.await(`"url":"`+tunneltest.URL+`/mcp","headers":{"x-auth-token":"`+token+`"}`, 1)
	}
	second.interrupt()
}
