package server

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// firstWithoutBatches is the first revision of MCP in which the SDK refuses them.
const firstWithoutBatches = "2025-06-18"

// serveStreamable chooses between the SDK's two handlers, as neither serves both generations of clients.
func (t *tenant) serveStreamable(w http.ResponseWriter, r *http.Request) {
	t.connect.Do(t.startMCP)
	version, id := r.Header.Get("Mcp-Protocol-Version"), r.Header.Get("Mcp-Session-Id")
	sessionless := version >= firstStateless
	listens := sessionless && r.Header.Get("Mcp-Method") == "subscriptions/listen"
	once := sessionless || t.http.options.Stateless
	var body []byte
	if r.Method == http.MethodPost && !listens {
		t.http.posts.Add(1)
		defer t.http.posts.Add(-1)
		isSmall := r.ContentLength >= 0 && r.ContentLength <= worthCarrying
		if !isSmall || version < firstWithoutBatches || id == "" && !once {
			var ok bool
			if body, ok = t.preview(w, r); !ok {
				return
			}
		}
	}
	switch {
	case listens:
		t.serveListen(w, r)
	case once:
		t.serveOnce(w, r, sessionless)
	case id != "":
		t.serveSession(w, r, id)
	case r.Method != http.MethodPost:
		t.stateful.ServeHTTP(w, r)
	case isInitialize(body):
		t.serveInitialize(w, r)
	default:
		t.serveOnce(w, r, false)
	}
}

// preview reads the body and leaves it to be read again. It returns false after refusing,
// as it does a batch past stdio's bound: the SDK would start every call of it at once.
func (t *tenant) preview(w http.ResponseWriter, r *http.Request) (_ []byte, ok bool) {
	body, failure := readMessage(r)
	if failure != nil {
		refuseCall(w, failure)
		return nil, false
	}
	trimmed := bytes.TrimSpace(body)
	isBatch := bytes.HasPrefix(trimmed, []byte("["))
	if isBatch {
		if _, _, refusal := splitLine(trimmed); refusal != nil {
			why := refusal.Message
			if refusal.Code == jsonrpc.CodeParseError {
				why = "the request is not JSON"
			}
			refuse(w, http.StatusBadRequest, why)
			return nil, false
		}
	} else if !t.endpoint.checksHeaders.Load() {
		body = setAsideInBody(body, r.Header)
	}
	r.Body = previewed{io.NopCloser(bytes.NewReader(body)), isBatch}
	return body, true
}

type previewed struct {
	io.ReadCloser
	isBatch bool
}

// serveEvents passes a request to one of the SDK's handlers.
func serveEvents(handler http.Handler, l *link, w http.ResponseWriter, r *http.Request) {
	body, _ := r.Body.(previewed)
	events := &eventWriter{out: w, held: &l.held, oneResult: r.Method == http.MethodPost && !body.isBatch}
	defer events.finish()
	handler.ServeHTTP(events, r)
	// The answer leaves when this returns. Letting the other ready requests catch up sends theirs
	// with it, which wakes the receiving side once and not for each.
	runtime.Gosched()
}

func isInitialize(body []byte) bool {
	message, _ := jsonrpc.DecodeMessage(body)
	request, ok := message.(*jsonrpc.Request)
	return ok && request.Method == "initialize"
}

// serveOnce answers a request that belongs to no session. Its call ends when the client hangs up.
func (t *tenant) serveOnce(w http.ResponseWriter, r *http.Request, sdkCancels bool) {
	l := &link{life: t.life}
	if !sdkCancels {
		life, release := until(r.Context(), t.life)
		defer release()
		l.life = life
	}
	serveEvents(t.stateless, l, w, r.WithContext(l.attach(r.Context())))
}

// serveListen counts a subscription as a session, because it holds as much for as long.
func (t *tenant) serveListen(w http.ResponseWriter, r *http.Request) {
	s := t.openSession(w)
	if s == nil {
		return
	}
	defer s.end()
	ctx, release := until(r.Context(), t.http.streaming)
	defer release()
	t.serveOnce(w, r.WithContext(ctx), true)
}

func (t *tenant) serveInitialize(w http.ResponseWriter, r *http.Request) {
	s := t.openSession(w)
	if s == nil {
		return
	}
	var begun atomic.Bool
	s.initialized = func(theirs *mcp.ServerSession) {
		if !begun.Swap(true) {
			t.keepSession(theirs.ID(), s)
			context.AfterFunc(s.life, func() { time.AfterFunc(farewell, func() { theirs.Close() }) })
		}
	}
	serveEvents(t.stateful, &s.link, w, r.WithContext(s.attach(r.Context())))
	if begun.Load() {
		s.endWhenIdle(sessionIdle)
	} else {
		s.end()
	}
}

func (t *tenant) serveSession(w http.ResponseWriter, r *http.Request, id string) {
	s := t.findSession(w, id, false)
	if s == nil {
		return
	}
	s.enter()
	defer s.leave()
	switch r.Method {
	case http.MethodDelete:
		s.end()
		w.WriteHeader(http.StatusNoContent)
	case http.MethodGet:
		ctx, release := until(r.Context(), t.http.streaming)
		defer release()
		serveEvents(t.stateful, &s.link, w, r.WithContext(ctx))
	default:
		serveEvents(t.stateful, &s.link, w, r)
	}
}
