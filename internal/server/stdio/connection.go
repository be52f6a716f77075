// Package stdio serves MCP to one client, as lines of JSON on two streams.
package stdio

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/server"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
	"github.com/mcptool/mcptool/internal/wire"
)

// Reading pauses while this many requests, or this many bytes of them, await their answers.
const (
	maxInFlight      = 1024
	maxBytesInFlight = 64 << 20
)

// Serve serves one client until its input ends and is answered, its output closes, or ctx ends.
func Serve(ctx context.Context, e *engine.Engine, view tool.View, in io.Reader, out io.Writer) error {
	life, end := context.WithCancel(ctx)
	defer end()
	in, restore := polled(in, out)
	defer restore()
	c := &connection{
		lines:   wire.NewLineReader(in, 64<<10, func() int { return e.Now().Limits.Request }),
		out:     newLineWriter(out, end),
		pending: map[jsonrpc.ID]pendingRequest{},
		asked:   map[jsonrpc.ID]bool{},
	}
	c.changed.L = &c.mu
	link := &server.Link{Life: life, Notify: func(notice *jsonrpc.Request) { c.out.writeLine(encodeMessage(notice), false) }}
	session, err := server.NewEndpoint(life, e, view, server.Options{}).SDK().Connect(link.Attach(life), c, nil)
	if err != nil {
		return err
	}
	c.session.Store(session)
	// A read of standard input cannot be interrupted, so the session is not waited for once life ends.
	ended := make(chan error, 1)
	go func() {
		err := session.Wait()
		c.out.flush()
		ended <- err
	}()
	select {
	case err = <-ended:
	case <-life.Done():
	}
	return err
}

// A connection is an mcp.Connection that refuses a bad line and reads on, and that answers every request
// which came before the end of input. The SDK's own stdio transport ends the session in both cases.
type connection struct {
	lines   *wire.LineReader
	out     *lineWriter
	session atomic.Pointer[mcp.ServerSession]
	queue   []jsonrpc.Message // read, and not yet given to the SDK
	readErr error

	mu      sync.Mutex
	changed sync.Cond
	pending map[jsonrpc.ID]pendingRequest
	newest  jsonrpc.ID          // of the latest request
	asked   map[jsonrpc.ID]bool // our requests that have no answer yet
	bytes   int                 // of the pending requests
	writing int                 // answers that have left pending but are not yet written
	closed  bool
}

type pendingRequest struct {
	batch     *batch
	bytes     int
	listens   bool // it lasts until it is cancelled
	cancelled bool
}

// A batch collects the answers to the requests of one line.
type batch struct {
	open    int      // answers still to come, plus one while the line is being read
	answers [][]byte // in parts, with a comma before each answer
}

func (c *connection) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (*connection) SessionID() string { return "" }

func (c *connection) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.changed.Broadcast()
	return nil
}

// version is the client's revision of MCP, or empty until the SDK has accepted a first request.
func (c *connection) version() string {
	if session := c.session.Load(); session != nil && session.InitializeParams() != nil {
		return session.InitializeParams().ProtocolVersion
	}
	return ""
}

func (c *connection) Read(context.Context) (jsonrpc.Message, error) {
	for len(c.queue) == 0 {
		if c.readErr != nil {
			return c.drain()
		}
		line, err := c.lines.Next()
		if tooLong, ok := errors.AsType[*wire.TooLongError](err); ok {
			why := fmt.Sprintf("the request is larger than the limit of %d bytes (limits.request)", tooLong.Limit)
			c.refuse(invalidRequest(tooLong.ID, why), nil)
			continue
		}
		c.readErr = err
		line = bytes.TrimSpace(line)
		if bytes.HasPrefix(line, []byte("[")) {
			c.acceptBatch(line)
		} else if len(line) > 0 {
			c.accept(line, nil)
		}
	}
	message := c.queue[0]
	c.queue[0] = nil
	c.queue = c.queue[1:]
	return message, nil
}

// drain follows the end of input. It ends what would wait for the client for ever, and waits for the rest.
func (c *connection) drain() (jsonrpc.Message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for !c.closed && len(c.pending)+c.writing > 0 {
		for id := range c.asked {
			delete(c.asked, id)
			return &jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "its input has ended"}}, nil
		}
		for id, request := range c.pending {
			if request.listens && !request.cancelled {
				c.markCancelled(id)
				return &jsonrpc.Request{Method: methodCancelled, Params: append(appendID([]byte(`{"requestId":`), id), '}')}, nil
			}
		}
		c.changed.Wait()
	}
	return nil, c.readErr
}

