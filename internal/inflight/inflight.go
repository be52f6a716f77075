// Package inflight bounds the memory of the work in flight: large requests, and large results that await their readers.
//
// Work passes through four stages, each with a share of one limit: its body is read, it is decoded and run, its result
// is held, and that is written. A stage waits only for later ones, so none can deadlock. Small work passes freely.
package inflight

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mcptool/mcptool/internal/quota"
)

const (
	// Small is the size up to which a body or a result is not counted for its bytes.
	Small = 64 << 10
	// smallCost is what a request may cost and not be counted.
	smallCost = 8 * Small
	// Patience is how long a request waits for room.
	Patience = 20 * time.Second
	// Turn is long enough to decode the costliest request.
	Turn = 5 * time.Second
)

// A Budget is shared by all callers, on the rule of a quota.Pool. Whoever gets a release function must call it,
// and may do so more than once.
type Budget struct {
	// Limit returns the bytes of which each stage has its share.
	Limit func() int

	reading, running           stage
	encoding, holding, writing quota.Pool

	mu          sync.Mutex
	resultSizes map[resultKey]int // of the latest result, where that was large
	expectsAny  atomic.Bool       // spares most calls the lock
}

// Cost estimates the bytes that a JSON text takes once it is decoded, and is 0 if they are too few to count.
// It counts punctuation, also within strings, because that is many times faster than parsing and errs high.
func Cost(data []byte) int {
	const (
		perByte   = 6   // for the copies of the text
		perItem   = 48  // for a place in a list that has grown
		perObject = 48  // for an empty map
		perTable  = 288 // for the first member of one
		perMember = 32
	)
	if len(data) < smallCost/(perByte+perTable) {
		return 0
	}
	count := func(mark byte) int { return bytes.Count(data, []byte{mark}) }
	objects, members := count('{'), count(':')
	cost := perByte*len(data) + perItem*(count(',')+count('[')) + perObject*objects + perTable*min(objects, members) + perMember*members
	if cost <= smallCost {
		return 0
	}
	return cost
}

// BatchCost is what a batch costs beyond its text. Its calls start at once, and each may leave a small result unread.
func BatchCost(messages int) int {
	if cost := messages * Small; cost > smallCost {
		return cost
	}
	return 0
}

// Read waits for room to read a body of this size, until Patience has passed since it arrived.
func (b *Budget) Read(ctx context.Context, who quota.Holder, size int, arrived time.Time) (release func(), err error) {
	return b.reading.enter(ctx, who, size, b.Limit()/8, arrived, func() bool { return false })
}

// Admit waits for room to decode and run a message, until Patience has passed since it arrived. If there is none
// it calls isAnswer, and lets an answer in all the same, because the calls that fill the room may be waiting for it.
func (b *Budget) Admit(ctx context.Context, who quota.Holder, cost int, arrived time.Time, isAnswer func() bool) (release func(), err error) {
	return b.running.enter(ctx, who, cost, b.Limit()/2, arrived, isAnswer)
}

// Count counts what an admitted request leaves behind, such as a call that goes on without it. It never waits.
func (b *Budget) Count(who quota.Holder, cost int) (release func()) {
	release, _ = b.running.pool.Take(who, capped(cost, b.Limit()/2), math.MaxInt)
	return release
}

// capped counts work as at most three quarters of its pool. Oversized work can then start beside small work, but only one at a time.
func capped(amount, limit int) int { return max(1, min(amount, limit/4*3)) }

// Busy returns the refusal of work for which there is no room.
func Busy(what string) error {
	return fmt.Errorf("the server is busy: %s fill the memory that they share (limits.in_flight); answer or cancel some, or retry later", what)
}

// A stage is a pool in which work that goes past the limit takes turns. A quota.Pool lets each holder's first
// request past the limit, so many holders with one large request each could otherwise use any amount of memory.
type stage struct {
	pool  quota.Pool
	once  sync.Once
	turns *semaphore.Weighted
}

// wholeTurn is the weight of work that has a turn to itself.
const wholeTurn = 1 << 10

func (s *stage) enter(ctx context.Context, who quota.Holder, amount, limit int, arrived time.Time, isUrgent func() bool) (func(), error) {
	share := capped(amount, limit)
	release, ok := s.pool.Take(who, share, limit)
	if !ok && isUrgent() {
		release, ok = s.pool.Take(who, share, math.MaxInt)
	}
	if !ok {
		patient, cancel := context.WithDeadline(ctx, arrived.Add(Patience))
		defer cancel()
		var err error
		if release, err = s.pool.Wait(patient, who, share, limit); err != nil {
			return nil, giveUp(ctx, "large requests")
		}
	}
	if share == amount && s.pool.InUse() <= limit {
		return release, nil
	}
	endTurn, err := s.takeTurn(ctx, int64(min(amount/(limit/wholeTurn+1)+1, wholeTurn)))
	if err != nil {
		release()
		return nil, ErrCancelled
	}
	return func() {
		endTurn()
		release()
	}, nil
}

// takeTurn ends a turn by itself after Turn, so that work which waits for a person holds up nobody for longer.
func (s *stage) takeTurn(ctx context.Context, weight int64) (end func(), err error) {
	s.once.Do(func() { s.turns = semaphore.NewWeighted(wholeTurn) })
	if err := s.turns.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	giveBack := sync.OnceFunc(func() { s.turns.Release(weight) })
	timer := time.AfterFunc(Turn, giveBack)
	return func() {
		timer.Stop()
		giveBack()
	}, nil
}

// ErrCancelled is the answer to work that was cancelled while it waited.
var ErrCancelled = errors.New("the call was cancelled")

// giveUp explains a wait for room that has ended.
func giveUp(ctx context.Context, what string) error {
	if ctx.Err() != nil {
		return ErrCancelled
	}
	return Busy(what)
}
