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
	// maxEncoding is how many results are encoded at once.
	maxEncoding = 16
)

var errDropped = errors.New("the call ran, but its result was dropped, because unread results fill the memory that they share " +
	"(limits.in_flight); make fewer such calls at once")

// A Source is where a result comes from. The zero Source is one whose results say nothing of the next.
type Source struct{ Method, Name string }

type resultKey struct {
	who quota.Holder
	Source
}

// An Expected is the room that is kept for a result while its call runs.
type Expected struct {
	budget    *Budget
	key       resultKey
	size      int
	unreserve func() // nil unless a large result is expected
}

// Expect comes before a call. A size is known only afterwards, so if the source last gave this holder
// a large result, it waits for as much room. Unless it fails, the caller must Deliver.
func (b *Budget) Expect(ctx context.Context, who quota.Holder, source Source) (e Expected, err error) {
	e = Expected{budget: b, key: resultKey{who, source}}
	if b.expectsAny.Load() {
		b.mu.Lock()
		e.size = b.resultSizes[e.key]
		b.mu.Unlock()
	}
	if e.size > 0 {
		e.unreserve, err = b.reserve(ctx, who, e.size)
	}
	return e, err
}

// Encode waits for a turn to encode a result and finish its call, which must then wait for no other call. A result
// is counted only afterwards, so without turns any number of uncounted ones could queue at the call log's lock.
func (b *Budget) Encode(who quota.Holder) (release func()) {
	release, _ = b.encoding.Wait(context.Background(), who, 1, maxEncoding) // The call has run, so it is not given up.
	return release
}

// Deliver waits for room to write a result of this size. Unless it is nil, written must be called once that is done.
func (e *Expected) Deliver(ctx context.Context, size int) (written func(), err error) {
	b, who := e.budget, e.key.who
	if size <= Small {
		size = 0
	}
	if size != e.size && e.key.Source != (Source{}) {
		b.remember(e.key, size)
	}
	if size == 0 {
		e.endReserve()
		return nil, nil
	}

	// The work is done, so this may use the whole limit. A result is dropped only if many come with no room reserved.
	limit := b.Limit()
	drop, ok := b.holding.Take(who, capped(size, limit/4), limit)
	e.endReserve() // Any sooner, and a waiting call would start in this result's room.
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

func (e *Expected) endReserve() {
	if e.unreserve != nil {
		e.unreserve()
	}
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
	if b.resultSizes == nil {
		b.resultSizes = map[resultKey]int{}
	}
	b.resultSizes[key] = size
	if size == 0 {
		delete(b.resultSizes, key)
	}
	b.expectsAny.Store(len(b.resultSizes) > 0)
}
