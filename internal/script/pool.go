package script

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"
)

const (
	// Most runs take less time than starting a process does, so a burst of runs waits for the existing workers.
	waitBeforeGrowing = 3 * time.Millisecond
	waitWhenFull      = time.Second
	idleLifetime      = time.Minute
)

// A Pool owns the worker processes. It starts none until a run needs one.
type Pool struct {
	turn  chan struct{} // held by the first in line for a worker
	freed chan struct{} // tells that one to look again

	mu        sync.Mutex
	all       map[*process]bool
	idle      []*process // the latest last
	changed   time.Time  // when a worker was last started or freed
	suspended int
	closed    bool
}

// NewPool returns an empty pool. The binary must answer WorkerArg by calling Work.
func NewPool() *Pool {
	return &Pool{turn: make(chan struct{}, 1), freed: make(chan struct{}, 1), all: map[*process]bool{}}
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
	if process, _, _ := p.tryTake(1); process != nil {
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

func (p *Pool) take(ctx context.Context, limit int) (*process, error) {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	for {
		process, wait, err := p.tryTake(limit)
		if process != nil || err != nil {
			return process, err
		}
		select {
		case <-p.freed:
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// tryTake returns a worker, an error, or how long to wait for one.
func (p *Pool) tryTake(limit int) (*process, time.Duration, error) {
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
	switch {
	case len(p.all) >= limit && quiet < waitWhenFull:
		return nil, waitWhenFull - quiet, nil
	case len(p.all) >= limit:
		return nil, 0, limitf("all %d script workers are busy: try again later (limits.processes raises the number)", limit)
	case len(p.all) >= runtime.GOMAXPROCS(0) && quiet < waitBeforeGrowing:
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
	select {
	case p.freed <- struct{}{}:
	default:
	}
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
	count := func(change int) {
		for run := r; run != nil; run = run.parent {
			p.suspended += min(run.waits+change, 1) - min(run.waits, 1)
			run.waits += change
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	count(1)
	if limit := max(r.job.Limits.Workers*3/4, 1); p.suspended > limit {
		count(-1)
		return nil, limitf("%d scripts are already waiting for an answer: finish one first, or wait for one to expire (limits.processes raises the number)", limit)
	}
	return sync.OnceFunc(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		count(-1)
	}), nil
}

// Suspend suspends the run whose request ctx belongs to. Outside a script it does nothing.
func Suspend(ctx context.Context) (wake func(), err error) {
	if r, ok := ctx.Value(runKey{}).(*Run); ok {
		return r.Suspend()
	}
	return func() {}, nil
}
