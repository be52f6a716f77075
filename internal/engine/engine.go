// Package engine holds the served version of the file, says what each caller sees, and runs every call.
package engine

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcptool/mcptool/internal/calllog"
	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/kinds"
	"github.com/mcptool/mcptool/internal/secret"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/watch"
)

// Options configure an Engine.
type Options struct {
	kinds.Options
	Location config.Location
	// MayBeMissing serves a file that does not exist yet as an empty one.
	MayBeMissing bool
	// State is laid over the file's start values.
	State map[string]any
	// Log records calls. nil records none.
	Log *calllog.Log
	// LogFailures writes a line to the Logger for each failed call.
	LogFailures bool
	// Trace, if set, surrounds every call.
	Trace Trace
}

// An Engine serves one file. Its methods are safe for concurrent use.
type Engine struct {
	options Options
	secrets secret.Vault
	pool    kinds.Pool
	cache   cache
	current atomic.Pointer[Snapshot]
	life    context.Context
	end     context.CancelFunc

	reloading sync.Mutex
	report    atomic.Pointer[config.Report]
	lastRead  stamp
	watched   []string
	watcher   *watch.Watcher
	started   bool
	releasing sync.WaitGroup

	changing  sync.Mutex
	observers map[chan struct{}]bool
}

// New returns an engine that serves nothing until Reload succeeds.
func New(options Options) *Engine {
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	e := &Engine{options: options, observers: map[chan struct{}]bool{}}
	e.life, e.end = context.WithCancel(context.Background())
	file, report := config.Parse(options.Location, nil)
	e.report.Store(report)
	empty := e.env(file, report)
	empty.Limits, empty.Groups = file.LimitsInForce(), []string{tool.DefaultGroup}
	e.current.Store(&Snapshot{edition: e.newEdition(empty), State: maps.Clone(options.State)})
	return e
}

// NewFixed returns an engine that serves items made in Go, in the default group. It is never reloaded.
func NewFixed(options Options, name, instructions string, items []*tool.Tool) *Engine {
	e := New(options)
	env := e.Now().Env
	env.File.Name.Value, env.File.Instructions.Value, env.Items = name, instructions, items
	for _, item := range items {
		item.Groups = env.Groups
	}
	e.install(e.newEdition(env))
	return e
}

func (e *Engine) env(file *config.File, report *config.Report) *kinds.Env {
	changed := func() { e.change((*Snapshot).gather) }
	env := &kinds.Env{Options: &e.options.Options, File: file, Report: report, Secrets: &e.secrets, Lease: e.pool.Lease(), Changed: changed}
	if path := file.Location.Path; path != "" {
		env.Watched = []string{path}
	}
	return env
}

// Options returns what the engine was made with.
func (e *Engine) Options() *Options { return &e.options }

// Now returns what is served at this moment.
func (e *Engine) Now() *Snapshot { return e.current.Load() }

// Report returns the problems of the file as it was last read, whether or not that version is served.
func (e *Engine) Report() *config.Report { return e.report.Load() }

// Check compiles a candidate for the file without serving it. overlay holds unsaved files by absolute path.
// The result can be looked at, but its tools must not be run.
func (e *Engine) Check(data []byte, overlay map[string][]byte) *kinds.Env {
	env := e.env(config.Parse(e.options.Location, data))
	env.Overlay = overlay
	defer env.Lease.Release()
	env.Compile()
	return env
}

// Reload reads the file and serves it. If the report has an error, the last good version goes on serving.
func (e *Engine) Reload() *config.Report {
	e.reloading.Lock()
	defer e.reloading.Unlock()
	if e.life.Err() != nil {
		return e.Report()
	}
	start := time.Now()
	env := e.read()
	e.report.Store(env.Report)
	if env.Report.Err() != nil {
		e.watch(slices.Concat(e.Now().Watched, env.Watched), start)
		env.Lease.Release()
		e.change(func(*Snapshot) {})
		return env.Report
	}
	e.watch(env.Watched, start)
	for _, prepare := range env.OnLive {
		prepare()
	}
	e.install(e.newEdition(env))
	if e.started {
		e.Now().startSources()
	}
	return env.Report
}

