package calllog

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// After a write the log rests restFactor times as long as it worked, within these bounds.
	// On a busy server, most calls leave the latest MaxEntries during a rest, and are never written.
	restFactor = 50
	minRest    = 20 * time.Millisecond
	maxRest    = 2 * time.Second

	// maxBacklog bounds the payloads that wait in memory. Beyond it, the large ones of
	// any caller who has more than safeBacklog waiting are cut.
	maxBacklog  = 16 << 20
	safeBacklog = 256 << 10
)

// A Log adds calls to the file in a data folder. A nil Log keeps nothing.
// It touches the disk only after the first Add, and runs nothing while idle.
type Log struct {
	dir    string
	warn   func(error)
	lastID atomic.Uint64

	mu      sync.Mutex
	pending []Entry // in the order of their Seq only until it is full
	shares  shares  // of pending
	pushed  int64
	backlog int         // bytes of payload in pending
	timer   *time.Timer // set while a write is due or under way
	rest    time.Duration
	closed  bool

	writing sync.Mutex // taken before mu
	file    *file
	failing bool
}

// New returns the log of the data folder dir. When writing starts to fail, warn is told once.
// It is also told if the file has lost calls, with an error that matches [sqlite.ErrLost].
func New(dir string, warn func(error)) *Log {
	l := &Log{dir: dir, warn: warn, rest: minRest}
	// Each process counts from a random number, so that processes that share the log do not share IDs.
	l.lastID.Store(rand.Uint64N(1 << 47))
	return l
}

// NewID returns the ID for a call that is starting, so that the calls it makes can name it.
func (l *Log) NewID() ID {
	if l == nil {
		return 0
	}
	return ID(l.lastID.Add(1))
}

// Add records a call whose secrets are already masked. It copies the payloads and never waits for the disk.
func (l *Log) Add(e Entry) {
	if l == nil {
		return
	}
	if e.ID == 0 {
		e.ID = l.NewID()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return
	}
	l.push(&e)
	if l.timer == nil {
		l.timer = time.AfterFunc(l.rest, l.writeAndRest)
	}
}

// push adds e to pending. Once that is full, e replaces another entry and reuses its memory.
func (l *Log) push(e *Entry) {
	own, limit := l.shares.of(e.Caller), maxPayload
	if l.backlog >= maxBacklog && own.backlog >= safeBacklog {
		limit = cutPayload
	}
	from, at := l.shares.makeRoom(own)
	if from == nil {
		from, at.slot = own, len(l.pending)
		l.pending = append(l.pending, Entry{})
	}
	slot := &l.pending[at.slot]
	l.count(from, -slot.payloadSize())
	slot.copyFrom(e, limit)
	l.count(own, slot.payloadSize())
	l.pushed++
	slot.Seq = l.pushed
	l.shares.add(own, e.Code, place{slot.Seq, at.slot})
}

func (l *Log) count(s *share, bytes int) {
	s.backlog += bytes
	l.backlog += bytes
}

// take empties pending, and returns its entries.
func (l *Log) take() []Entry {
	batch := l.pending
	l.pending, l.shares, l.backlog = nil, shares{}, 0
	return batch
}

func oldestFirst(batch []Entry) []Entry {
	slices.SortFunc(batch, func(a, b Entry) int { return cmp.Compare(a.Seq, b.Seq) })
	return batch
}

func (l *Log) writeAndRest() {
	start := time.Now()
	written := l.flush()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rest = min(max(restFactor*time.Since(start), minRest), maxRest)
	switch {
	case !written:
		l.timer, l.rest = nil, maxRest // the next call tries again
	case len(l.pending) > 0 && !l.closed:
		l.timer.Reset(l.rest)
	default:
		l.timer = nil
	}
}

// flush writes what is pending. What cannot be written stays pending.
func (l *Log) flush() (written bool) {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.mu.Lock()
	batch := l.take()
	l.mu.Unlock()
	if len(batch) == 0 {
		return true
	}
	err := l.write(oldestFirst(batch))
	if err != nil {
		l.closeFile()
		l.putBack(batch)
		if !l.failing {
			l.warn(err)
		}
	}
	l.failing = err != nil
	return err == nil
}

func (l *Log) write(batch []Entry) (err error) {
	if l.file != nil && l.file.moved() {
		l.closeFile()
	}
	if l.file == nil {
		if loss := checkLoss(l.dir); loss != nil && !l.failing {
			l.warn(loss)
		}
		if l.file, err = create(l.dir); err != nil {
			return err
		}
	}
	return l.file.append(batch)
}

func (l *Log) putBack(batch []Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return
	}
	for _, e := range append(batch, oldestFirst(l.take())...) {
		l.push(&e)
	}
}

func (l *Log) closeFile() {
	if l.file != nil {
		l.file.close()
		l.file = nil
	}
}

// Read is the package's Read, and includes every call added so far.
func (l *Log) Read(query Query) ([]Entry, error) {
	if l == nil {
		return nil, nil
	}
	l.flush()
	l.writing.Lock()
	defer l.writing.Unlock()
	if l.file == nil || l.file.moved() {
		return Read(l.dir, query)
	}
	entries, _, err := l.file.read(query)
	return entries, err
}

// Close writes what is pending and closes the file. Later calls are not recorded.
func (l *Log) Close() {
	if l == nil {
		return
	}
	l.mu.Lock()
	l.closed = true
	if l.timer != nil {
		l.timer.Stop()
	}
	l.mu.Unlock()
	l.flush()
	l.writing.Lock()
	defer l.writing.Unlock()
	l.closeFile()
}
