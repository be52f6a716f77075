package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcptool/mcptool/internal/quota"
	"github.com/mcptool/mcptool/internal/sqlite"
)

const forever = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) `

func as(ctx context.Context, name string) context.Context {
	return For(ctx, quota.Holder{Name: name, Owner: name == "owner"})
}

func eventually(t *testing.T, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never happened")
		}
	}
}

func TestSlowQueriesLockNobodyElseOut(t *testing.T) {
	db := open(t, t.TempDir(), users)
	must(t, db.Sync(t.Context()))
	ctx, stop := context.WithCancel(t.Context())
	var slow sync.WaitGroup
	defer slow.Wait()
	defer stop()
	for range maxReaders + 2 {
		slow.Go(func() { _, _ = db.Query(as(ctx, "eve"), Statement{SQL: forever + `SELECT count(*) FROM n`}) })
	}
	eventually(t, func() bool { return db.file.reading.InUse() == maxReaders })
	for _, name := range []string{"owner", "ada"} {
		limited, cancel := context.WithTimeout(as(ctx, name), 30*time.Second)
		_, err := db.Count(limited, "users")
		cancel()
		must(t, err)
	}
}

func TestWritersTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var q turns
		var order []string
		for _, name := range strings.Fields("eve eve eve eve ada owner owner owner") {
			go func() {
				_ = q.run(as(t.Context(), name), false, func(context.Context) error {
					order = append(order, name)
					time.Sleep(time.Millisecond)
					return nil
				})
			}()
			synctest.Wait()
		}
		time.Sleep(time.Second)
		synctest.Wait()
		if got, want := strings.Join(order, " "), "eve owner eve ada owner eve owner eve"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestASlowWriteGivesWayAndChangesNothing(t *testing.T) {
	for where, value := range map[string]string{"server": "'slow'", "worker": "trim('slow')"} {
		t.Run(where, func(t *testing.T) {
			t.Parallel()
			db := open(t, t.TempDir(), users)
			must(t, db.Sync(t.Context()))
			ctx, stop := context.WithCancel(t.Context())
			ended := make(chan error, 1)
			go func() {
				_, err := db.Query(as(ctx, "eve"), Statement{SQL: forever + `INSERT INTO users (name) SELECT ` + value + ` FROM n WHERE i = 1`, Write: true})
				ended <- err
			}()
			for _, name := range []string{"owner", "ada"} {
				eventually(t, func() bool {
					db.file.writing.mu.Lock()
					defer db.file.writing.mu.Unlock()
					return db.file.writing.current != nil && time.Since(db.file.writing.current.began) > longestTurn/4
				})
				limited, cancel := context.WithTimeout(as(ctx, name), 30*time.Second)
				_, err := db.Insert(limited, "users", map[string]any{"name": name})
				cancel()
				must(t, err)
			}
			stop()
			if err := <-ended; !errors.Is(err, context.Canceled) {
				t.Errorf("the slow write ended with %v", err)
			}
			expect(t, db, `SELECT name FROM users WHERE id > 2`, nil, `[{"name":"owner"},{"name":"ada"}]`)
		})
	}
}

func TestAWriteIsStoredExactlyIfItSucceeds(t *testing.T) {
	db := open(t, t.TempDir(), `t: { columns: { n: integer } }`)
	must(t, db.Sync(t.Context()))
	stored := make([]bool, 240)
	var writers sync.WaitGroup
	for writer := range 8 {
		writers.Go(func() {
			for n := writer; n < len(stored); n += 8 {
				sql := []string{`INSERT INTO t (n) VALUES (?)`, `INSERT INTO t (n) VALUES (trim(?))`, `INSERT OR FAIL INTO t (n) VALUES (?), ('text')`}[n%3]
				patience := time.Minute
				if n%5 < 3 {
					patience = time.Duration(n) * 100 * time.Microsecond
				}
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				_, err := db.Query(ctx, Statement{SQL: sql, Args: []any{n}, Write: true})
				cancel()
				stored[n] = err == nil
				if err != nil && patience == time.Minute && n%3 < 2 {
					t.Errorf("write %d failed with its neighbours: %v", n, err)
				}
			}
		})
	}
	writers.Wait()
	for n, want := range stored {
		expect(t, db, `SELECT count(*) AS n FROM t WHERE n = ?`, []any{n}, map[bool]string{true: `[{"n":1}]`, false: `[{"n":0}]`}[want])
	}
}

func TestAMigrationOutlivesItsCalls(t *testing.T) {
	for edit, want := range map[string]string{
		`t: { columns: { a: text } }`: `[{"a":"7"}]`,
		`t: { columns: { a: integer } }` + "\n" + `u: { columns: { a: text }, rows: [{ a: seed }] }`: `[{"a":"seed"}]`,
	} {
		dir := t.TempDir()
		must(t, open(t, dir, `t: { columns: { a: integer }, rows: [{ a: 7 }] }`).Sync(t.Context()))
		db := open(t, dir, edit)
		other, err := sqlite.Open(t.Context(), filepath.Join(dir, FileName), format)
		must(t, err)
		// Another connection's lock makes the migration last as long as the test needs.
		must(t, sqlite.Write(other, func() error {
			eventually(t, func() bool {
				ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
				defer cancel()
				return strings.Contains(fmt.Sprint(db.Sync(ctx)), "being seeded or converted")
			})
			return nil
		}))
		db.file.close()
		last := db.tables[len(db.tables)-1].Name
		external := New("")
		expect(t, external.External(filepath.Join(dir, FileName), false), `SELECT a FROM `+last, nil, want)
		external.Close()
		must(t, other.Close())
	}
}

func TestLostDataIsTold(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be deleted")
	}
	for _, c := range []struct {
		name    string
		running bool
		damage  func(path string) error
		want    string
	}{
		{"nothing", false, func(string) error { return nil }, ""},
		{"the folder deleted", true, func(path string) error { return os.RemoveAll(filepath.Dir(path)) }, ""},
		{"emptied", false, func(path string) error { return os.Truncate(path, 0) }, "was cut to 0 bytes"},
		{"emptied in use", true, func(path string) error { return os.Truncate(path, 0) }, "was cut to 0 bytes"},
		{"deleted in use", true, os.Remove, "was deleted, and its -wal file was not"},
	} {
		dir := t.TempDir()
		tables, _ := parse(users)
		var said bytes.Buffer
		start := func() *DB {
			s := New(dir)
			t.Cleanup(s.Close)
			s.Logger = slog.New(slog.NewTextHandler(&said, &slog.HandlerOptions{Level: slog.LevelWarn}))
			return s.With(tables)
		}
		db := start()
		_, err := db.Delete(t.Context(), "users", 1)
		must(t, err)
		expect(t, db, `SELECT count(*) AS n FROM users`, nil, `[{"n":1}]`)
		if !c.running {
			db.file.close()
			db = start()
		}
		must(t, c.damage(filepath.Join(dir, FileName)))
		_, err = db.Insert(t.Context(), "users", nil)
		must(t, err)
		db.file.close()
		expect(t, start(), `SELECT max(id) AS id FROM users`, nil, `[{"id":3}]`)
		if lines := strings.Count(said.String(), "\n"); lines != min(len(c.want), 1) || !strings.Contains(said.String(), c.want) {
			t.Errorf("%s: said %q, want %q", c.name, &said, c.want)
		}
	}
}
