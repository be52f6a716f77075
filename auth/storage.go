package auth

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"
)

// lockTimeout is longer than another process may hold the lock while it waits for a keyring to be unlocked.
const lockTimeout = 90 * time.Second

// ErrUnavailable means that the shared record could not be read or written just now.
var ErrUnavailable = errors.New("the server cannot reach its store of tokens; try again shortly")

// A Storage holds the record of tokens for any number of processes. Nil data means that there is no record yet.
type Storage interface {
	// String names the place in messages.
	String() string
	// Err says at once why the place is known to be out of reach, if so.
	Err() error
	Load(ctx context.Context) ([]byte, error)
	// Update replaces the data with what change makes of it, under a lock. Nothing is written when change fails.
	Update(ctx context.Context, change func([]byte) ([]byte, error)) error
	// Follow calls changed once before it returns, and again within a second of each change. The calls never
	// overlap, and an error among them means that the earlier data can no longer be trusted.
	// catchUp looks for a change at once. With force, it reads the data even if that seems the same.
	Follow(ctx context.Context, changed func([]byte, error)) (catchUp func(force bool) error, err error)
}

func (s *Store) storage() Storage {
	if s.Shared != nil {
		return s.Shared
	}
	return fileStorage{s}
}

// A fileStorage keeps the record in the store's folder.
type fileStorage struct{ store *Store }

func (s *Store) recordFile() string { return s.path("tokens.json") }

func (f fileStorage) String() string { return f.store.recordFile() }

func (fileStorage) Err() error { return nil }

func (f fileStorage) Load(context.Context) ([]byte, error) {
	data, err := robustio.ReadFile(f.store.recordFile()) // Windows refuses while another process replaces it.
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the token record: %w", err)
	}
	return append([]byte{}, data...), nil // An empty file is a damaged record, not a missing one.
}

func (f fileStorage) Update(ctx context.Context, change func([]byte) ([]byte, error)) error {
	if err := f.store.makeDir(); err != nil {
		return err
	}
	lock := flock.New(f.store.path("lock"))
	waiting, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	if _, err := lock.TryLockContext(waiting, 5*time.Millisecond); err != nil {
		return fmt.Errorf("cannot lock the token store in %s: %w", f.store.Dir, err)
	}
	defer lock.Close()

	data, err := f.Load(ctx)
	if err != nil {
		return err
	}
	if data, err = change(data); err != nil {
		return err
	}
	return writePrivate(f.store.recordFile(), data)
}

func (f fileStorage) Follow(ctx context.Context, changed func([]byte, error)) (func(bool) error, error) {
	var (
		mu      sync.Mutex
		loaded  fs.FileInfo // nil when there is no file
		failure error
	)
	catchUp := func(force bool) error {
		mu.Lock()
		defer mu.Unlock()
		info, _ := os.Stat(f.store.recordFile())
		if force || failure != nil || !sameVersion(loaded, info) {
			var data []byte
			loaded = info
			data, failure = f.Load(ctx)
			changed(data, failure)
		}
		return nil
	}
	go everyPoll(ctx, func() { _ = catchUp(false) })
	return catchUp, catchUp(true)
}

func sameVersion(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size()
}

func everyPoll(ctx context.Context, do func()) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			do()
		case <-ctx.Done():
			return
		}
	}
}