func (c *connection) acceptBatch(line []byte) {
	items, err := server.SplitBatch(line)
	if err != nil {
		c.refuse(unreadable(line, err), nil)
		return
	}
	if c.version() >= server.FirstWithoutBatches {
		c.refuse(invalidRequest(jsonrpc.ID{}, "MCP has no batches since revision "+server.FirstWithoutBatches), nil)
		return
	}
	group := &batch{open: 1}
	for _, item := range items {
		c.accept(item, group)
	}
	c.addToBatch(nil, group)
}

// accept queues one message for the SDK, or refuses it. group is nil outside a batch.
func (c *connection) accept(data []byte, group *batch) {
	message, err := decodeMessage(data)
	switch {
	case err != nil:
		c.refuse(unreadable(data, err), group)
	case !c.track(message, group):
		c.refuse(invalidRequest(jsonrpc.ID{}, "a request that is still running has this id"), group)
	default:
		c.queue = append(c.queue, message)
	}
}

// track notes what a message begins or ends. It returns false for a request whose ID is in use.
func (c *connection) track(message jsonrpc.Message, group *batch) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	request, isRequest := message.(*jsonrpc.Request)
	switch {
	case !isRequest:
		delete(c.asked, message.(*jsonrpc.Response).ID)
	case request.IsCall():
		for c.mustPause() {
			c.changed.Wait()
		}
		if _, running := c.pending[request.ID]; running {
			return false
		}
		c.newest = request.ID
		c.bytes += len(request.Params)
		c.pending[request.ID] = pendingRequest{batch: group, bytes: len(request.Params), listens: request.Method == server.MethodListen}
		if group != nil {
			group.open++
		}
	case request.Method == methodCancelled:
		c.markCancelled(wire.ParseID(value.Members(request.Params)["requestId"]))
	}
	return true
}

// mustPause reports whether too much is in flight. Reading goes on regardless while running calls
// may depend on it: when the client owes an answer, or part of a batch has yet to reach the SDK.
func (c *connection) mustPause() bool {
	full := len(c.pending)+c.writing >= maxInFlight || c.bytes >= maxBytesInFlight
	return full && len(c.asked) == 0 && len(c.queue) == 0 && !c.closed
}

func (c *connection) markCancelled(id jsonrpc.ID) {
	if request, ok := c.pending[id]; ok {
		request.cancelled = true
		c.pending[id] = request
	}
}

func (c *connection) refuse(refusal *jsonrpc.Response, group *batch) {
	if group == nil {
		c.out.writeLine(encodeMessage(refusal), false)
		return
	}
	c.mu.Lock()
	group.open++
	c.mu.Unlock()
	c.addToBatch(refusal, group)
}

func (c *connection) Write(_ context.Context, message jsonrpc.Message) error {
	response, isResponse := message.(*jsonrpc.Response)
	c.mu.Lock()
	var request pendingRequest
	if isResponse {
		request = c.pending[response.ID]
		c.bytes -= request.bytes
		delete(c.pending, response.ID)
	} else if ours := message.(*jsonrpc.Request); ours.IsCall() {
		c.asked[ours.ID] = true
	}
	c.writing++
	// Only an answer that has a later request behind it waits, so a client that calls one at a time never does.
	_, moreExpected := c.pending[c.newest]
	c.mu.Unlock()

	// Clients of the revisions with sessions still get an answer to a request that they cancelled.
	if request.cancelled && c.version() >= server.FirstStateless {
		message = nil
	}
	if request.batch != nil {
		c.addToBatch(message, request.batch)
	} else if message != nil {
		c.out.writeLine(encodeMessage(message), isResponse && moreExpected)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.writing--
	c.changed.Broadcast()
	return nil
}

// addToBatch counts one of a batch's answers, which may be nil, and writes the batch once it is whole.
func (c *connection) addToBatch(message jsonrpc.Message, group *batch) {
	c.mu.Lock()
	if message != nil {
		group.answers = append(group.answers, []byte(","))
		group.answers = append(group.answers, encodeMessage(message)...)
	}
	group.open--
	whole := group.open == 0 && group.answers != nil
	c.mu.Unlock()
	if whole {
		group.answers[0] = []byte("[")
		c.out.writeLine(append(group.answers, []byte("]")), false)
	}
}
