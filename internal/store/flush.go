package store

import (
	"errors"
	"io/fs"
	"os"
	"sync"
)

// A flusher puts commits on the disk, and lets the writers that commit during one sync share the next.
//
// In WAL mode, synchronous = FULL differs from NORMAL by one sync of the WAL after each commit. Doing that sync here,
// outside the write lock, keeps each write in a transaction of its own, and covers the workers' commits too.
// What a checkpoint has taken out of the WAL, SQLite has synced.
type flusher struct {
	syncing sync.Mutex

	mu   sync.Mutex
	next func() error // the sync that has not begun yet
}

// flush returns once all that was committed to the WAL at path is on the disk.
func (f *flusher) flush(path string) error {
	f.mu.Lock()
	if f.next == nil {
		f.next = sync.OnceValue(func() error {
			f.syncing.Lock()
			defer f.syncing.Unlock()
			f.mu.Lock()
			f.next = nil
			f.mu.Unlock()
			return syncWAL(path)
		})
	}
	shared := f.next
	f.mu.Unlock()
	return shared()
}

// syncWAL can open and close the file freely, because SQLite keeps no lock on it.
func syncWAL(path string) error {
	wal, err := os.OpenFile(path, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // It was checkpointed whole, or the database has a rollback journal.
	}
	if err != nil {
		return err
	}
	defer wal.Close()
	return wal.Sync()
}
