package tool

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A Limiter lets at most Calls start in any period of length Per.
// A token bucket would let twice that through in one period.
type Limiter struct {
	Calls int
	Per   time.Duration

	mu    sync.Mutex
	turns []time.Time // of recent and waiting calls, in order
}

// Wait returns when it is the call's turn at every limiter. If a turn would come after ctx's deadline, it fails
// at once and spends none. refund gives the turns back, for a call that is refused later on.
func Wait(ctx context.Context, limiters []*Limiter) (refund func(), err error) {
	if len(limiters) == 0 {
		return func() {}, nil
	}
	var turns []time.Time
	refund = func() {
		for i, turn := range turns {
			limiters[i].giveBack(turn)
		}
	}
	for _, l := range limiters {
		turn, err := l.reserve(ctx)
		if err == nil {
			turns = append(turns, turn)
			err = Sleep(ctx, time.Until(turn))
		}
		if err != nil {
			refund()
			return nil, err
		}
	}
	return refund, nil
}

func (l *Limiter) giveBack(turn time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.Index(l.turns, turn); i >= 0 {
		l.turns = slices.Delete(l.turns, i, i+1)
	}
}

func (l *Limiter) reserve(ctx context.Context) (time.Time, error) {
	deadline, hasDeadline := ctx.Deadline()
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	for len(l.turns) > 0 && now.Sub(l.turns[0]) >= l.Per {
		l.turns = l.turns[1:]
	}
	turn := now
	if len(l.turns) >= l.Calls {
		turn = l.turns[len(l.turns)-l.Calls].Add(l.Per)
	}
	if len(l.turns) > 0 && turn.Before(l.turns[len(l.turns)-1]) {
		turn = l.turns[len(l.turns)-1]
	}
	if hasDeadline && turn.After(now) && turn.After(deadline) {
		wait := turn.Sub(now)
		err := Errorf(RateLimited, "the rate limit of %d in %s is used up: retry in %s", l.Calls, l.Per, (wait + time.Second - 1).Truncate(time.Second))
		err.RetryAfter = wait
		return turn, err
	}
	l.turns = append(l.turns, turn)
	return turn, nil
}
