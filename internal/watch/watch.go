// Package watch tells when files change, however they are saved: in place, by renaming
// another over them, by deleting and creating them, or by swapping a link that leads to them.
package watch

import (
	"context"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"time"
)

const (
	// A save is over after quiet with no event, or after unfinishedQuiet if the file looks unfinished.
	quiet           = 20 * time.Millisecond
	unfinishedQuiet = 500 * time.Millisecond
	// A file that changes constantly is still reported this often.
	maxDelay = time.Second
	// pollInterval applies only while the system refuses to watch.
	pollInterval = time.Second
	// File times come from a clock that lags by up to one tick.
	clockTick = 10 * time.Millisecond
)

// A Watcher watches a set of files. A folder among them changes when an entry is added to it or leaves it.
type Watcher struct {
	replaced chan struct{}

	mu       sync.Mutex
	paths    []string
	readFrom time.Time

	// These belong to Run.
	known  map[string]fs.FileInfo // as last reported; nil for a missing file
	events *events                // nil if the system gives none
}

// New returns a Watcher of no files. It costs nothing until Run.
func New() *Watcher { return &Watcher{replaced: make(chan struct{}, 1)} }

// Set replaces the files. They need not exist. readFrom is when the caller began to read them:
// a file that is new to the set and was modified since then is reported.
// Set never blocks, and may be called at any time, also by Run's callback.
func (w *Watcher) Set(paths []string, readFrom time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.paths, w.readFrom = slices.Clone(paths), readFrom
	poke(w.replaced)
}

// Run calls changed with the files that changed, as they were given to Set, until ctx ends.
// Changes during one call lead to one more. Where the system refuses to watch,
// Run tells warn once and looks every second instead.
func (w *Watcher) Run(ctx context.Context, changed func(paths []string), warn func(error)) {
	var warned sync.Once
	events, refusal := newEvents()
	var signal <-chan struct{}
	if refusal == nil {
		defer events.close()
		w.events, signal = events, events.signal
	}
	for {
		w.mu.Lock()
		paths, readFrom := w.paths, w.readFrom
		w.mu.Unlock()
		// Subscribe before comparing, so that no change falls between the two.
		if events != nil {
			refusal = events.subscribe(paths)
		}
		var poll <-chan time.Time
		if refusal != nil {
			warned.Do(func() { warn(refusal) })
			poll = time.After(pollInterval)
		} else if runtime.GOOS == "darwin" && slices.ContainsFunc(paths, func(path string) bool { return stat(path) == nil }) {
			// A missing file cannot be watched itself, and kqueue may not report its return.
			poll = time.After(pollInterval)
		}
		if !w.differs(paths, readFrom) {
			select {
			case <-ctx.Done():
				return
			case <-w.replaced:
				continue
			case <-signal:
			case <-poll:
			}
		}
		if !w.settle(ctx, signal) {
			return
		}
		if paths := w.collect(); len(paths) > 0 {
			changed(paths)
		}
	}
}

// differs makes paths the known set, and reports whether any of them has changed.
func (w *Watcher) differs(paths []string, readFrom time.Time) (differs bool) {
	known := make(map[string]fs.FileInfo, len(paths))
	for _, path := range paths {
		now := stat(path)
		before, seen := w.known[path]
		if !seen && now != nil && now.ModTime().Before(readFrom.Add(-clockTick)) {
			before = now
		}
		known[path] = before
		differs = differs || !same(before, now)
	}
	w.known = known
	return differs
}

// settle waits for the end of a save. It returns false if ctx ended.
func (w *Watcher) settle(ctx context.Context, signal <-chan struct{}) bool {
	limit := time.After(maxDelay)
	for wait := quiet; ; {
		select {
		case <-ctx.Done():
			return false
		case <-limit:
			return true
		case <-signal:
			wait = quiet
		case <-time.After(wait):
			if wait == unfinishedQuiet || !w.midSave() {
				return true
			}
			wait = unfinishedQuiet
		}
	}
}

func (w *Watcher) midSave() bool {
	for path, before := range w.known {
		if now := stat(path); unfinished(now) && !same(before, now) {
			return true
		}
	}
	return false
}

// collect returns the files that changed since it last ran.
func (w *Watcher) collect() (changed []string) {
	var written map[string]bool
	if w.events != nil {
		written = w.events.takeWritten()
	}
	for path, before := range w.known {
		now := stat(path)
		if written[path] || !same(before, now) {
			changed = append(changed, path)
		}
		w.known[path] = now
	}
	slices.Sort(changed)
	return changed
}
