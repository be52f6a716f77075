package code

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/mcptool/mcptool/internal/script"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// codeSessions holds the scripts of remote code mode while they wait for their clients.
type codeSessions struct {
	idle time.Duration

	mu   sync.Mutex
	byID map[string]*codeSession
}

type codeSession struct {
	id, owner string
	run       *script.Run
	// turn is held by whoever advances or ends the session, and guards the rest.
	turn    chan struct{}
	open    []script.Request
	issued  map[string]bool
	printed printout
	wake    func() // nil unless it is suspended
	expiry  *time.Timer
}

// A codeStep is how far a script has come: it failed, waits in a session for the open calls, or returned.
type codeStep struct {
	err      error
	session  string
	open     []script.Request
	returned json.RawMessage
	printed  printout // since the last step
}

func newCodeSessions(idle time.Duration) *codeSessions {
	return &codeSessions{idle: idle, byID: map[string]*codeSession{}}
}

func callID(request int) string { return "call_" + strconv.Itoa(request) }

func (all *codeSessions) start(ctx context.Context, pool *script.Pool, job script.Job, owner string) codeStep {
	s := &codeSession{id: rand.Text(), owner: owner, turn: make(chan struct{}, 1), issued: map[string]bool{}}
	job.Print = s.printed.add
	var err error
	if s.run, err = pool.Start(ctx, job); err != nil {
		return codeStep{err: err}
	}
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	all.mu.Lock()
	all.byID[s.id] = s
	all.mu.Unlock()
	return all.advance(ctx, s, nil)
}

func (all *codeSessions) resume(ctx context.Context, id, owner string, results map[string]json.RawMessage) codeStep {
	// Another caller's session is answered as one that does not exist.
	unknown := codeStep{err: tool.Errorf(tool.BadArguments, "there is no session %s: it has ended, or expired after %g idle minutes", value.Brief(id), all.idle.Minutes())}
	all.mu.Lock()
	s := all.byID[id]
	all.mu.Unlock()
	if s == nil || s.owner != owner {
		return unknown
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return codeStep{err: ctx.Err()}
	}
	if s.wake == nil {
		return unknown
	}
	for given := range results {
		if !s.issued[given] {
			return codeStep{err: tool.Errorf(tool.BadArguments, "the script made no call %s; nothing was applied, and the session is still open", value.Brief(given))}
		}
	}
	// A second answer to a call is ignored, so a resume whose own answer was lost can be sent again.
	var answers []script.Answer
	s.open = slices.DeleteFunc(s.open, func(request script.Request) bool {
		result, answered := results[callID(request.ID)]
		if answered {
			answers = append(answers, remoteAnswer(request.ID, result))
		}
		return answered
	})
	return all.advance(ctx, s, answers)
}

func (all *codeSessions) advance(ctx context.Context, s *codeSession, answers []script.Answer) codeStep {
	s.rouse()
	next, err := s.run.Next(ctx, answers...)
	step := codeStep{err: err, returned: next.Value, printed: s.printed}
	s.printed = nil
	if err == nil && !next.Done {
		s.wake, step.err = s.run.Suspend()
	}
	if step.err != nil || next.Done {
		all.end(s)
		return step
	}
	for _, request := range next.Requests {
		s.open, s.issued[callID(request.ID)] = append(s.open, request), true
	}
	var expiry *time.Timer
	expiry = time.AfterFunc(all.idle, func() {
		s.turn <- struct{}{}
		defer func() { <-s.turn }()
		if s.expiry == expiry {
			all.end(s)
		}
	})
	s.expiry, step.session, step.open = expiry, s.id, slices.Clone(s.open)
	return step
}

func (s *codeSession) rouse() {
	if s.wake != nil {
		s.wake()
		s.expiry.Stop()
		s.wake, s.expiry = nil, nil
	}
}

func (all *codeSessions) end(s *codeSession) {
	s.rouse()
	s.run.Close()
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byID, s.id)
}

func (all *codeSessions) close() {
	all.mu.Lock()
	waiting := all.byID
	all.byID = map[string]*codeSession{}
	all.mu.Unlock()
	for _, s := range waiting {
		s.turn <- struct{}{}
		all.end(s)
		<-s.turn
	}
}
