package upstream

import (
	"context"
	"encoding/json"
	"strconv"
	"sync"
	"time"
)

const (
	// leastFresh keeps a burst of requests from listing a server once each, as its ttlMs is often 0.
	leastFresh = 100 * time.Millisecond
	// refreshPatience is how long a stale listing is held back for a new one.
	refreshPatience = 500 * time.Millisecond
)

// freshness follows the ttlMs of revision 2026-07-28. A stale listing is read again when it is next needed, never by a timer.
type freshness struct {
	// reading is held while the lists are read, so that an older listing cannot replace a newer one.
	reading sync.Mutex

	mu      sync.Mutex
	staleAt time.Time       // zero if no page has been read since the last listing began
	awaited context.Context // set during a refresh; it ends when that is no longer waited for
}

// begin is called before the lists are read, and its result afterwards.
func (f *freshness) begin() (end func()) {
	f.reading.Lock()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.staleAt = time.Time{}
	return f.reading.Unlock
}

// note takes the ttlMs of one page. One that is missing or negative counts as 0.
func (f *freshness) note(ttlMs json.RawMessage) {
	milliseconds, _ := strconv.ParseFloat(string(ttlMs), 64)
	const longest = float64(365 * 24 * time.Hour)
	ttl := time.Duration(min(max(milliseconds*float64(time.Millisecond), float64(leastFresh)), longest))
	f.mu.Lock()
	defer f.mu.Unlock()
	if at := time.Now().Add(ttl); f.staleAt.IsZero() || at.Before(f.staleAt) {
		f.staleAt = at
	}
}

// Refresh lists a connected server again if its listing is stale. It returns nil if there is nothing
// to wait for, and otherwise a channel that is closed when Listing is new, or the server has been slow.
func (c *Client) Refresh() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.live
	// Close ends usable under this lock, so nothing is started after it.
	if s == nil || s.usable.Err() != nil || !s.stateless() {
		return nil
	}
	f := &s.freshness
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.awaited != nil {
		return f.awaited.Done()
	}
	if time.Now().Before(f.staleAt) {
		return nil
	}
	awaited, done := context.WithTimeout(s.usable, refreshPatience)
	f.awaited = awaited
	c.running.Go(func() {
		defer done()
		ctx, cancel := context.WithTimeout(s.usable, c.settings.ConnectTimeout)
		defer cancel()
		_ = c.list(ctx, s) // The revision allows a stale listing while the server fails.
		f.mu.Lock()
		defer f.mu.Unlock()
		f.awaited = nil
	})
	return awaited.Done()
}
