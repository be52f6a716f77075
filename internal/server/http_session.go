package server

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// sessionIdle is how long a session outlives its last request or stream.
	sessionIdle = time.Hour
	// farewell lets the calls of an ended session say that they were cancelled: a closed one sends nothing.
	farewell = 100 * time.Millisecond
)

// sessionKey finds the *session in the context of the SDK's handlers.
type sessionKey struct{}

// replyHeader is added to a session's POST, because its headers are all of it that the SDK shows a handler.
const replyHeader = "Mcptool-Reply"

// A session adds to the SDK's what that lacks: a limit on their number, calls
// that stop when it ends, and an idle clock that counts an open stream as use.
type session struct {
	life context.Context
	end  context.CancelFunc
	// inbox takes the messages of a client of the older SSE transport.
	inbox       http.Handler
	initialized atomic.Bool
	requests    atomic.Int32
	lastUsed    atomic.Int64 // Unix nanoseconds
	replies     sync.Map     // the value of replyHeader to the *replyWriter of a POST that is still open
	lastReply   atomic.Uint64
}

// openSession returns nil after refusing.
func (t *tenant) openSession(w http.ResponseWriter) *session {
	open, limit := &t.http.sessions, t.http.engine.Now().Limits.Sessions
	if open.Add(1) > int64(limit) {
		open.Add(-1)
		w.Header().Set("Retry-After", "60")
		refuse(w, http.StatusServiceUnavailable, fmt.Sprintf("the server is at its limit of %d sessions; close one, or raise limits.sessions", limit))
		return nil
	}
	s := &session{}
	s.life, s.end = context.WithCancel(t.life)
	context.AfterFunc(s.life, func() { open.Add(-1) })
	return s
}

func (t *tenant) keepSession(id string, s *session) {
	t.sessions.Store(id, s)
	context.AfterFunc(s.life, func() { t.sessions.Delete(id) })
}

// findSession returns nil after refusing. Another token's session is with another tenant, so it is not found.
func (t *tenant) findSession(w http.ResponseWriter, id string, overSSE bool) *session {
	found, _ := t.sessions.Load(id)
	if s, ok := found.(*session); ok && s.life.Err() == nil && (s.inbox != nil) == overSSE {
		return s
	}
	// Clients take a JSON body for a JSON-RPC error, and then miss that the session is gone.
	http.Error(w, "session not found; initialize again", http.StatusNotFound)
	return nil
}

// followSessions is middleware that ties the SDK's sessions and calls to ours.
func (t *tenant) followSessions(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		s, ok := ctx.Value(sessionKey{}).(*session)
		if !ok {
			return next(ctx, method, request)
		}
		ctx, release := until(ctx, s.life)
		defer release()
		if extra := request.GetExtra(); extra != nil {
			if found, ok := s.replies.Load(extra.Header.Get(replyHeader)); ok {
				reply := found.(*replyWriter)
				if ctx = context.WithValue(ctx, heldKey{}, &reply.held); request.GetID().IsValid() {
					reply.heartbeat.start()
				}
			}
		}
		result, err := next(ctx, method, request)
		if method == "initialize" && err == nil {
			if theirs := request.GetSession().(*mcp.ServerSession); theirs.ID() != "" && !s.initialized.Swap(true) {
				t.keepSession(theirs.ID(), s)
				context.AfterFunc(s.life, func() { time.AfterFunc(farewell, func() { theirs.Close() }) })
			}
		}
		return result, err
	}
}

func (s *session) enter() { s.requests.Add(1) }

func (s *session) leave() {
	s.lastUsed.Store(time.Now().UnixNano())
	s.requests.Add(-1)
}

func (s *session) endWhenIdle(limit time.Duration) {
	go func() {
		defer s.end()
		for wait := limit; wait > 0; {
			select {
			case <-s.life.Done():
				return
			case <-time.After(wait):
			}
			if wait = limit; s.requests.Load() == 0 {
				wait -= time.Since(time.Unix(0, s.lastUsed.Load()))
			}
		}
	}()
}

// until returns a context that is ctx but also ends when limit does.
func until(ctx, limit context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(limit, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}
