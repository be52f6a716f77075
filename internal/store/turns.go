package store

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/mcptool/mcptool/internal/quota"
)

// longestTurn is how long a lesser token's write may keep another caller's waiting.
const longestTurn = time.Second

var errGaveWay = errors.New("the write gave way to another caller's")

// turns lets one write run at a time, which is all that SQLite allows. They go in rounds, with one write of each holder in a round.
type turns struct {
	mu      sync.Mutex
	round   int64
	current *turn
	waiting []*turn // in the order in which they will run
}

type turn struct {
	who     quota.Holder
	patient bool // it interrupts nobody
	round   int64
	granted chan struct{}
	began   time.Time

	interrupt context.CancelCauseFunc // nil for the owner
	timer     *time.Timer             // set while someone waits for it to give way
}

// run calls write in its holder's turn. The context of write ends with errGaveWay if it must give way.
func (q *turns) run(ctx context.Context, patient bool, write func(context.Context) error) error {
	t := &turn{who: holderOf(ctx), patient: patient, granted: make(chan struct{})}
	if !t.who.Owner {
		ctx, t.interrupt = context.WithCancelCause(ctx)
		defer t.interrupt(nil)
	}
	q.join(t)
	defer q.leave(t)
	select {
	case <-t.granted:
		return write(ctx)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (q *turns) join(t *turn) {
	q.mu.Lock()
	defer q.mu.Unlock()
	t.round = q.round + 1
	for _, earlier := range q.waiting {
		if earlier.who == t.who {
			t.round = max(t.round, earlier.round+1)
		}
	}
	place := len(q.waiting)
	for place > 0 && q.waiting[place-1].round > t.round {
		place--
	}
	ownerHasTurn := q.current != nil && q.current.who.Owner || slices.ContainsFunc(q.waiting, func(w *turn) bool { return w.who.Owner })
	if t.who.Owner && !ownerHasTurn {
		t.round, place = q.round, 0
	}
	q.waiting = slices.Insert(q.waiting, place, t)
	q.advance()
}

func (q *turns) leave(t *turn) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if t.timer != nil {
		t.timer.Stop()
	}
	if q.current == t {
		q.current = nil
	} else {
		q.waiting = slices.DeleteFunc(q.waiting, func(w *turn) bool { return w == t })
	}
	q.advance()
}

// advance grants the next turn if it can, and sets a time for the current one to give way if it should.
func (q *turns) advance() {
	if q.current == nil && len(q.waiting) > 0 {
		q.current, q.waiting = q.waiting[0], q.waiting[1:]
		q.round, q.current.began = q.current.round, time.Now()
		close(q.current.granted)
	}
	t := q.current
	if t == nil || t.timer != nil || !q.isInTheWay(t) {
		return
	}
	t.timer = time.AfterFunc(longestTurn-time.Since(t.began), func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		t.timer = nil
		if q.isInTheWay(t) {
			t.interrupt(errGaveWay)
		}
	})
}

func (q *turns) isInTheWay(t *turn) bool {
	return !t.who.Owner && slices.ContainsFunc(q.waiting, func(w *turn) bool { return w.who != t.who && !w.patient })
}