func (e *Engine) read() *kinds.Env {
	location, served := e.options.Location, e.Now().File.Node != nil
	var data []byte
	var err error
	if location.Path != "" {
		data, e.lastRead, err = readStamped(location.Path)
	}
	env := e.env(config.Parse(location, data))
	switch {
	case err != nil && (served || !e.options.MayBeMissing || !errors.Is(err, fs.ErrNotExist)):
		env.Report.Errorf(config.Pos{}, "%v", err)
	case served && location.Path != "" && len(data) == 0:
		// An editor that saves in place empties the file first.
		env.Report.Errorf(config.Pos{}, "the file is empty").Fix("to serve no tools, write tools: {}")
	default:
		env.Compile()
	}
	return env
}

func (e *Engine) install(next *edition) {
	var previous *edition
	e.change(func(w *Snapshot) {
		previous, w.edition = w.edition, next
		w.State = e.restart(w.State, config.Values(previous.File.State), config.Values(next.File.State))
		w.offered = nil
		w.gather()
	})
	previous.release()
}

// restart applies the start values that an edit changed. The others keep their present value.
func (e *Engine) restart(state, before, after map[string]any) map[string]any {
	next := make(map[string]any, len(state)+len(after))
	maps.Copy(next, state)
	for key := range before {
		if _, kept := after[key]; !kept {
			delete(next, key)
		}
	}
	for key, start := range after {
		if old, had := before[key]; !had || !reflect.DeepEqual(old, start) {
			next[key] = start
		}
	}
	for key := range e.options.State {
		if present, ok := state[key]; ok {
			next[key] = present
		}
	}
	return next
}

// Start connects the upstreams in the background, now and after each reload. Without it they connect when first needed.
func (e *Engine) Start() {
	e.reloading.Lock()
	defer e.reloading.Unlock()
	e.started = true
	e.Now().startSources()
}

// SetState merges plain values into the state, and returns all of it. A nil value removes its key.
func (e *Engine) SetState(values map[string]any) (state map[string]any) {
	e.change(func(w *Snapshot) {
		w.State = overlay(w.State, values)
		state = w.State
	})
	return state
}

func overlay(state, values map[string]any) map[string]any {
	merged := make(map[string]any, len(state)+len(values))
	maps.Copy(merged, state)
	for key, v := range values {
		merged[key] = v
		if v == nil {
			delete(merged, key)
		}
	}
	return merged
}

// Changes returns a channel that is signalled after the file, its problems, the state or an upstream's tools change.
func (e *Engine) Changes() (changes <-chan struct{}, stop func()) {
	signal := make(chan struct{}, 1)
	e.changing.Lock()
	defer e.changing.Unlock()
	e.observers[signal] = true
	return signal, func() {
		e.changing.Lock()
		defer e.changing.Unlock()
		delete(e.observers, signal)
	}
}

func (e *Engine) change(edit func(*Snapshot)) {
	e.changing.Lock()
	defer e.changing.Unlock()
	next := *e.Now()
	edit(&next)
	e.current.Store(&next)
	for signal := range e.observers {
		select {
		case signal <- struct{}{}:
		default:
		}
	}
}

func (e *Engine) refresh() {
	if w := e.Now(); !slices.Equal(w.offered, w.offers()) {
		e.change((*Snapshot).gather)
	}
}

// Close cancels the running calls, waits for them, and lets go of upstreams, workers and databases.
func (e *Engine) Close() {
	e.reloading.Lock()
	if e.life.Err() == nil {
		e.end()
		e.Now().release()
	}
	e.reloading.Unlock()
	e.releasing.Wait()
}
