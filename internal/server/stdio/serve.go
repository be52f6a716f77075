// Package stdio serves MCP to one client, as lines of JSON on two streams.
package stdio

import (
	"context"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/server"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/wire"
)

// Serve serves one client until its input ends and is answered, its output closes, or ctx ends.
// In the last case the calls are cancelled, and say so.
func Serve(ctx context.Context, e *engine.Engine, view tool.View, in io.Reader, out io.Writer) error {
	life, end := context.WithCancel(ctx)
	defer end()
	runs := newRunWatch()
	if input, restore := polled(in, out); input != nil {
		defer restore()
		in = input
		go runs.follow(life, useOneProcessor) // Only here, since a read that blocks would hold the one processor.
	}
	c := &connection{
		life:     life,
		budget:   e.Budget(),
		holder:   view.Caller.Holder(),
		lines:    wire.NewLineReader(in, 64<<10, func() int { return e.Now().Limits.Request }),
		out:      newLineWriter(out, end),
		endpoint: server.NewEndpoint(life, e, view, server.Options{FollowRoots: true}),
		runs:     runs,
		changed:  make(chan struct{}, 1),
		pending:  map[jsonrpc.ID]*pendingRequest{},
		backlog:  backlog{listening: map[jsonrpc.ID]*pendingRequest{}},
		asked:    map[jsonrpc.ID]bool{},
	}
	link := &server.Link{Life: life, Notify: func(notice *jsonrpc.Request) { c.out.writeLine(encodeMessage(notice), false) }}
	session, err := c.endpoint.SDK().Connect(link.Attach(life), c, nil)
	if err != nil {
		return err
	}
	c.session.Store(session)
	ended := make(chan error, 1)
	go func() {
		err := session.Wait()
		c.out.flush()
		ended <- err
	}()
	select {
	case err = <-ended:
	case <-life.Done():
		// A read of standard input cannot be interrupted, so the answers are waited for, and not the session.
		c.sendLastAnswers()
	}
	if c.dropped.Load() {
		return errDropped
	}
	return err
}

// sendLastAnswers gives up after server.LastAnswers, as the client may have stopped reading.
func (c *connection) sendLastAnswers() {
	ctx, done := context.WithTimeout(context.Background(), server.LastAnswers)
	go func() {
		defer done()
		server.Await(ctx, func() bool {
			c.mu.Lock()
			defer c.mu.Unlock()
			return c.isAnswered()
		})
		c.out.flush()
	}()
	<-ctx.Done()
}
