package calllog

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcptool/mcptool/internal/shared"
)

// Options say where a Log's entries go. With neither Dir nor Store, it stores nothing.
type Options struct {
	Dir   string        // the data folder
	Store *shared.Store // takes the place of Dir
	// Echo, if set, gets each entry at once, as a line of JSON. It must not block.
	Echo io.Writer
	// Warn is told, once, when writing starts to fail, and when entries are lost or are about to be.
	Warn func(message string, cause error)
}

// A Log adds entries to the file or the store. A nil Log keeps nothing.
// It touches the disk only after the first Add, and runs nothing while idle.
type Log struct {
	options Options
	storage storage // nil if it only echoes
	lastID  atomic.Uint64

	mu        sync.Mutex
	retention Retention
	pending   backlog
	progress  progress
	dropped   int         // entries that were to be kept, and found no room in pending
	timer     *time.Timer // set while a write is due or under way
	restUntil time.Time
	closed    bool

	writing  sync.Mutex // taken before mu
	unsent   []Entry    // what is left of a batch that could not be written
	failing  bool
	swept    bool
	reported map[string]time.Time
}

// New returns a log, which the caller must Close. It fails only if the store does.
func New(ctx context.Context, options Options) (*Log, error) {
	l := &Log{options: options, reported: map[string]time.Time{}}
	if options.Dir != "" || options.Store != nil {
		l.storage = newStorage(options.Dir, options.Store, l.reportDamage)
	}
	if options.Store == nil {
		l.progress.dir = options.Dir
		// Each process counts from a random number, so that processes that share the file do not share IDs.
		l.lastID.Store(rand.Uint64N(1 << 47))
		return l, nil
	}
	first, err := database{options.Store}.firstID(ctx)
	if err != nil {
		return nil, err
	}
	l.lastID.Store(first)
	options.Store.Answer(catchUpTopic, l.flush)
	return l, nil
}

// Stores reports whether entries can be read back.
func (l *Log) Stores() bool { return l != nil && l.storage != nil }

// Retain sets how the entries that are added from now on are kept.
func (l *Log) Retain(retention Retention) {
	if !l.Stores() {
		return
	}
	l.mu.Lock()
	earlier := l.retention
	l.mu.Unlock()
	if earlier.Keep > 0 && earlier != retention {
		_ = l.flush() // Warn is told.
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.retention = retention
}

// NewID returns the ID for a call that is starting, so that the calls it makes can name it.
func (l *Log) NewID() ID {
	if l == nil {
		return 0
	}
	return ID(l.lastID.Add(1))
}

// Add records an entry whose secrets are already masked. It copies the payloads, and never waits for them to be written.
// Only a log with a Retention or in the store holds events.
func (l *Log) Add(e Entry) {
	if l == nil {
		return
	}
	if e.ID == 0 {
		e.ID = l.NewID()
	}
	if e.Identity == e.Caller {
		e.Identity = ""
	}
	if l.options.Echo != nil {
		l.echo(e)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed || l.storage == nil || e.Event != "" && !l.isAudit() {
		return
	}
	if len(l.pending.entries) == 0 {
		l.progress.begin()
	}
	l.push(&e)
	if l.timer == nil {
		l.timer = time.AfterFunc(minRest, l.writeAndRest)
	}
}

func (l *Log) isAudit() bool { return l.retention.Keep > 0 || l.options.Store != nil }

func (l *Log) echo(e Entry) {
	var bounded Entry
	bounded.copyFrom(&e, maxPayload)
	if line, err := bounded.Line(); err == nil {
		_, _ = io.WriteString(l.options.Echo, line) // There is nowhere else to report it.
	}
}

func (l *Log) push(e *Entry) {
	if l.retention.Keep == 0 {
		l.pending.push(e, MaxEntries) // What it replaces would have left the log anyway.
	} else if l.pending.push(e, maxWaiting) {
		l.dropped++
	}
}

// Reader writes every entry added so far, and returns a reader that the caller does not close. The log must store.
func (l *Log) Reader() (Reader, error) {
	if err := l.options.Store.Err(); err != nil {
		return Reader{l.storage}, err
	}
	return Reader{l.storage}, l.flush()
}

// Read includes every entry added so far, unless writing fails.
func (l *Log) Read(query Query) ([]Entry, error) {
	if !l.Stores() {
		return nil, nil
	}
	reader, _ := l.Reader() // Warn was told, and what is stored is still worth reading.
	return reader.Read(context.Background(), query)
}

// Clear empties the log.
func (l *Log) Clear() error {
	if !l.Stores() {
		return nil
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	l.mu.Lock()
	l.unsent, l.pending = nil, backlog{}
	l.progress.finish(l.progress.begun)
	l.mu.Unlock()
	if stored, err := l.storage.read(context.Background(), `SELECT seq FROM calls LIMIT 1`); err != nil || len(stored) == 0 {
		return err
	}
	return l.storage.write(func(tx transaction) error {
		book := ledger{tx: tx}
		book.query(`DELETE FROM calls`)
		book.query(`DELETE FROM call_shares`)
		return book.err
	})
}

// Close writes what is pending. Later entries are not stored.
func (l *Log) Close() {
	if !l.Stores() {
		return
	}
	err := l.flush() // It may add reports, which the second one writes.
	l.mu.Lock()
	l.closed = true
	if l.timer != nil {
		l.timer.Stop()
	}
	l.mu.Unlock()
	if err == nil {
		err = l.flush()
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	l.storage.close()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.progress.release()
	lost := len(l.unsent) + len(l.pending.entries) + l.dropped
	if err != nil && l.isAudit() {
		l.options.Warn(lostEntries, fmt.Errorf("%d could not be written before the end: %w", lost, err))
	}
}
