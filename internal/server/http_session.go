package server

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// sessionIdle is how long a session outlives its last request or stream.
	sessionIdle = time.Hour
	// farewell lets the calls of an ended session say that they were cancelled: a closed one sends nothing.
	farewell = 100 * time.Millisecond
)

// A session adds to the SDK's what that lacks: a limit on their number, calls
// that stop when it ends, and an idle clock that counts an open stream as use.
type session struct {
	link
	end context.CancelFunc
	// inbox takes the messages of a client of the older SSE transport.
	inbox    http.Handler
	requests atomic.Int32
	lastUsed atomic.Int64 // Unix nanoseconds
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
