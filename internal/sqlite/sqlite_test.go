package sqlite

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/ncruces/go-sqlite3"
)

var notes = Format{Version: 1, Schema: `CREATE TABLE notes (text TEXT)`}

func open(t *testing.T, path string, format Format) *sqlite3.Conn {
	t.Helper()
	conn, err := Open(t.Context(), path, format)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func queryText(t *testing.T, conn *sqlite3.Conn, query string) string {
	t.Helper()
	stmt, _, err := conn.Prepare(query)
	if err != nil {
		t.Fatal(err)
	}
	defer stmt.Close()
	if !stmt.Step() {
		t.Fatalf("%s gave no row: %v", query, stmt.Err())
	}
	return stmt.ColumnText(0)
}

func TestFilesArePrivateAndIgnored(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a #b%20", "data")
	conn := open(t, filepath.Join(dir, "n.db"), notes)
	if mode := queryText(t, conn, `PRAGMA journal_mode`); mode != "wal" {
		t.Errorf("journal mode is %s", mode)
	}
	if text, _ := os.ReadFile(filepath.Join(dir, ".gitignore")); string(text) != "*\n" {
		t.Errorf(".gitignore holds %q", text)
	}
	for _, name := range []string{".", "n.db", "n.db-wal", "n.db-shm"} {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
	}
}

func TestUsersOwnFolderIsNotIgnored(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.go"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	open(t, filepath.Join(dir, "n.db"), Format{Version: 1})
	if _, err := os.Stat(filepath.Join(dir, ".gitignore")); err == nil {
		t.Error("a .gitignore hides the user's files")
	}
}

func TestCreatedByManyAtOnce(t *testing.T) {
	for range 5 {
		path := filepath.Join(t.TempDir(), "data", "n.db")
		var writers sync.WaitGroup
		for range 8 {
			writers.Go(func() {
				for range 50 {
					if err := CheckLoss(path); err != nil {
						t.Error(err)
					}
				}
				conn, err := Open(t.Context(), path, notes)
				if err == nil {
					defer conn.Close()
					err = Write(conn, func() error { return conn.Exec(`INSERT INTO notes VALUES ('x')`) })
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		if count := queryText(t, open(t, path, notes), `SELECT count(*) FROM notes`); count != "8" {
			t.Fatalf("%s rows, want 8", count)
		}
	}
}

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	path := filepath.Join(t.TempDir(), "n.db")
	open(t, path, Format{Version: 2}).Close()
	before, _ := os.ReadFile(path)
	if _, err := Open(t.Context(), path, notes); !errors.Is(err, ErrNewer) {
		t.Fatalf("got %v, want ErrNewer", err)
	}
	if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
		t.Error("the file changed")
	}
}

func TestOpenExistingCreatesNothing(t *testing.T) {
	dir := t.TempDir()
	if _, err := OpenExisting(t.Context(), filepath.Join(dir, "n.db"), notes); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("got %v, want ErrNotExist", err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("created %v", entries)
	}
}

func TestWriteRollsBack(t *testing.T) {
	conn := open(t, filepath.Join(t.TempDir(), "n.db"), notes)
	err := Write(conn, func() error { return conn.Exec(`INSERT INTO notes VALUES ('x'); INSERT INTO absent VALUES (1)`) })
	if count := queryText(t, conn, `SELECT count(*) FROM notes`); err == nil || count != "0" {
		t.Errorf("error %v, %s rows", err, count)
	}
}
