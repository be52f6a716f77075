package calllog

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/mcptool/mcptool/internal/pattern"
	"github.com/mcptool/mcptool/internal/sqlite"
)

// followInterval is how often Follow looks. SQLite commits through shared memory, which raises no file event.
const followInterval = 100 * time.Millisecond

// A Query selects entries. Its zero value selects all.
type Query struct {
	Limit  int      // only the latest so many of those that match
	Tools  []string // only these tools, by name or glob
	Errors bool     // only calls that failed
	After  int64    // only those with a greater Seq
	Group  string   // only calls in this group
	ID     ID       // only this call

	NoPayloads bool // leaves out Arguments and Result
}

func (q *Query) matches(e *Entry) bool {
	if q.Errors && !e.Error || q.Group != "" && q.Group != e.Group || q.ID != 0 && q.ID != e.ID {
		return false
	}
	return len(q.Tools) == 0 || slices.ContainsFunc(q.Tools, func(glob string) bool {
		return pattern.MatchName(glob, e.Tool) || glob == e.Tool // a malformed glob is still a name
	})
}

// Read returns entries of the log in the data folder dir, in the order the calls ended.
// Where there is no log it returns none, and creates nothing.
func Read(dir string, query Query) ([]Entry, error) {
	r := reader{dir: dir, query: query}
	defer r.close()
	return r.next()
}

// Follow passes show what Read would return, even if that is nothing, and then each later
// batch, until ctx ends or show fails. It waits for a log that does not exist yet or was deleted.
func Follow(ctx context.Context, dir string, query Query, show func([]Entry) error) error {
	r := reader{dir: dir, query: query}
	defer r.close()
	for first := true; ; first = false {
		entries, err := r.next()
		if errors.Is(err, sqlite.ErrLost) && !first {
			err = nil // The next call starts a new log.
		}
		if err == nil && (first || len(entries) > 0) {
			err = show(entries)
		}
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(followInterval):
		}
	}
}

// A reader returns each entry once.
type reader struct {
	dir   string
	query Query
	file  *file
}

func (r *reader) next() (entries []Entry, err error) {
	defer func() { r.query.Limit = 0 }() // it bounds only the past
	if r.file != nil && r.file.moved() {
		r.close()
		r.query.After = 0
	}
	if r.file == nil {
		if r.file, err = openExisting(r.dir); errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
	}
	entries, r.query.After, err = r.file.read(r.query)
	return entries, err
}

func (r *reader) close() {
	if r.file != nil {
		r.file.close()
		r.file = nil
	}
}
