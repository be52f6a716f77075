package script

import (
	"context"
	"time"
)

// A line makes runs wait for something in the order in which they came.
type line struct {
	first  chan struct{} // held by the first in line
	nudged chan struct{} // tells that one to look again
}

func newLine() line { return line{make(chan struct{}, 1), make(chan struct{}, 1)} }

// wait calls try once it is first in line, and again after each nudge or pause, until try asks for no pause.
func (l line) wait(ctx context.Context, try func() (pause time.Duration, err error)) error {
	select {
	case l.first <- struct{}{}:
		defer func() { <-l.first }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for {
		pause, err := try()
		if pause == 0 {
			return err
		}
		select {
		case <-l.nudged:
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (l line) nudge() {
	select {
	case l.nudged <- struct{}{}:
	default:
	}
}
