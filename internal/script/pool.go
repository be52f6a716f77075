package script

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/mcptool/mcptool/internal/quota"
	"github.com/mcptool/mcptool/internal/tool"
)

const (
	// Most runs take less time than starting a process does, so a burst of runs waits for the existing workers.
	waitBeforeGrowing = 3 * time.Millisecond
	waitWhenFull      = time.Second
	idleLifetime      = time.Minute
)

// cores is read at the start, since a server on stdio lowers its own number during a run of quick calls.
var cores = runtime.GOMAXPROCS(0)

// A Pool owns the worker processes. It starts none until a run needs one.
type Pool struct {
	running, suspended quota.Pool
	forPlace           line // of runs that the quota has no room for
	forWorker          line // of runs that have a place

	mu      sync.Mutex
	all     map[*process]bool
	idle    []*process // the latest last
	changed time.Time  // when a worker was last started or freed
	closed  bool
}

// NewPool returns an empty pool. The binary must answer WorkerArg by calling Work.
func NewPool() *Pool {
	return &Pool{forPlace: newLine(), forWorker: newLine(), all: map[*process]bool{}}
}

// Warm starts the pool's first worker, so that it boots while the caller prepares a run.
// If it cannot start, that run gets the error.
func (p *Pool) Warm() {
	p.mu.Lock()
	used := !p.changed.IsZero()
	p.mu.Unlock()
	if used {
		return
	}
	if process, _, _ := p.tryTake(); process != nil {
		p.release(process, true)
	}
}

// Close kills every worker, failing the runs under way.
func (p *Pool) Close() {
	p.mu.Lock()
	all := p.all
	p.all, p.idle = nil, nil
	p.closed = true
	p.mu.Unlock()
	var killing sync.WaitGroup
	for process := range all {
		killing.Go(process.kill)
	}
	killing.Wait()
}

// takePlace counts a run against its holder. In a full pool it waits for as long as other runs keep ending.
func (p *Pool) takePlace(ctx context.Context, who quota.Holder, limit int) (leave func(), err error) {
	release, ok := p.running.Take(who, 1, limit)
	if !ok {
		arrived := time.Now()
		err = p.forPlace.wait(ctx, func() (time.Duration, error) {
			if release, ok = p.running.Take(who, 1, limit); ok {
				return 0, nil
			}
			p.mu.Lock()
			defer p.mu.Unlock()
			lastChange := p.changed
			if lastChange.IsZero() {
				lastChange = arrived // The first worker is still to start.
			}
			if left := waitWhenFull - time.Since(lastChange); left > 0 {
				return left, nil
			}
			return 0, tool.Refusal(tool.Failed, "all %d script workers are busy: try again later (limits.processes raises the number)", limit)
		})
	}
	if err != nil {
		return nil, err
	}
	return func() {
		release()
		p.forPlace.nudge()
	}, nil
}

func (p *Pool) take(ctx context.Context) (taken *process, err error) {
	err = p.forWorker.wait(ctx, func() (wait time.Duration, err error) {
		taken, wait, err = p.tryTake()
		return wait, err
	})
	return taken, err
}

// tryTake returns a worker, an error, or how long to wait for one.
func (p *Pool) tryTake() (*process, time.Duration, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, 0, errors.New("the server is shutting down")
	}
	for len(p.idle) > 0 {
		process := p.idle[len(p.idle)-1]
		p.idle = p.idle[:len(p.idle)-1]
		process.reaper.Stop()
		if process.alive() {
			return process, 0, nil
		}
		delete(p.all, process)
		go process.kill()
	}
	quiet := time.Since(p.changed)
	if len(p.all) >= cores && quiet < waitBeforeGrowing {
		return nil, waitBeforeGrowing - quiet, nil
	}
	process, err := startProcess()
	if err != nil {
		return nil, 0, err
	}
	p.all[process], p.changed = true, time.Now()
	return process, 0, nil
}

// release keeps the worker for another run only after a clean finish.
func (p *Pool) release(process *process, clean bool) {
	p.mu.Lock()
	keep := clean && !p.closed && !process.needsReplacing()
	if keep {
		p.idle = append(p.idle, process)
		process.reaper = time.AfterFunc(idleLifetime, func() { p.reap(process) })
	} else {
		delete(p.all, process)
	}
	p.changed = time.Now()
	p.mu.Unlock()
	if !keep {
		process.kill()
	}
	p.forWorker.nudge()
}

func (p *Pool) reap(process *process) {
	p.mu.Lock()
	i := slices.Index(p.idle, process)
	if i >= 0 {
		p.idle = slices.Delete(p.idle, i, i+1)
	}
	p.mu.Unlock()
	if i >= 0 {
		p.release(process, false)
	}
}

// Suspend counts the run, and the runs that wait for it, as waiting without a deadline: for a
// person or a resume. It refuses when that would leave too few workers for everyone else.
// Call wake when the wait is over, however it ended.
func (r *Run) Suspend() (wake func(), err error) {
	p := r.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	added := 0
	for run := r; run != nil && run.waits == 0; run = run.parent {
		added++
	}
	// The runs are admitted together, but each has a place of its own, because they may wake apart.
	limit := max(r.job.Limits.Workers*3/4, 1)
	if added > 0 {
		release, ok := p.suspended.Take(r.job.Holder, added, limit)
		if !ok {
			return nil, fmt.Errorf("%d scripts are already waiting for an answer: finish one first, or wait for one to expire (limits.processes raises the number)", limit)
		}
		release()
	}
	for run := r; run != nil; run = run.parent {
		if run.waits == 0 {
			run.wake, _ = p.suspended.Take(r.job.Holder, 1, math.MaxInt)
		}
		run.waits++
	}
	return sync.OnceFunc(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		for run := r; run != nil; run = run.parent {
			run.waits--
			if run.waits == 0 {
				run.wake()
			}
		}
	}), nil
}

// Suspend suspends the run whose request ctx belongs to. Outside a script it does nothing.
func Suspend(ctx context.Context) (wake func(), err error) {
	if r, ok := ctx.Value(runKey{}).(*Run); ok {
		return r.Suspend()
	}
	return func() {}, nil
}
