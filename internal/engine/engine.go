// Package engine holds the served version of the file, says what each caller sees, and runs every call.
package engine

import (
	"context"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mcptool/mcptool/internal/calllog"
	"github.com/mcptool/mcptool/internal/compile"
	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/credential"
	"github.com/mcptool/mcptool/internal/inflight"
	"github.com/mcptool/mcptool/internal/relay"
	"github.com/mcptool/mcptool/internal/secret"
	"github.com/mcptool/mcptool/internal/suspend"
	"github.com/mcptool/mcptool/internal/taskfile"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/watch"
)

// Options configure an Engine.
type Options struct {
	compile.Options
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
	options   Options
	secrets   secret.Vault
	series    compile.Series
	cache     cache
	suspended suspend.Table
	budget    inflight.Budget
	tasks     taskfile.Storage
	relay     *relay.Relay // nil unless it serves with a store
	errands   atomic.Int64
	current   atomic.Pointer[Snapshot]
	life      context.Context
	end       context.CancelFunc
	period    period

	reloading sync.Mutex
	report    atomic.Pointer[config.Report]
	reading   watch.Reading // of the latest reload
	watched   []string
	watcher   *watch.Watcher
	reloaded  func(*config.Report) // of Follow
	started   bool
	releasing sync.WaitGroup

	changing  sync.Mutex
	observers map[chan struct{}]bool
	stored    *storedState // nil without a store
}

// New returns an engine that serves nothing until Reload succeeds.
func New(options Options) *Engine {
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	e := &Engine{options: options, observers: map[chan struct{}]bool{}}
	e.life, e.end = context.WithCancel(context.Background())
	e.period.begin()
	file, report := config.Parse(options.Location, nil)
	e.report.Store(report)
	e.series.Options, e.series.Secrets, e.series.Suspended = &e.options.Options, &e.secrets, &e.suspended
	switch {
	case options.Store != nil && options.Serving:
		e.tasks, e.relay = taskfile.Table{Store: options.Store}, relay.New(options.Store, e.serveErrand)
		e.suspended.Mark = e.relay.Mark()
	case options.DataDir != "" && !options.Testing && !options.Ephemeral:
		e.tasks = &taskfile.Folder{Dir: filepath.Join(options.DataDir, "tasks")}
	default:
		e.tasks = &taskfile.Folder{}
	}
	if options.Store != nil {
		options.Store.MaskIn(&e.secrets)
	}
	scratchDir := ""
	if options.Ephemeral {
		scratchDir = options.DataDir
	}
	e.series.Accounts = credential.NewAccounts(options.Store, options.Location.Path, scratchDir, &e.secrets)
	e.budget.Limit = func() int { return e.Now().Limits.InFlight }
	e.series.Changed = func() { e.change((*Snapshot).gather) }
	empty := compile.Contents{File: file, Limits: file.LimitsInForce(), Groups: []string{tool.DefaultGroup}}
	e.current.Store(&Snapshot{edition: e.newEdition(empty, nil), State: maps.Clone(options.State)})
	return e
}

// NewFixed returns an engine that serves items made in Go, in the default group. It is never reloaded.
func NewFixed(options Options, name, instructions string, items []*tool.Tool) *Engine {
	e := New(options)
	contents := e.Now().Contents
	contents.File.Name.Value, contents.File.Instructions.Value, contents.Items = name, instructions, items
	for _, item := range items {
		item.Groups = contents.Groups
	}
	e.install(e.newEdition(contents, nil))
	return e
}

// Options returns what the engine was made with.
func (e *Engine) Options() *Options { return &e.options }

// Accounts returns where sign-ins are kept.
func (e *Engine) Accounts() *credential.Accounts { return e.series.Accounts }

// Budget returns what bounds the memory of the requests and results that transports carry.
func (e *Engine) Budget() *inflight.Budget { return &e.budget }

// Now returns what is served at this moment.
func (e *Engine) Now() *Snapshot { return e.current.Load() }

// Report returns the problems of the file as it was last read, whether or not that version is served.
func (e *Engine) Report() *config.Report { return e.report.Load() }

// Start connects the upstreams in the background, now and after each reload. Without it they connect when first needed.
func (e *Engine) Start() {
	e.reloading.Lock()
	defer e.reloading.Unlock()
	e.started = true
	e.relay.Start()
	go e.tasks.Sweep()
	e.Now().startSources()
	e.storeStarts()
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
	if s := e.Now(); !slices.Equal(s.offered, s.offers()) {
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
	e.suspended.Close()
	e.releasing.Wait()
	e.tasks.Close()
	e.relay.Close()
}
