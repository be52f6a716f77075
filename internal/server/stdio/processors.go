package stdio

import (
	"context"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/mcptool/mcptool/internal/tool"
)

// A run is at least runLength requests in runPeriod, of which none overlap.
const (
	runLength = 25
	runPeriod = 25 * time.Millisecond
)

// A runWatch tells when a client makes a run of quick calls, which one processor serves faster than all of them do.
// Each call passes through several goroutines, and each step would wake a thread that then finds no work.
type runWatch struct {
	requests            atomic.Int64
	arrived, overlapped chan struct{}
}

func newRunWatch() *runWatch {
	return &runWatch{arrived: make(chan struct{}, 1), overlapped: make(chan struct{}, 1)}
}

// note is told of each request, with how many are then open.
func (w *runWatch) note(open int) {
	if w.requests.Add(1) == 1 {
		signal(w.arrived)
	}
	if open > 1 {
		signal(w.overlapped)
	}
}

// follow says whether a run is under way until ctx ends, and may repeat itself. It rests while no request comes.
func (w *runWatch) follow(ctx context.Context, inRun func(bool)) {
	defer inRun(false)
	for ctx.Err() == nil {
		select {
		case <-w.overlapped:
			inRun(false)
			_ = tool.Sleep(ctx, runPeriod)
			w.requests.Store(0)
		case <-time.After(runPeriod):
			requests := w.requests.Swap(0)
			inRun(requests >= runLength)
			if requests == 0 {
				select {
				case <-w.arrived:
				case <-ctx.Done():
				}
			}
		}
	}
}

// useOneProcessor leaves a number that the user chose as it is.
func useOneProcessor(one bool) {
	switch {
	case os.Getenv("GOMAXPROCS") != "":
	case one:
		runtime.GOMAXPROCS(1)
	default:
		runtime.SetDefaultGOMAXPROCS()
	}
}

// signal leaves a note in a channel that holds one, unless one is there.
func signal(notes chan<- struct{}) {
	select {
	case notes <- struct{}{}:
	default:
	}
}
