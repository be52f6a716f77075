package upstream

import (
	"context"
	"encoding/json"
	"sync"
	"time"
)

// A server has rootsPatience to fetch roots that are offered. Nothing says when it has applied them, so it gets rootsPause for that.
const (
	rootsPatience = time.Second
	rootsPause    = 50 * time.Millisecond
)

// offeredRoots are a caller's roots, while the server is expected to ask for them.
type offeredRoots struct {
	result  json.RawMessage
	fetched func()
}

// offerRoots serves a server that asked for roots as it started, when no call was there to carry the question.
// Before the next call it is told that they have changed, so that it asks again.
func (s *session) offerRoots(ctx context.Context, peer Peer) {
	if !s.missedRoots.Load() || peer.Capabilities().RootsV2 == nil {
		return
	}
	s.mu.Lock()
	shared := s.manyCallers
	s.mu.Unlock()
	if shared || !s.missedRoots.Swap(false) {
		return
	}
	answers, err := peer.Ask(ctx, map[string]json.RawMessage{"roots": json.RawMessage(`{"method":"` + methodRoots + `"}`)})
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, rootsPatience)
	defer cancel()
	s.roots.Store(&offeredRoots{answers["roots"], sync.OnceFunc(func() { time.AfterFunc(rootsPause, cancel) })})
	defer s.roots.Store(nil)
	if s.notify(ctx, "notifications/roots/list_changed", nil) == nil {
		<-ctx.Done()
	}
}
