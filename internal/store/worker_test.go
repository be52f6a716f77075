package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/mcptool/mcptool/exec"
)

func TestMain(m *testing.M) {
	if code, handled := exec.Main(); handled {
		os.Exit(code)
	}
	if len(os.Args) == 2 && os.Args[1] == WorkerArg {
		if err := Work(os.Stdin, os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
		return
	}
	m.Run()
}

// idleWorker returns the worker of the reader that was used last, or nil.
func idleWorker(db *DB) *worker {
	idle := db.file.readers.idle
	return idle[len(idle)-1].worker
}

func TestOnlyQuickStatementsRunInTheServer(t *testing.T) {
	long := strings.Repeat("a", maxQuickValue)
	for _, c := range []struct {
		sql, arg, want string
		inWorker       bool
	}{
		{`SELECT name AS v FROM users WHERE id = ?`, "2", `"bob"`, false},
		{`SELECT COUNT(*) AS v FROM users WHERE Lower(name) = ?`, "bob", `1`, false},
		{`SELECT sum(value) AS v FROM json_each(?)`, "[1,2]", `3`, false},
		{`SELECT name AS v FROM users WHERE name LIKE ?`, "B%", `"bob"`, true},
		{`SELECT length(?) AS v -- ` + strings.Repeat("x", maxQuickSQL), "a", `1`, true},
		{`SELECT length(?) AS v`, long + "a", `16385`, true},
		{`SELECT length(? || 'a') AS v`, long, `16385`, true},
		{`SELECT length(group_concat(?)) AS v FROM users`, long, `32769`, true},
		{`SELECT length(strftime(?, 0)) AS v`, long[2:] + "%Y", `16387`, true},
		{`SELECT length(replace(?1, 'a', 'aa')) AS v`, long, `32768`, true},
		{`SELECT length(json_array(?)) AS v`, long, `16388`, true},
		{`SELECT length(json_group_array(?)) AS v`, long, `16388`, true},
	} {
		db := open(t, t.TempDir(), users)
		expect(t, db, c.sql, []any{c.arg}, `[{"v":`+c.want+`}]`)
		if inWorker := idleWorker(db) != nil; inWorker != c.inWorker {
			t.Errorf("%.60s: in a worker is %v", c.sql, inWorker)
		}
	}
}

func TestAWorkerAnswersAsTheServerDoes(t *testing.T) {
	tables := func() *DB {
		dir := t.TempDir()
		must(t, open(t, dir, users+"old: { columns: { a: text } }").Sync(t.Context()))
		return open(t, dir, `users: { columns: { name: text, admin: boolean, tags: json } }`)
	}
	here, there := tables(), tables()
	for _, s := range []Statement{
		{SQL: `SELECT * FROM users`, MaxRows: 1},
		{SQL: `SELECT age FROM users`},
		{SQL: `SELECT * FROM old`},
		{SQL: `SELECT typeof(?), ?, ?, ?, ?, length(CAST(? AS BLOB))`, Args: []any{1.0, nil, false, int64(1) << 62, []any{nil, map[string]any{}}, "\xff"}},
		{SQL: `SELECT :a, :b`, Args: map[string]any{"a": nil, "b": json.RawMessage(`{"z":1,"a":2}`)}},
		{SQL: `SELECT :a`, Args: map[string]any{}},
		{SQL: `SELECT ?`, Args: []any{json.Number("18446744073709551615")}},
		{SQL: `SELECT ?`, Args: "text"},
		{SQL: `SELECT 1e999`},
		{SQL: `DELETE FROM users`},
		{SQL: `INSERT OR FAIL INTO users (admin) VALUES (1), (7)`, Write: true},
		{SQL: `INSERT INTO users (name) VALUES ('cy')`, Write: true},
		{SQL: `DELETE FROM users RETURNING id`, Write: true},
	} {
		outcome := func(db *DB) []any {
			rows, err := db.Query(t.Context(), s)
			if err != nil {
				return []any{err.Error(), errors.Is(err, ErrInvalid), errors.Is(err, ErrReadOnly)}
			}
			return []any{rows}
		}
		want := outcome(here)
		s.SQL = strings.Repeat(" ", maxQuickSQL) + s.SQL
		if got := outcome(there); !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %+v\nwant %+v", strings.TrimSpace(s.SQL), got, want)
		}
	}
}

