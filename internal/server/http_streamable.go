package server

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// serveStreamable chooses between the SDK's two handlers, as neither serves both generations of clients.
func (t *tenant) serveStreamable(w http.ResponseWriter, r *http.Request) {
	t.connect.Do(t.startMCP)
	sessionless := r.Header.Get("Mcp-Protocol-Version") >= firstStateless
	id := r.Header.Get("Mcp-Session-Id")
	listens := sessionless && r.Header.Get("Mcp-Method") == "subscriptions/listen"
	if r.Method == http.MethodPost && !listens {
		t.http.posts.Add(1)
		defer t.http.posts.Add(-1)
	}
	switch {
	case listens:
		t.serveListen(w, r)
	case sessionless || t.http.options.Stateless:
		t.serveOnce(w, r, sessionless)
	case id != "":
		t.serveSession(w, r, id)
	case r.Method != http.MethodPost:
		t.stateful.ServeHTTP(w, r)
	default:
		body, err := readBody(r)
		if err != nil {
			refuseCall(w, err)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		message, _ := jsonrpc.DecodeMessage(body)
		if request, ok := message.(*jsonrpc.Request); ok && request.Method == "initialize" {
			t.serveInitialize(w, r)
		} else {
			t.serveOnce(w, r, false)
		}
	}
}

// serveOnce answers a request that belongs to no session. Its call ends when the client hangs up.
func (t *tenant) serveOnce(w http.ResponseWriter, r *http.Request, sdkCancels bool) {
	s := &session{life: t.life}
	if !sdkCancels {
		s.life, s.end = until(r.Context(), t.life)
		defer s.end()
	}
	ctx := context.WithValue(r.Context(), sessionKey{}, s)
	t.stateless.ServeHTTP(&replyWriter{ResponseWriter: w}, r.WithContext(ctx))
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
	t.stateful.ServeHTTP(&replyWriter{ResponseWriter: w}, r.WithContext(context.WithValue(r.Context(), sessionKey{}, s)))
	if s.initialized.Load() {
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
		stream := &heartbeatWriter{ResponseWriter: w}
		defer stream.stop()
		stream.Header().Set("X-Accel-Buffering", "no")
		t.stateful.ServeHTTP(stream, r.WithContext(ctx))
	default:
		t.stateful.ServeHTTP(&replyWriter{ResponseWriter: w}, r)
	}
}
