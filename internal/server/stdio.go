package server

import (
	"bufio"
	"context"
	"errors"
	"io"
	"iter"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/tool"
)

// So many requests, and so many bytes of them, are read ahead of their answers.
const (
	maxInFlight      = 1024
	maxBytesInFlight = 64 << 20
)

// ServeStdio serves one client until its input ends and is answered, its output closes, or ctx ends.
func ServeStdio(ctx context.Context, e *engine.Engine, view tool.View, in io.Reader, out io.Writer) error {
	life, end := context.WithCancel(ctx)
	defer end()
	c := &stdio{
		link:    link{life: life},
		lines:   lineReader{in: bufio.NewReaderSize(in, 64<<10), limit: func() int { return e.Now().Limits.Request }},
		pending: map[jsonrpc.ID]pendingRequest{},
		asked:   map[jsonrpc.ID]bool{},
	}
	c.changed.L = &c.mu
	c.out = newLineWriter(out, end)
	session, err := newEndpoint(life, e, view, false).server.Connect(c.attach(life), c, nil)
	if err != nil {
		return err
	}
	c.session.Store(session)
	// A read of standard input cannot be interrupted, so the session is not waited for once life ends.
	ended := make(chan error, 1)
	go func() { ended <- session.Wait() }()
	select {
	case err = <-ended:
	case <-life.Done():
	}
	return err
}

// A stdio is a connection on which a bad line costs one request, and whose end of input costs none.
// The SDK's own ends the session in both cases.
type stdio struct {
	link
	lines   lineReader
	out     *lineWriter
	session atomic.Pointer[mcp.ServerSession]
	queue   []jsonrpc.Message // read, and not yet given to the SDK
	readErr error
	// handedOver is set from giving the SDK a message until the next read.
	handedOver bool

	mu      sync.Mutex
	changed sync.Cond
	pending map[jsonrpc.ID]pendingRequest
	asked   map[jsonrpc.ID]bool // our requests that have no answer yet
	bytes   int                 // of the pending requests
	writing int                 // answers that have left pending but are not yet written
	closed  bool
}

type pendingRequest struct {
	batch   *batch
	bytes   int
	listens bool // it lasts until it is cancelled
	dropped bool
}

// A batch collects the answers to the requests of one line.
type batch struct {
	open    int
	answers []byte
}

func (c *stdio) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (*stdio) SessionID() string { return "" }

func (c *stdio) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.changed.Broadcast()
	return nil
}

// began returns nil until the SDK has accepted a first request.
func (c *stdio) began() *mcp.InitializeParams {
	if session := c.session.Load(); session != nil {
		return session.InitializeParams()
	}
	return nil
}

func (c *stdio) version() string {
	if began := c.began(); began != nil {
		return began.ProtocolVersion
	}
	return ""
}

func (c *stdio) Read(context.Context) (jsonrpc.Message, error) {
	for len(c.queue) == 0 {
		if c.readErr != nil {
			return c.drain()
		}
		if c.handedOver && !c.lines.hasLine() {
			// The read would block this thread with the request's goroutine queued on it, until another thread wakes.
			runtime.Gosched()
		}
		c.handedOver = false
		line, err := c.lines.next()
		if tooLong, ok := errors.AsType[*tooLongError](err); ok {
			c.refuse(tooLong.id, jsonrpc.CodeInvalidRequest, tooLong.Error(), nil)
			continue
		}
		c.readErr = err
		if len(line) > 0 {
			c.accept(line)
		}
	}
	message := c.queue[0]
	c.handedOver = true
	c.queue[0] = nil
	if len(c.queue) == 1 {
		c.queue = c.queue[:0]
	} else {
		c.queue = c.queue[1:]
	}
	return message, nil
}

// drain follows the end of input. It ends what would wait for the client for ever, and waits for the rest.
func (c *stdio) drain() (jsonrpc.Message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for ; !c.closed && len(c.pending)+c.writing > 0; c.changed.Wait() {
		for id := range c.asked {
			delete(c.asked, id)
			return &jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "its input has ended"}}, nil
		}
		for id, request := range c.pending {
			if request.listens {
				c.pending[id] = pendingRequest{batch: request.batch, bytes: request.bytes}
				return &jsonrpc.Request{Method: "notifications/cancelled", Params: append(appendID([]byte(`{"requestId":`), id), '}')}, nil
			}
		}
	}
	return nil, c.readErr
}

