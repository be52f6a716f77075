package upstream

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcptool/mcptool/exec"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/wire"
)

// exitGrace is how long a child has to exit after its stdin closes, and again after it is asked to.
const exitGrace = 500 * time.Millisecond

// A stdio is a link to a child process.
type stdio struct {
	session *session
	child   *exec.Child
	output  *outputTail
	// outbox has no buffer, so a call that gives up while the child is not reading is never sent.
	outbox chan *outgoing
	pulse  pulse
}

// spawn starts the child. It tries initialize first, as some servers exit on any other first message.
func (c *Client) spawn(ctx context.Context) (*session, error) {
	command, err := c.settings.Command()
	if err != nil {
		return nil, err
	}
	c.output.reset()
	child, err := exec.Start(command, &c.output)
	if err != nil {
		return nil, err
	}
	s := c.newSession()
	l := &stdio{session: s, child: child, output: &c.output, outbox: make(chan *outgoing), pulse: pulse{session: s}}
	s.link = l
	go l.read(c.settings.MaxMessage)
	go l.write()
	err = s.initialize(ctx)
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused && s.discover(ctx) == nil {
		return s, nil
	}
	return s, err
}

func (l *stdio) send(ctx context.Context, m *outgoing) error {
	l.pulse.sending(ctx, m)
	select {
	case l.outbox <- m:
		return nil
	case <-l.session.ctx.Done():
		return notDelivered{context.Cause(l.session.ctx)}
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *stdio) write() {
	for {
		select {
		case <-l.session.ctx.Done():
			return
		case m := <-l.outbox:
			if _, err := l.child.Stdin.Write(append(m.data, '\n')); err != nil {
				why := l.awaitExit()
				l.session.retire(why)
				l.session.settle(m.id, answer{err: notDelivered{why}})
			}
		}
	}
}

func (l *stdio) read(limit int) {
	in := wire.NewLineReader(l.child.Stdout, 64<<10, func() int { return limit })
	for {
		line, err := in.Next()
		l.pulse.heard(line)
		if skipped, ok := errors.AsType[*wire.TooLongError](err); ok {
			if !l.session.failUnreadable(skipped.Identity, tooLargeError{limit}) {
				l.session.end(tooLargeError{limit})
			}
		} else if err != nil {
			break
		} else if !l.session.receive(line) {
			fmt.Fprintf(l.output, "%s\n", line)
		}
	}
	why := l.awaitExit()
	l.session.retire(why)
	// Once the writer takes this empty message, it has marked any write that failed as not delivered.
	select {
	case l.outbox <- &outgoing{}:
	case <-l.session.ctx.Done():
	}
	l.session.end(why)
}

// awaitExit waits for a child that has closed a pipe, kills it if it stays, and returns why it ended.
func (l *stdio) awaitExit() error {
	select {
	case <-l.child.Done():
		return fmt.Errorf("it ended with %s%s", l.child.Wait(), l.output)
	case <-time.After(exitGrace):
		l.child.Kill()
		return fmt.Errorf("it closed its standard input or output%s", l.output)
	}
}

func (l *stdio) close() { l.child.Stop(exitGrace) }

// maxQuoted is how many bytes of a server's own output an error may quote.
const maxQuoted = 2048

// An outputTail holds the end of a child's stderr, and of what it printed on stdout that was not MCP.
type outputTail struct {
	mu   sync.Mutex
	text []byte
	cut  bool
}

func (w *outputTail) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text = append(w.text, p...)
	if len(w.text) > maxQuoted {
		w.text, w.cut = w.text[len(w.text)-maxQuoted:], true
	}
	return len(p), nil
}

func (w *outputTail) reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text, w.cut = nil, false
}

// String returns the output as the last part of an error message. A line that was cut is left out:
// the rest of a secret in it could not be recognised and masked.
func (w *outputTail) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := string(w.text)
	if w.cut {
		_, text, _ = strings.Cut(text, "\n")
	}
	text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
	if text == "" {
		return ""
	}
	return "; its last output:\n" + phrase.Printable(text)
}
