package upstream

import (
	"context"
	"time"
)

const (
	shortestPause = 250 * time.Millisecond
	longestPause  = 30 * time.Second
	// healthyFor is how long a try must last for the pauses to start over.
	healthyFor = 10 * time.Second
)

// A backoff spaces out tries. The first is at once, and so is one that follows a long-lived try.
type backoff struct {
	pause   time.Duration
	lastTry time.Time
	// retryNow, if set, cuts a pause down to the shortest.
	retryNow <-chan struct{}
}

// wait sleeps until the next try is due, and reports whether to make it.
func (b *backoff) wait(ctx context.Context) bool {
	if time.Since(b.lastTry) > healthyFor {
		b.pause = 0
	}
	timer := time.NewTimer(b.pause)
	defer timer.Stop()
	b.pause = min(max(2*b.pause, shortestPause), longestPause)
	for {
		select {
		case <-b.retryNow:
			timer.Reset(time.Until(b.lastTry.Add(shortestPause)))
		case <-timer.C:
			b.lastTry = time.Now()
			return ctx.Err() == nil
		case <-ctx.Done():
			return false
		}
	}
}