func (c *stdio) accept(line []byte) {
	items, isBatch, err := splitLine(line)
	switch {
	case err != nil:
		c.refuse(findID(line), err.Code, err.Message, nil)
		return
	case isBatch && c.version() >= firstWithoutBatches:
		c.refuse(jsonrpc.ID{}, jsonrpc.CodeInvalidRequest, "MCP has no batches since revision "+firstWithoutBatches, nil)
		return
	}
	var group *batch
	if isBatch {
		group = &batch{open: 1}
		defer c.send(nil, group)
	}
	for _, item := range items {
		message, err := decodeMessage(item)
		if err != nil {
			c.refuse(findID(item), err.Code, err.Message, group)
			continue
		}
		request, isRequest := message.(*jsonrpc.Request)
		if c.track(message, group) {
			if isRequest {
				setAsideInRequest(request)
			}
			c.queue = append(c.queue, message)
		} else {
			c.refuse(jsonrpc.ID{}, jsonrpc.CodeInvalidRequest, "a request that is still running has this id", group)
		}
	}
}

func (c *stdio) track(message jsonrpc.Message, group *batch) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch message := message.(type) {
	case *jsonrpc.Response:
		delete(c.asked, message.ID)
	case *jsonrpc.Request:
		if !message.IsCall() {
			break
		}
		for (len(c.pending)+c.writing >= maxInFlight || c.bytes >= maxBytesInFlight) && len(c.asked) == 0 && len(c.queue) == 0 && !c.closed {
			c.changed.Wait()
		}
		if _, running := c.pending[message.ID]; running {
			return false
		}
		c.bytes += len(message.Params)
		c.pending[message.ID] = (pendingRequest{batch: group, bytes: len(message.Params), listens: message.Method == "subscriptions/listen"})
		if group != nil {
			group.open++
		}
	}
	return true
}

func (c *stdio) refuse(id jsonrpc.ID, code int64, message string, group *batch) {
	if group != nil {
		c.mu.Lock()
		group.open++
		c.mu.Unlock()
	}
	c.send(&jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: code, Message: message}}, group)
}

// DropResponse is called by the SDK for a cancelled request. Only a stateless client expects no answer.
func (c *stdio) DropResponse(id jsonrpc.ID) {
	if c.version() < firstStateless {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if request, ok := c.pending[id]; ok {
		request.dropped = true
		c.pending[id] = request
	}
}

func (c *stdio) Write(_ context.Context, message jsonrpc.Message) error {
	response, isResponse := message.(*jsonrpc.Response)
	c.mu.Lock()
	var request pendingRequest
	var large iter.Seq[[]byte]
	if isResponse {
		response.Result, large = c.held.restore(response.Result)
		request = c.pending[response.ID]
		c.bytes -= request.bytes
		delete(c.pending, response.ID)
	} else if ours := message.(*jsonrpc.Request); ours.IsCall() {
		c.asked[ours.ID] = true
	}
	c.writing++
	moreToCome := len(c.pending) > 0
	c.mu.Unlock()

	if request.dropped {
		message, large = nil, nil
	}
	if request.batch != nil {
		if large != nil {
			for piece := range large {
				response.Result = append(response.Result, piece...)
			}
		}
		c.send(message, request.batch)
	} else if large != nil {
		c.out.stream(openResponse(nil, response.ID), large, "}")
	} else if message != nil {
		c.out.write(func(out []byte) []byte { return appendMessage(out, message) }, moreToCome)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.writing--
	c.changed.Broadcast()
	return nil
}

// send writes a message, or adds it to its batch and writes that once it is whole.
func (c *stdio) send(message jsonrpc.Message, group *batch) {
	if group == nil {
		c.out.write(func(out []byte) []byte { return appendMessage(out, message) }, false)
		return
	}
	c.mu.Lock()
	if message != nil {
		group.answers = appendMessage(append(group.answers, ','), message)
	}
	group.open--
	whole := group.open == 0 && group.answers != nil
	c.mu.Unlock()
	if whole {
		c.out.write(func(out []byte) []byte { return append(append(append(out, '['), group.answers[1:]...), ']') }, false)
	}
}
