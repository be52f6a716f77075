package server

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// Without sessions, a server asks by answering "input required", and the client sends the request again with
// the answers. The call is suspended in between and never run twice, so its writes happen once. The state that
// the client holds is only a random name for the round, good for this view and this request alone.

const (
	patience    = 10 * time.Minute // for an answer
	replayGrace = time.Minute      // in which a round that is sent again gets the same outcome
	maxRounds   = 1000             // open at once in one view
)

// A reply is what a request carries from an earlier round.
type reply struct {
	state   string
	answers mcp.InputResponseMap
}

// A step is how far a call got: to its result, or to a round of questions.
type step struct {
	reached chan struct{}
	call    *tool.Call
	result  *tool.Result

	of        *conversation
	state     string
	questions mcp.InputRequestMap
	answers   chan mcp.InputResponseMap
	next      *step
}

func (s *step) inputRequired() (mcp.Result, error) {
	// The SDK labels this type by its contents, and the three kinds of request share its shape.
	return &mcp.CallToolResult{Content: []mcp.Content{}, InputRequests: s.questions, RequestState: s.state}, nil
}

type rounds struct {
	mu   sync.Mutex
	open map[string]*step
}

func (r *rounds) add(s *step) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open == nil {
		r.open = map[string]*step{}
	}
	if len(r.open) >= maxRounds {
		for state, old := range r.open {
			if old.next.isReached() {
				delete(r.open, state)
			}
		}
	}
	if len(r.open) < maxRounds {
		r.open[s.state] = s
	}
	return r.open[s.state] != nil
}

func (r *rounds) get(state string) *step {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.open[state]
}

func (r *rounds) remove(state string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.open, state)
}

func (s *step) isReached() bool {
	select {
	case <-s.reached:
		return true
	default:
		return false
	}
}

// A conversation is the tool.Client of a call that may span several requests.
type conversation struct {
	rounds *rounds
	call   *tool.Call
	cancel context.CancelFunc

	asking  sync.Mutex // one round at a time
	early   mcp.InputResponseMap
	pending *step

	mu      sync.Mutex
	peer    *client         // of the latest request
	request context.Context // of that request, which routes notices to it
}

// converse starts or resumes a call, and returns when it has a result or questions.
func (p *endpoint) converse(ctx context.Context, call *tool.Call, peer *client, given reply) (*step, error) {
	if given.state == "" {
		running, cancel := context.WithCancel(context.WithoutCancel(ctx))
		first := &step{reached: make(chan struct{})}
		c := &conversation{rounds: &p.rounds, call: call, cancel: cancel, early: given.answers, pending: first, peer: peer, request: ctx}
		call.Client = c
		go func() {
			defer context.AfterFunc(p.life, cancel)()
			result := p.engine.Call(running, call)
			cancel()
			c.asking.Lock()
			defer c.asking.Unlock()
			c.pending.call, c.pending.result = call, result
			close(c.pending.reached)
			c.pending = nil
		}()
		return c.await(ctx, first)
	}
	round := p.rounds.get(given.state)
	if round == nil || !sameRequest(round.of.call, call) {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "requestState is not valid for this request, or has expired: start again without it"}
	}
	if !answersAll(given.answers, round.questions) {
		return round, nil
	}
	c := round.of
	c.mu.Lock()
	c.peer, c.request = peer, ctx
	c.mu.Unlock()
	select {
	case round.answers <- given.answers:
	default:
	}
	return c.await(ctx, round.next)
}

func sameRequest(a, b *tool.Call) bool {
	return a.Class == b.Class && a.Name == b.Name && value.Equal(value.Plain(a.Raw), value.Plain(b.Raw))
}

func answersAll(answers mcp.InputResponseMap, questions mcp.InputRequestMap) bool {
	for key := range questions {
		if answers[key] == nil {
			return false
		}
	}
	return true
}

func (c *conversation) await(ctx context.Context, s *step) (*step, error) {
	select {
	case <-s.reached:
		return s, nil
	case <-ctx.Done():
		c.cancel()
		return nil, ctx.Err()
	}
}

func (c *conversation) Ask(ctx context.Context, questions mcp.InputRequestMap) (mcp.InputResponseMap, error) {
	defer tool.Pause(ctx)()
	c.asking.Lock()
	defer c.asking.Unlock()
	if c.pending == nil {
		return nil, context.Canceled
	}
	// A client may answer before it is asked, but not for the person who has to confirm.
	if early := c.early; questions[tool.ConfirmKey] == nil && answersAll(early, questions) {
		c.early = nil
		return early, nil
	}
	peer, _ := c.latest()
	if err := peer.canAnswer(questions); err != nil {
		return nil, err
	}
	round := c.pending
	round.of, round.state, round.questions = c, rand.Text(), questions
	round.answers, round.next = make(chan mcp.InputResponseMap, 1), &step{reached: make(chan struct{})}
	if !c.rounds.add(round) {
		return nil, tool.Errorf(tool.Refused, "%d calls are waiting for this client's answers already", maxRounds)
	}
	defer time.AfterFunc(patience, func() { c.rounds.remove(round.state) }).Reset(replayGrace)
	c.pending = round.next
	close(round.reached)
	expiry := time.NewTimer(patience)
	defer expiry.Stop()
	select {
	case answers := <-round.answers:
		return answers, nil
	case <-expiry.C:
		return nil, tool.Errorf(tool.TimedOut, "the client did not answer within %s", patience)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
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

func (c *conversation) Progress(_ context.Context, progress, total float64, message string) {
	if peer, request := c.latest(); request.Err() == nil {
		peer.Progress(request, progress, total, message)
	}
}

func (c *conversation) Log(_ context.Context, level string, data any) {
	if peer, request := c.latest(); request.Err() == nil {
		peer.Log(request, level, data)
	}
}
