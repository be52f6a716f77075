package stdio

import (
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcptool/mcptool/internal/inflight"
	"github.com/mcptool/mcptool/internal/server"
)

// A request that cannot start waits in a backlog, so that what follows it is still read: a cancellation,
// an answer, or a small call behind a large one.

const (
	maxRunning = 1024
	// Reading pauses while this many bytes of requests wait. Each counts waitingSize beyond its text.
	maxBacklog  = 32 << 20
	waitingSize = 512
	// maxStall is how long large requests that get no room may keep the rest unread. Further ones are then refused.
	maxStall = time.Second
)

// A pendingRequest has been read and not yet answered.
type pendingRequest struct {
	waiting   *jsonrpc.Request // nil once the SDK has it, or it is refused
	started   bool
	batch     *batch
	cancelled bool
	// These are set only for a large request.
	stopWaiting, release func()
}

// A backlog is guarded by its connection's lock.
type backlog struct {
	ready     []*pendingRequest // those that wait only for a running one to end
	admitting int               // how many wait for the budget
	bytes     int
	moved     time.Time // when a request last joined or left
	running   int
	listening map[jsonrpc.ID]*pendingRequest // the running ones that last until they are cancelled
}

func (b *backlog) isFull() bool { return b.bytes >= maxBacklog }

func (b *backlog) join(p *pendingRequest, request *jsonrpc.Request) {
	p.waiting = request
	b.bytes += waitingSize + len(request.Params)
	b.moved = time.Now()
}

// leave returns nil if p does not wait.
func (b *backlog) leave(p *pendingRequest) *jsonrpc.Request {
	request := p.waiting
	if request != nil {
		p.waiting = nil
		b.bytes -= waitingSize + len(request.Params)
		b.moved = time.Now()
	}
	return request
}

func (b *backlog) start(p *pendingRequest, request *jsonrpc.Request) {
	p.started = true
	b.running++
	if request.Method == server.MethodListen {
		b.listening[request.ID] = p
	}
}

// next starts the oldest request that is ready, if there is a place for it.
func (b *backlog) next() *jsonrpc.Request {
	for len(b.ready) > 0 && b.running < maxRunning {
		p := b.ready[0]
		b.ready[0] = nil
		b.ready = b.ready[1:]
		if request := b.leave(p); request != nil {
			b.start(p, request)
			return request
		}
	}
	return nil
}

// schedule queues a request for the SDK or makes it wait. It returns false if it can do neither. The lock is held.
func (c *connection) schedule(p *pendingRequest, request *jsonrpc.Request) bool {
	cost := inflight.Cost(request.Params)
	if request.Method == "initialize" {
		cost = 0 // What follows it must not overtake it.
	}
	switch {
	case cost == 0 && len(c.backlog.ready) == 0 && c.backlog.running < maxRunning:
		c.backlog.start(p, request)
		c.queue = append(c.queue, request)
		return true
	case c.wasFull && !server.IsAnswer(request.Method, request.Params):
		return false
	case cost == 0:
		c.backlog.join(p, request)
		c.backlog.ready = append(c.backlog.ready, p)
	default:
		c.backlog.join(p, request)
		c.backlog.admitting++
		var ctx context.Context
		ctx, p.stopWaiting = context.WithCancel(c.life)
		go c.admit(ctx, p, request, cost)
	}
	c.someWait = true
	return true
}

func (c *connection) admit(ctx context.Context, p *pendingRequest, request *jsonrpc.Request, cost int) {
	defer p.stopWaiting()
	server.SetCost(request, cost)
	release, err := c.budget.Admit(ctx, c.holder, cost, time.Now(), func() bool { return server.IsAnswer(request.Method, request.Params) })
	c.mu.Lock()
	c.backlog.admitting--
	waits := p.waiting != nil
	if err != nil {
		c.backlog.leave(p)
	} else if waits {
		p.release = release
		c.backlog.ready = append(c.backlog.ready, p)
	} else {
		release()
	}
	c.mu.Unlock()
	c.wake()
	if err != nil && waits {
		c.fail(request.ID, err)
	}
}

// fail answers a pending request that the SDK will never see.
func (c *connection) fail(id jsonrpc.ID, why error) {
	_ = c.Write(c.life, &jsonrpc.Response{ID: id, Error: server.Unavailable(why)}) // It never fails.
}

// cancel notes a cancellation, and answers the request if that has not started.
func (c *connection) cancel(id jsonrpc.ID) {
	c.mu.Lock()
	p := c.pending[id]
	if p != nil {
		p.cancelled = true
	}
	waited := p != nil && c.backlog.leave(p) != nil
	c.mu.Unlock()
	if !waited {
		return
	}
	if p.stopWaiting != nil {
		p.stopWaiting()
	}
	c.fail(id, inflight.ErrCancelled)
}

// pause returns how long reading should wait for room in the backlog. It does not when running calls
// may depend on the input, as the client owes an answer. The lock is held.
func (c *connection) pause() time.Duration {
	switch {
	case !c.backlog.isFull() || len(c.asked) > 0 || c.closed:
		return 0
	case c.backlog.admitting > 0:
		return maxStall - time.Since(c.backlog.moved)
	}
	return maxStall
}
