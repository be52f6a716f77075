package testkit

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A Node is a script of e2e/node, talked to a line at a time.
type Node struct {
	t     testing.TB
	stdin io.Writer
	lines chan string
}

// StartNode runs a script with url as its argument, until the test ends.
func (p *Project) StartNode(script, url string, env ...string) *Node {
	t := p.T
	command := exec.CommandContext(t.Context(), "node", filepath.Join(Root(), "e2e", "node", script), url)
	stderr := &Buffer{}
	command.Env, command.Stderr = append(env, p.Env...), stderr
	stdin, _ := command.StdinPipe()
	stdout, _ := command.StdoutPipe()
	p.must(command.Start())
	t.Cleanup(func() {
		_ = command.Wait()
		if t.Failed() {
			t.Logf("node's stderr:\n%s", stderr)
		}
	})
	n := &Node{t, stdin, make(chan string, 64)}
	go func() {
		defer close(n.lines)
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			n.lines <- lines.Text()
		}
	}()
	return n
}

// Send writes a line to the script.
func (n *Node) Send(line string) *Node {
	fmt.Fprintln(n.stdin, line)
	return n
}

// Want returns what follows start in the next line.
func (n *Node) Want(start string) string {
	n.t.Helper()
	var line string
	select {
	case line = <-n.lines:
	case <-time.After(Patience):
		n.t.Fatalf("gave up waiting for %s", start)
	}
	rest, ok := strings.CutPrefix(line, start)
	if !ok {
		n.t.Fatalf("node printed %q, want %q", line, start)
	}
	return rest
}
