package server

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/tool"
)

// A conversation is the tool.Client of a call that may span several requests.
type conversation struct {
	rounds *rounds
	call   *tool.Call
	cancel context.CancelFunc

	asking sync.Mutex           // one round at a time
	early  mcp.InputResponseMap // answers that came with the first request, before any question
	leg    *leg                 // the running part of the call; nil once it has its result
	after  string               // the requestState of the round before leg

	mu      sync.Mutex
	peer    *client         // the sender of the latest request
	request context.Context // that request's context, with which notices reach its stream
}

// await waits for the end of a leg. A client that gives up cancels the call.
func (c *conversation) await(ctx context.Context, l *leg) (*step, error) {
	select {
	case <-l.ended:
		return &l.step, nil
	case <-ctx.Done():
		c.cancel()
		return nil, ctx.Err()
	}
}

func (c *conversation) endLeg(reached step, next *leg) {
	c.leg.step = reached
	close(c.leg.ended)
	if c.after != "" {
		c.rounds.forgetLater(c.after)
	}
	c.leg, c.after = next, reached.state
}

func (c *conversation) finish(result *tool.Result) {
	c.asking.Lock()
	defer c.asking.Unlock()
	c.endLeg(step{call: c.call, result: result}, nil)
}

func (c *conversation) Ask(ctx context.Context, questions mcp.InputRequestMap) (mcp.InputResponseMap, error) {
	resume, err := suspend(ctx)
	if err != nil {
		return nil, err
	}
	defer resume()
	c.asking.Lock()
	defer c.asking.Unlock()
	if c.leg == nil || ctx.Err() != nil {
		return nil, context.Canceled
	}
	r := &round{conversation: c, next: newLeg(), answered: make(chan struct{}), missing: mcp.InputRequestMap{}, answers: mcp.InputResponseMap{}}
	for key, question := range questions {
		// A client may answer before it is asked, but not for the person who has to confirm.
		if answer := c.early[key]; answer != nil && key != tool.ConfirmKey && checkAnswer(question, answer) == nil {
			r.answers[key] = answer
		} else {
			r.missing[key] = question
		}
		delete(c.early, key)
	}
	if len(r.missing) == 0 {
		return r.answers, nil
	}
	asked := maps.Clone(r.missing)
	peer, _ := c.latest()
	if err := peer.canAnswer(asked); err != nil {
		return nil, err
	}
	if err := c.rounds.add(r); err != nil {
		return nil, err
	}
	c.endLeg(step{state: r.state, questions: asked}, r.next)
	select {
	case <-r.answered:
		return r.answers, nil
	case <-time.After(answerTimeout):
		return nil, tool.Errorf(tool.TimedOut, "the client did not answer within %s", answerTimeout)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *conversation) follow(request context.Context, peer *client) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.peer, c.request = peer, request
}

func (c *conversation) latest() (*client, context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.peer, c.request
}

func (c *conversation) Name() string {
	peer, _ := c.latest()
	return peer.Name()
}

func (c *conversation) Capabilities() *mcp.ClientCapabilities {
	peer, _ := c.latest()
	return peer.Capabilities()
}

func (c *conversation) WantsProgress() bool {
	peer, _ := c.latest()
	return peer.WantsProgress()
}

func (c *conversation) Progress(ctx context.Context, progress, total float64, message string) {
	if peer, request := c.latest(); request.Err() == nil {
		unlessEnded(ctx, func() { peer.Progress(request, progress, total, message) })
	}
}

func (c *conversation) Log(ctx context.Context, level string, data any) {
	if peer, request := c.latest(); request.Err() == nil {
		unlessEnded(ctx, func() { peer.Log(request, level, data) })
	}
}
