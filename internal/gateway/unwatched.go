package gateway

import (
	"cmp"
	"context"
	"time"
)

// quickCall is how late a call may learn that its context has ended.
const quickCall = 10 * time.Millisecond

// An unwatched is a context that begins to follow its parent only after quickCall.
// Following a call's deadlines takes several timers and shared locks, which a quick call is spared.
type unwatched struct {
	context.Context
	parent context.Context
}

// watchLate returns parent as an unwatched. parent must end some time, as that releases what follows it.
func watchLate(parent context.Context) (_ context.Context, stop func()) {
	if parent.Err() != nil {
		return parent, func() {}
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	timer := time.AfterFunc(quickCall, func() { context.AfterFunc(parent, cancel) })
	return &unwatched{ctx, parent}, func() {
		timer.Stop()
		cancel()
	}
}

func (u *unwatched) Deadline() (time.Time, bool) { return u.parent.Deadline() }

func (u *unwatched) Err() error {
	if err := u.Context.Err(); err != nil {
		return cmp.Or(u.parent.Err(), err)
	}
	return nil
}
