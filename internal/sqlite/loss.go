package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ncruces/go-sqlite3"
)

// ErrLost matches the errors of [CheckLoss].
var ErrLost = errors.New("data was lost")

// leastPageSize divides the size of every whole SQLite file.
const leastPageSize = 512

// CheckLoss says so if the file at path shows signs of lost data, which opening it would pass over or erase.
// A file that is being created shows none.
func CheckLoss(path string) error {
	// The WAL is looked at first, because a new file is there before its WAL is.
	_, walErr := os.Stat(path + "-wal")
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && walErr == nil:
		return fmt.Errorf("%w: %s was deleted, and its -wal file was not", ErrLost, path)
	case err != nil || !info.Mode().IsRegular():
		return nil
	case info.Size() == 0 || info.Size()%leastPageSize != 0:
		return fmt.Errorf("%w: %s was cut to %d bytes", ErrLost, path, info.Size())
	}
	return nil
}

// Replaced reports whether a file was deleted, replaced or emptied since it was opened. now is nil if there is none.
// Call [Abandon] on its connections.
func Replaced(opened, now fs.FileInfo) bool {
	return !os.SameFile(opened, now) || now.Size() == 0 && opened.Size() > 0
}

// Abandon keeps a connection from writing to its file as it closes.
func Abandon(conn *sqlite3.Conn) {
	_, _ = conn.Config(sqlite3.DBCONFIG_NO_CKPT_ON_CLOSE, true) // fails only for an unknown option
}

// create makes a private database at path, unless there is a file. It is linked into place whole,
// so that an empty file is a sign of loss and never of another process that has just begun.
func create(ctx context.Context, path string) error {
	_, walErr := os.Lstat(path + "-wal")
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	// SQLite discards a stray WAL only if the database is empty. Some file systems have no links.
	if walErr == nil || linkNew(ctx, path) != nil {
		return createPrivate(path, "")
	}
	// The data folder and the one around it may be as new as the file.
	dir := path
	for range 3 {
		dir = filepath.Dir(dir)
		if folder, err := os.Open(dir); err == nil {
			_ = folder.Sync() // Windows cannot sync a folder
			folder.Close()
		}
	}
	return nil
}

func linkNew(ctx context.Context, path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".new-*")
	if err != nil {
		return err
	}
	draft.Close()
	defer os.Remove(draft.Name())
	conn, err := sqlite3.OpenContext(ctx, draft.Name())
	if err != nil {
		return err
	}
	if err := errors.Join(conn.Exec(`PRAGMA journal_mode = WAL`), conn.Close()); err != nil {
		return err
	}
	return os.Link(draft.Name(), path)
}
