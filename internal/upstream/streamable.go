package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const sessionHeader = "Mcp-Session-Id"

var errNoAnswer = errors.New("it closed the connection without an answer")

// A streamable is a link over Streamable HTTP.
type streamable struct {
	*remote
	session *session
	id      atomic.Pointer[string]
}

// dial tries each way of speaking MCP over HTTP, newest first.
func (c *Client) dial(ctx context.Context) (*session, error) {
	s := c.newSession()
	l := &streamable{remote: newRemote(c.settings.Endpoint, c.settings.MaxMessage), session: s}
	s.link = l
	err := s.discover(ctx)
	if err == nil || isNotDelivered(err) || ctx.Err() != nil {
		return s, err
	}
	if err = s.initialize(ctx); err == nil {
		go l.listen()
		return s, nil
	}
	_, refused := errors.AsType[*jsonrpc.Error](err)
	if status := statusOf(err); refused || ctx.Err() != nil || status == http.StatusUnauthorized || status == http.StatusForbidden {
		return s, err
	}
	older := c.newSession()
	if sseErr := openSSE(ctx, older, l.remote); errors.Is(sseErr, errForeignEndpoint) {
		return s, sseErr
	} else if sseErr != nil {
		return s, err
	}
	s.end(err)
	return older, older.initialize(ctx)
}

func (l *streamable) headers(accept string) http.Header {
	headers := http.Header{"Accept": {accept}}
	if revision := l.session.revision(); revision != "" {
		headers.Set("Mcp-Protocol-Version", revision)
	}
	if id := l.id.Load(); id != nil {
		headers.Set(sessionHeader, *id)
	}
	return headers
}

func (l *streamable) send(ctx context.Context, m *outgoing) error {
	headers := l.headers("application/json, " + eventStreamType)
	if m.method != methodCall {
		// A nil value is not sent, but lets net/http try again if a pooled connection has died.
		headers["Idempotency-Key"] = nil
	}
	if l.session.stateless() {
		if m.method == methodCancelled {
			return nil // In this revision, closing the request's stream cancels it.
		}
		headers.Set("Mcp-Method", m.method)
		for name, text := range m.headers {
			headers.Set(name, text)
		}
	}
	// The exchange outlasts the call: an answered stream is read out, so that its connection can be reused.
	exchange, closeStream := context.WithCancel(l.session.ctx)
	detach := context.AfterFunc(ctx, closeStream)
	response, err := l.do(exchange, http.MethodPost, "", headers, m.data)
	detach()
	m.closeStream = closeStream
	if err != nil {
		closeStream()
		return l.retireIfLost(ctx, m, err)
	}
	if id := response.Header.Get(sessionHeader); id != "" && m.method == methodInitialize {
		l.id.Store(&id)
	}
	finish := func() {
		defer closeStream()
		defer response.Body.Close()
		if m.id != 0 {
			l.session.settle(m.id, answer{err: l.readAnswer(exchange, m.id, response)})
		}
		defer time.AfterFunc(oneWayTimeout, closeStream).Stop()
		_, _ = io.CopyN(io.Discard, response.Body, 4096)
	}
	if m.method == "" {
		finish() // The server decides how many replies there are, so each must end before the next.
	} else {
		go finish()
	}
	return nil
}

// retireIfLost retires the session if err shows that the server is gone, has forgotten it, or now speaks another
// revision. Many servers say that with 400, so a probe tells a lost session from one bad request.
func (l *streamable) retireIfLost(ctx context.Context, m *outgoing, err error) error {
	gone, status := isNotDelivered(err), statusOf(err)
	if status == http.StatusNotFound && l.id.Load() != nil {
		gone = true
	} else if status == http.StatusBadRequest && (m.method == methodCall || m.method == methodList) {
		probe := rpcRequest{method: "ping"}
		if l.session.stateless() {
			probe.method = methodDiscover
		}
		_, probeErr := l.session.request(ctx, probe)
		gone = statusOf(probeErr) == status || l.session.usable.Err() != nil
	}
	if !gone {
		return err
	}
	l.session.retire(err)
	return notDelivered{err}
}

// readAnswer hands a request's messages to the session. Its error counts only if no answer was among them.
func (l *streamable) readAnswer(ctx context.Context, id int, response *http.Response) error {
	switch kind := mediaType(response); kind {
	case "application/json":
		body, err := io.ReadAll(io.LimitReader(response.Body, int64(l.limit)+1))
		if len(body) > l.limit {
			return tooLargeError{l.limit}
		}
		l.session.receive(body)
		return cmp.Or(err, errors.New("its answer is not MCP"))
	case eventStreamType:
		return l.readStream(ctx, id, response.Body)
	default:
		return fmt.Errorf("it answered with %s, which is not MCP (check its url)", cmp.Or(kind, "nothing"))
	}
}

// readStream reads a request's stream. A server may close it early and expect it to be resumed.
func (l *streamable) readStream(ctx context.Context, id int, body io.Reader) error {
	events := eventStream{limit: l.limit}
	handle := func(_ string, data []byte) bool {
		l.session.receive(data)
		return l.session.awaits(id)
	}
	err := events.read(body, handle)
	for err != nil && !isTooLarge(err) && events.lastID != "" && !l.session.stateless() {
		select {
		case <-ctx.Done():
			return errNoAnswer
		case <-time.After(cmp.Or(events.retry, shortestPause)):
		}
		resumed, refusal := l.open(ctx, events.lastID)
		if refusal != nil {
			return errNoAnswer
		}
		err = events.read(resumed, handle)
		resumed.Close()
	}
	if isTooLarge(err) {
		return err
	}
	return errNoAnswer
}

func (l *streamable) open(ctx context.Context, lastEventID string) (io.ReadCloser, error) {
	headers := l.headers(eventStreamType)
	if lastEventID != "" {
		headers.Set("Last-Event-ID", lastEventID)
	}
	response, err := l.do(ctx, http.MethodGet, "", headers, nil)
	if err != nil {
		return nil, err
	}
	if mediaType(response) != eventStreamType {
		response.Body.Close()
		return nil, &statusError{code: http.StatusMethodNotAllowed}
	}
	return response.Body, nil
}

// listen holds open the session's own stream, which carries list changes. The tools are listed again after
// each try at opening it, which covers missed changes and finds out whether the session still exists.
func (l *streamable) listen() {
	opened := false
	for pause := (backoff{}); pause.wait(l.session.usable); {
		body, err := l.open(l.session.ctx, "")
		if status := statusOf(err); !opened && status != 0 && status < http.StatusInternalServerError {
			return // The server offers no such stream.
		}
		l.session.relist()
		if err == nil {
			opened = true
			events := eventStream{limit: l.limit}
			_ = events.read(body, func(_ string, data []byte) bool { l.session.receive(data); return true })
			body.Close()
		}
	}
}

func (l *streamable) close() {
	defer l.client.CloseIdleConnections()
	if l.id.Load() == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), oneWayTimeout)
	defer cancel()
	if response, err := l.do(ctx, http.MethodDelete, "", l.headers("application/json"), nil); err == nil {
		response.Body.Close()
	}
}
