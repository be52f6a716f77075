package stdio

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/inflight"
	"github.com/mcptool/mcptool/internal/quota"
	"github.com/mcptool/mcptool/internal/server"
	"github.com/mcptool/mcptool/internal/value"
	"github.com/mcptool/mcptool/internal/wire"
)

// A connection is an mcp.Connection that refuses a bad line and reads on, and that answers every request
// which came before the end of input. The SDK's own stdio transport ends the session in both cases.
type connection struct {
	life     context.Context
	budget   *inflight.Budget
	holder   quota.Holder
	out      *lineWriter
	endpoint *server.Endpoint
	runs     *runWatch
	dropped  atomic.Bool // by a mock
	session  atomic.Pointer[mcp.ServerSession]
	changed  chan struct{} // wakes Read

	// Only Read uses these.
	lines    *wire.LineReader
	reading  chan input        // set while a goroutine reads the next line
	queue    []jsonrpc.Message // read, and to be given to the SDK next
	someWait bool              // whether the backlog may hold anything
	wasFull  bool              // whether the backlog was full before the current line
	readErr  error

	mu      sync.Mutex
	pending map[jsonrpc.ID]*pendingRequest
	backlog backlog
	newest  jsonrpc.ID          // of the latest request
	asked   map[jsonrpc.ID]bool // our requests that have no answer yet
	writing int                 // messages that are not yet written, and not in pending
	closed  bool
}

type input struct {
	line []byte
	err  error
}

func (c *connection) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (*connection) SessionID() string { return "" }

func (c *connection) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.wake()
	return nil
}

func (c *connection) wake() { signal(c.changed) }

func (c *connection) isAnswered() bool { return len(c.pending)+c.writing == 0 }

// version is the client's revision of MCP, or empty until the SDK has accepted a first request.
func (c *connection) version() string {
	if session := c.session.Load(); session != nil && session.InitializeParams() != nil {
		return session.InitializeParams().ProtocolVersion
	}
	return ""
}

func (c *connection) Read(context.Context) (jsonrpc.Message, error) {
	for len(c.queue) == 0 {
		var ready *jsonrpc.Request
		var pause time.Duration
		if c.someWait {
			c.mu.Lock()
			ready, pause = c.backlog.next(), c.pause()
			c.someWait, c.wasFull = c.backlog.bytes > 0, c.backlog.isFull()
			c.mu.Unlock()
		}
		switch {
		case ready != nil:
			return ready, nil
		case c.readErr != nil:
			if c.drain() {
				return nil, c.readErr
			}
		case pause > 0:
			select {
			case <-c.changed:
			case <-time.After(pause):
			}
		case c.someWait || c.reading != nil:
			c.readUnlessChanged()
		default:
			c.acceptLine(c.lines.Next())
		}
	}
	message := c.queue[0]
	c.queue[0] = nil
	c.queue = c.queue[1:]
	return message, nil
}

// readUnlessChanged reads on a goroutine, so that a waiting request can start while the input is quiet.
func (c *connection) readUnlessChanged() {
	if c.reading == nil {
		reading := make(chan input, 1)
		c.reading = reading
		go func() {
			line, err := c.lines.Next()
			reading <- input{line, err}
		}()
	}
	select {
	case read := <-c.reading:
		c.reading = nil
		c.acceptLine(read.line, read.err)
	case <-c.changed:
	}
}

// drain follows the end of input. It ends one thing that would wait for the client for ever,
// or else waits for a change. It returns true once nothing is left.
func (c *connection) drain() bool {
	c.mu.Lock()
	done, ending := c.closed || c.isAnswered(), c.endOne()
	c.mu.Unlock()
	if ending != nil {
		c.queue = append(c.queue, ending)
	} else if !done {
		<-c.changed
	}
	return done
}

func (c *connection) endOne() jsonrpc.Message {
	for id := range c.asked {
		delete(c.asked, id)
		return &jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "its input has ended"}}
	}
	for id, request := range c.backlog.listening {
		delete(c.backlog.listening, id)
		request.cancelled = true
		return &jsonrpc.Request{Method: methodCancelled, Params: append(appendID([]byte(`{"requestId":`), id), '}')}
	}
	return nil
}

func (c *connection) acceptLine(line []byte, err error) {
	if tooLong, ok := errors.AsType[*wire.TooLongError](err); ok {
		why := fmt.Sprintf("the request is larger than the limit of %d bytes (limits.request)", tooLong.Limit)
		c.refuse(invalidRequest(tooLong.ID, why), nil)
		return
	}
	c.readErr = err
	line = bytes.TrimSpace(line)
	if bytes.HasPrefix(line, []byte("[")) {
		c.acceptBatch(line)
	} else if len(line) > 0 {
		c.accept(line, nil)
	}
}

// accept passes one message on towards the SDK, or refuses it. group is nil outside a batch.
func (c *connection) accept(data []byte, group *batch) {
	message, err := decodeMessage(data)
	if err != nil {
		c.refuse(unreadable(data, err), group)
		return
	}
	request, isRequest := message.(*jsonrpc.Request)
	switch {
	case !isRequest:
		c.mu.Lock()
		delete(c.asked, message.(*jsonrpc.Response).ID)
		c.mu.Unlock()
	case request.IsCall():
		if refusal := c.track(request, group); refusal != nil {
			c.refuse(refusal, group)
		}
		return
	case request.Method == methodCancelled:
		c.cancel(wire.ParseID(value.Members(request.Params)["requestId"]))
	}
	c.queue = append(c.queue, message)
	if group != nil {
		group.add(nil)
	}
}

// track makes a request pending, or returns its refusal.
func (c *connection) track(request *jsonrpc.Request, group *batch) *jsonrpc.Response {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending[request.ID] != nil {
		return invalidRequest(jsonrpc.ID{}, "a request that is still running has this id")
	}
	p := &pendingRequest{batch: group}
	if !c.schedule(p, request) {
		return &jsonrpc.Response{ID: request.ID, Error: server.Unavailable(inflight.Busy("waiting requests"))}
	}
	c.pending[request.ID], c.newest = p, request.ID
	c.runs.note(len(c.pending) - len(c.backlog.listening)) // A subscription only waits.
	return nil
}

func (c *connection) refuse(refusal *jsonrpc.Response, group *batch) {
	if group == nil {
		c.out.writeLine(encodeMessage(refusal), false)
	} else {
		group.add(refusal)
	}
}

func (c *connection) Write(_ context.Context, message jsonrpc.Message) error {
	response, isResponse := message.(*jsonrpc.Response)
	c.mu.Lock()
	var request pendingRequest
	if !isResponse {
		if ours := message.(*jsonrpc.Request); ours.IsCall() {
			c.asked[ours.ID] = true
		}
	} else if p := c.pending[response.ID]; p != nil {
		request = *p
		delete(c.pending, response.ID)
		delete(c.backlog.listening, response.ID)
	}
	c.writing++
	// Only an answer that has a later request behind it waits, so a client that calls one at a time never does.
	_, moreExpected := c.pending[c.newest]
	c.mu.Unlock()

	if failure := c.endpoint.TakeFault(message); failure != nil && c.misbehave(failure.Fault) {
		message = nil
	}
	// Clients of the revisions with sessions still get an answer to a request that they cancelled.
	if request.cancelled && c.version() >= server.FirstStateless {
		message = nil
	}
	if request.batch != nil {
		request.batch.add(message)
	} else if message != nil {
		c.out.writeLine(encodeMessage(message), isResponse && moreExpected)
	}
	if request.release != nil {
		request.release()
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.writing--
	if request.started {
		c.backlog.running--
	}
	c.wake()
	return nil
}
