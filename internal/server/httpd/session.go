package httpd

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcptool/mcptool/internal/server"
	"github.com/mcptool/mcptool/internal/tool"
)

const (
	// sessionIdle is how long a session outlives its last request or stream.
	sessionIdle = time.Hour
	// lastAnswerGrace is how long a stream stays open after its calls end, so that their answers arrive.
	lastAnswerGrace = 100 * time.Millisecond
)

// A session is one client's lasting connection. It adds three things to the SDK's session: a limit on their
// number, cancelling its calls when it ends, and an idle clock that counts an open stream as use.
type session struct {
	server.Link
	end context.CancelFunc
	// inbox takes the messages of a client of the older SSE transport.
	inbox    http.Handler
	requests atomic.Int32
	lastUsed atomic.Int64 // Unix nanoseconds
	idle     *time.Timer
}

// A sessionCount enforces limits.sessions. A token that is restricted to groups may hold only
// nine tenths of the limit, so that it cannot lock out everyone else.
type sessionCount struct {
	mu     sync.Mutex
	all    int
	byName map[string]int // a token's OAuth grants have its name
}

func (c *sessionCount) take(who *tool.Caller, limit int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.all >= limit {
		return fmt.Errorf("the server is at its limit of %d sessions", limit)
	}
	isRestricted := who.Groups != nil
	share := limit - limit/10
	if isRestricted && c.byName[who.Name] >= share {
		return fmt.Errorf("this token is at its limit of %d sessions", share)
	}
	c.all++
	c.byName[who.Name]++
	return nil
}

func (c *sessionCount) giveBack(who *tool.Caller) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.all--
	c.byName[who.Name]--
	if c.byName[who.Name] == 0 {
		delete(c.byName, who.Name)
	}
}

func (c *sessionCount) open() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.all
}

// openSession returns nil after refusing.
func (t *tenant) openSession(w http.ResponseWriter) *session {
	if err := t.server.sessions.take(t.view.Caller, t.server.engine.Now().Limits.Sessions); err != nil {
		w.Header().Set("Retry-After", "60")
		refuse(w, http.StatusServiceUnavailable, err.Error()+"; close one, or raise limits.sessions")
		return nil
	}
	s := &session{Link: server.Link{Listening: t.server.listening}}
	s.Life, s.end = context.WithCancel(t.life)
	context.AfterFunc(s.Life, func() { t.server.sessions.giveBack(t.view.Caller) })
	return s
}

func (t *tenant) addSession(id string, s *session) {
	t.sessions.Store(id, s)
	context.AfterFunc(s.Life, func() { t.sessions.Delete(id) })
}

// findSession returns nil after refusing. Another token's session is with another tenant, so it is not found.
func (t *tenant) findSession(w http.ResponseWriter, id string, overSSE bool) *session {
	found, _ := t.sessions.Load(id)
	if s, ok := found.(*session); ok && s.Life.Err() == nil && (s.inbox != nil) == overSSE {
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

// endWhenIdle waits on a timer, as a goroutine would cost each session its stack.
func (s *session) endWhenIdle(limit time.Duration) {
	s.idle = time.AfterFunc(math.MaxInt64, func() {
		wait := limit
		if s.requests.Load() == 0 {
			wait -= time.Since(time.Unix(0, s.lastUsed.Load()))
		}
		if wait <= 0 || s.Life.Err() != nil {
			s.end()
		} else {
			s.idle.Reset(wait)
		}
	})
	s.idle.Reset(limit)
	context.AfterFunc(s.Life, func() { s.idle.Stop() })
}
