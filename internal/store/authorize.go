package store

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

const (
	errReadOnly = invalidError("this SQL is read-only: it may be a SELECT and nothing else")
	errRowsOnly = invalidError("this SQL may read and change rows and nothing else: SELECT, INSERT, UPDATE or DELETE")
)

// ErrReadOnly matches the refusal of a read-only statement that is not a query.
var ErrReadOnly error = errReadOnly

// A guard judges each thing that a caller's statement would do, as SQLite compiles it.
type guard struct {
	write  bool
	hidden map[place]bool

	refusal    error
	changes    bool
	readHidden bool
}

func (c *conn) authorize(action sqlite3.AuthorizerActionCode, table, column, _, _ string) sqlite3.AuthorizerReturnCode {
	g := c.guard
	if g == nil {
		return sqlite3.AUTH_OK
	}
	switch action {
	case sqlite3.AUTH_SELECT, sqlite3.AUTH_FUNCTION, sqlite3.AUTH_RECURSIVE:
		return sqlite3.AUTH_OK
	case sqlite3.AUTH_READ:
	case sqlite3.AUTH_INSERT, sqlite3.AUTH_UPDATE, sqlite3.AUTH_DELETE:
		if !g.write || strings.HasPrefix(table, "sqlite_") {
			return g.deny(g.outOfBounds())
		}
		g.changes = true
	default:
		return g.deny(g.outOfBounds())
	}
	switch {
	case len(g.hidden) == 0:
	case g.hidden[placeOf(table, "")]:
		return g.deny(invalidf("no such table: %s", table))
	case g.hidden[placeOf(table, column)]:
		g.readHidden = true
		return sqlite3.AUTH_IGNORE
	}
	return sqlite3.AUTH_OK
}

func (g *guard) deny(why error) sqlite3.AuthorizerReturnCode {
	g.refusal = why
	return sqlite3.AUTH_DENY
}

func (g *guard) outOfBounds() error {
	if g.write {
		return errRowsOnly
	}
	return errReadOnly
}

// guarded runs work, which may compile a caller's SQL, under a new guard. Running a statement
// compiles it again when the schema has changed.
func (c *conn) guarded(write bool, work func(*guard) error) error {
	g := &guard{write: write, hidden: c.view.hidden}
	c.guard = g
	defer func() { c.guard = nil }()
	err := work(g)
	if err != nil && g.refusal != nil {
		return g.refusal
	}
	return err
}

const (
	maxPrepared     = 64
	maxPreparedSize = 4 << 10
)

type statementKey struct {
	sql   string
	write bool
}

// A prepared statement has passed the guard.
type prepared struct {
	*sqlite3.Stmt
	kept    bool
	visible map[string]bool // the result's columns, when a * also stands for hidden ones
}

func (c *conn) forgetPrepared() {
	for _, p := range c.prepared {
		p.Close()
	}
	clear(c.prepared)
}

func (c *conn) prepare(ctx context.Context, g *guard, sql string) (*prepared, error) {
	key := statementKey{sql, g.write}
	if p := c.prepared[key]; p != nil {
		return p, nil
	}
	if len(c.prepared) >= maxPrepared {
		c.forgetPrepared()
	}
	stmt, err := c.compile(g, sql)
	if err != nil {
		return nil, err
	}
	p := &prepared{Stmt: stmt, kept: len(sql) <= maxPreparedSize}
	if g.readHidden {
		// The guard cannot tell a * from a name. Tables without the hidden columns can.
		shapes, err := c.view.db.Check(ctx, Statement{SQL: sql, Write: g.write})
		if err = cmp.Or(err, shapes[0].Err); err != nil {
			stmt.Close()
			return nil, err
		}
		p.visible = map[string]bool{}
		for _, name := range shapes[0].Columns {
			p.visible[name] = true
		}
	}
	if p.kept {
		c.prepared[key] = p
	}
	return p, nil
}

func (c *conn) compile(g *guard, sql string) (*sqlite3.Stmt, error) {
	if strings.ContainsRune(sql, 0) {
		return nil, invalidf("the SQL holds a NUL character")
	}
	stmt, tail, err := c.Prepare(sql)
	if err != nil {
		return nil, err
	}
	if stmt == nil {
		return nil, invalidf("the SQL holds no statement")
	}
	// VACUUM asks the guard nothing until it runs.
	if !stmt.ReadOnly() && !g.changes {
		stmt.Close()
		return nil, g.outOfBounds()
	}
	if second, _, err := c.Prepare(tail); second != nil || err != nil {
		second.Close()
		stmt.Close()
		if errors.Is(err, sqlite3.INTERRUPT) {
			return nil, err
		}
		g.refusal = nil
		return nil, invalidf("the SQL holds more than one statement")
	}
	return stmt, nil
}
