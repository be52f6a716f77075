//go:build unix

package store

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// Windows deletes no file that is open.
func TestDeletingTheDataFolderStartsAgain(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	db := open(t, dir, users)
	for range 2 {
		must(t, os.RemoveAll(dir))
		_, err := db.Insert(t.Context(), "users", nil)
		must(t, err)
		expect(t, db, `SELECT count(*) AS n FROM users`, nil, `[{"n":3}]`)
	}
	expect(t, open(t, dir, users), `SELECT count(*) AS n FROM users`, nil, `[{"n":3}]`)
}

func TestAStatementStuckInAFunctionIsHalted(t *testing.T) {
	const (
		hours = `trim(printf('%.*c', 8000000, 'a'), printf('%.*c', 1000000, 'b') || 'a')`
		// The first row outgrows SQLite's cache, so a part of the write reaches the file.
		stuck = `UPDATE users SET name = iif(id = 1, printf('%.*c', 8000000, 'c'), ` + hours + `)`
	)
	path := filepath.Join(t.TempDir(), "own.db")
	own, err := sqlite3.Open(path)
	must(t, err)
	must(t, own.Exec(`CREATE TABLE users (id INTEGER PRIMARY KEY, name); INSERT INTO users (name) VALUES ('1.10'), ('bob')`))
	must(t, own.Close())
	tables, external := open(t, t.TempDir(), users), New("")
	defer external.Close()
	must(t, tables.Sync(t.Context()))
	halt := func(db *DB, s Statement) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		_, err := db.Query(ctx, s)
		refused(t, s.SQL, err, "deadline exceeded")
	}
	var all sync.WaitGroup
	all.Go(func() { halt(tables, Statement{SQL: "SELECT " + hours}) })
	for writer, reader := range map[*DB]*DB{tables: tables, external.External(path, true): external.External(path, false)} {
		all.Go(func() {
			halt(writer, Statement{SQL: stuck, Write: true})
			expect(t, reader, `SELECT name FROM users`, nil, `[{"name":"1.10"},{"name":"bob"}]`)
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			if rows, err := writer.Query(ctx, Statement{SQL: `DELETE FROM users`, Write: true}); err != nil || rows.Changes != 2 {
				t.Errorf("the next write changed %d rows: %v", rows.Changes, err)
			}
		})
	}
	all.Wait()
	for range maxReaders {
		select {
		case tables.file.readers.slots <- struct{}{}:
		case <-time.After(30 * time.Second):
			t.Fatal("the read still holds its connection")
		}
	}
}
