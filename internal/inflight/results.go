package inflight

import (
	"context"
	"errors"
	"time"

	"github.com/mcptool/mcptool/internal/quota"
)

const (
	// resultPatience is how long a call waits to start while earlier results are read.
	resultPatience = time.Minute
	// resultCopies is how many times a result is held while it is written.
	resultCopies = 4
)

var errDropped = errors.New("the call ran, but its result was dropped, because unread results fill the memory that they share " +
	"(limits.in_flight); make fewer such calls at once")

// A Source is where a result comes from. The zero Source is one whose results say nothing of the next.
type Source struct{ Method, Name string }

type resultKey struct {
	who quota.Holder
	Source
}

// Produce calls run, which returns the size of its result, and waits for room to write that result.
// Unless it is nil, written must be called once that is done.
//
// A size is known only afterwards, so a call whose source last gave its holder a large result waits for as much room first.
func (b *Budget) Produce(ctx context.Context, who quota.Holder, source Source, run func() (size int)) (written func(), err error) {
	key := resultKey{who, source}
	b.mu.RLock()
	expected := b.resultSizes[key]
	b.mu.RUnlock()
	unreserve := func() {}
	if expected > 0 {
		if unreserve, err = b.reserve(ctx, who, expected); err != nil {
			return nil, err
		}
		defer unreserve()
	}
	size := run()
	if size <= Small {
		size = 0
	}
	if size != expected && source != (Source{}) {
		b.remember(key, size)
	}
	if size == 0 {
		return nil, nil
	}

	// The work is done, so only a flood of results that nothing foretold is dropped.
	limit := b.Limit()
	unreserve()
	drop, ok := b.holding.Take(who, capped(size, limit/4), limit)
	if !ok {
		return nil, errDropped
	}
	sent, err := b.writing.Wait(ctx, who, capped(resultCopies*size, limit/4), limit/4)
	if err != nil {
		drop()
		return nil, ErrCancelled
	}
	return func() {
		sent()
		drop()
	}, nil
}

func (b *Budget) reserve(ctx context.Context, who quota.Holder, size int) (release func(), err error) {
	limit := b.Limit() / 4
	patient, cancel := context.WithTimeout(ctx, resultPatience)
	defer cancel()
	if release, err = b.holding.Wait(patient, who, capped(size, limit), limit); err != nil {
		return nil, giveUp(ctx, "calls with large results")
	}
	return release, nil
}

func (b *Budget) remember(key resultKey, size int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if size == 0 {
		delete(b.resultSizes, key)
		return
	}
	if b.resultSizes == nil {
		b.resultSizes = map[resultKey]int{}
	}
	b.resultSizes[key] = size
}