func TestAWriteThatMovesToAWorkerHappensOnce(t *testing.T) {
	db := open(t, t.TempDir(), users)
	half := strings.Repeat("a", maxQuickValue/2+1)
	_, err := db.Query(t.Context(), Statement{SQL: `INSERT INTO users (name) VALUES ('short'), (?1 || ?1)`, Args: []any{half}, Write: true})
	must(t, err)
	expect(t, db, `SELECT id, length(name) AS n FROM users WHERE id > 2`, nil, `[{"id":3,"n":5},{"id":4,"n":16386}]`)
}

func TestAWorkerIsReplacedWhenItDiesOrTheTablesChange(t *testing.T) {
	const sql = `SELECT * FROM users WHERE name LIKE 'bob'`
	db := open(t, t.TempDir(), users)
	for range 2 {
		expect(t, db, sql, nil, `[{"id":2,"name":"bob","age":null,"score":null,"admin":null,"tags":null}]`)
		idleWorker(db).Kill()
	}
	for _, tables := range []string{"name: text", "name: text, age: integer"} {
		declared, err := parse("users: { columns: { " + tables + " } }")
		must(t, err)
		rows, err := (&DB{file: db.file, tables: declared, logger: db.logger}).Query(t.Context(), Statement{SQL: sql})
		if err != nil || len(rows.Columns) != 1+len(declared[0].Columns) {
			t.Errorf("%s: got %v, %v", tables, rows.Columns, err)
		}
	}
	last := idleWorker(db)
	db.file.close()
	if !last.exited() {
		t.Error("the worker outlived its connection")
	}
}

// Each of these would take minutes or hours. Query returns only once the statement has ended.
func TestEveryKindOfStuckStatementEnds(t *testing.T) {
	const values = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n),
		v(a, b, digits) AS (SELECT printf('%.*c', 8000000, 'a'), printf('%.*c', 900, 'a') || 'b', printf('%.*c', 1000000, '9')) `
	keys := make([]string, 300_000)
	for i := range keys {
		keys[i] = fmt.Sprintf(`"%d":1`, i)
	}
	db := open(t, t.TempDir(), users)
	must(t, db.Sync(t.Context()))
	var all sync.WaitGroup
	for kind, s := range map[string]Statement{
		"rtrim":                    {SQL: values + `SELECT rtrim(a, digits || 'a') FROM v`},
		"unhex":                    {SQL: values + `SELECT unhex(replace(a, 'a', '-'), digits || '-') FROM v`},
		"LIKE":                     {SQL: values + `SELECT a LIKE '%' || b, a GLOB '*' || b FROM v`},
		"REGEXP":                   {SQL: values + `SELECT a REGEXP 'a{200}b', a REGEXP 'a{201}b' FROM v`},
		"decimal_mul":              {SQL: values + `SELECT decimal_mul(digits, digits) FROM v`},
		"json_patch":               {SQL: `SELECT json_patch(?1, ?1)`, Args: []any{"{" + strings.Join(keys, ",") + "}"}},
		"a loop over large values": {SQL: values + `SELECT sum(length(upper(digits || i))) FROM n, v`},
		"many steps and no loop":   {SQL: `SELECT 0 IN (` + strings.Repeat(`length(randomblob(8e6)), `, 20_000) + `1)`},
	} {
		all.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
			defer cancel()
			if _, err := db.Query(ctx, s); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s: %v", kind, err)
			}
		})
	}
	all.Wait()
	expect(t, db, `SELECT name FROM users WHERE name LIKE 'b%'`, nil, `[{"name":"bob"}]`)
}

func TestAStatementStuckInAFunctionIsKilledAndChangesNothing(t *testing.T) {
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
	timeOut := func(db *DB, s Statement) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		_, err := db.Query(ctx, s)
		refused(t, s.SQL, err, "deadline exceeded")
	}
	var all sync.WaitGroup
	all.Go(func() { timeOut(tables, Statement{SQL: "SELECT " + hours}) })
	for writer, reader := range map[*DB]*DB{tables: tables, external.External(path, true): external.External(path, false)} {
		all.Go(func() {
			timeOut(writer, Statement{SQL: stuck, Write: true})
			expect(t, reader, `SELECT name FROM users`, nil, `[{"name":"1.10"},{"name":"bob"}]`)
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			if rows, err := writer.Query(ctx, Statement{SQL: `DELETE FROM users`, Write: true}); err != nil || rows.Changes != 2 {
				t.Errorf("the next write changed %d rows: %v", rows.Changes, err)
			}
		})
	}
	all.Wait()
	if tables.file.reading.InUse() > 0 {
		t.Error("the read still holds its connection")
	}
}
