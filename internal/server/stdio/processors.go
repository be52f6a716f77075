package stdio

import (
	"context"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/mcptool/mcptool/internal/tool"
)

// loadPeriod is how long a load is watched before the processors follow it. Requests that overlap get them all at once.
const loadPeriod = 100 * time.Millisecond

// A load tells when one processor is better than all of them: while a client makes one quick call at a time.
// Such a call passes through several goroutines, and each step would wake a thread that then finds no work.
type load struct {
	open                atomic.Int64
	changed, overlapped chan struct{}
}

func newLoad() *load {
	return &load{changed: make(chan struct{}, 1), overlapped: make(chan struct{}, 1)}
}

// note is told how many requests are open, whenever that changes.
func (l *load) note(open int) {
	l.open.Store(int64(open))
	signal(l.changed)
	if open > 1 {
		signal(l.overlapped)
	}
}

// follow says whether all processors are needed until ctx ends, and may repeat itself. It rests while nothing changes.
func (l *load) follow(ctx context.Context, needsAll func(bool)) {
	defer needsAll(true)
	for ctx.Err() == nil {
		select {
		case <-l.overlapped:
			needsAll(true)
			_ = tool.Sleep(ctx, loadPeriod)
			continue
		case <-time.After(loadPeriod):
		}
		select {
		case <-l.changed:
			needsAll(l.open.Load() > 1)
			continue
		default:
		}
		needsAll(l.open.Load() > 0) // A request that is open by now is a slow one.
		select {
		case <-l.changed:
		case <-ctx.Done():
		}
	}
}

// setProcessors leaves a number that the user chose as it is.
func setProcessors(all bool) {
	switch {
	case os.Getenv("GOMAXPROCS") != "":
	case all:
		runtime.SetDefaultGOMAXPROCS()
	default:
		runtime.GOMAXPROCS(1)
	}
}

// signal leaves a note in a channel that holds one, unless one is there.
func signal(notes chan<- struct{}) {
	select {
	case notes <- struct{}{}:
	default:
	}
}
