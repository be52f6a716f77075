package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// A view is a stored file that has been brought in line with the declared tables.
// What the file no longer declares stays stored, out of SQL's reach.
type view struct {
	db     *DB
	schema int64 // SQLite's count of changes to the schema
	hidden map[place]bool
}

// A place is a column, or with no column a whole table, in lower case.
type place struct{ Table, Column string }

func placeOf(table, column string) place {
	return place{strings.ToLower(table), strings.ToLower(column)}
}

// Sync creates, extends and seeds the declared tables now. Every other method does so when needed.
func (db *DB) Sync(ctx context.Context) error {
	return db.use(ctx, false, func(*conn) error { return nil })
}

// use is borrow, and makes a write one transaction.
func (db *DB) use(ctx context.Context, write bool, work func(*conn) error) error {
	return db.borrow(ctx, write, func(c *conn) error {
		if write {
			return c.transact(func() error {
				if err := work(c); err != nil || !db.inWorker {
					return err
				}
				return db.askToCommit()
			})
		}
		return work(c)
	})
}

// borrow lends work a connection to the tables as declared.
func (db *DB) borrow(ctx context.Context, write bool, work func(*conn) error) error {
	if !db.external && len(db.tables) == 0 {
		return db.withoutData(ctx, work)
	}
	if write {
		return db.inLine(ctx, db.file.write, work)
	}
	return db.inLine(ctx, db.file.read, work)
}

// withoutData lends work a database in memory that has the declared tables, empty.
func (db *DB) withoutData(ctx context.Context, work func(*conn) error) error {
	opened, err := sqlite3.OpenContext(sqlite3.WithMaxMemory(ctx, maxMemory), ":memory:")
	if err != nil {
		return err
	}
	c, err := newConn(opened)
	if err != nil {
		return err
	}
	defer c.close()
	err = c.run(ctx, func(c *conn) error {
		for _, table := range db.tables {
			if err := c.create(table.Name, table.Columns); err != nil {
				return err
			}
		}
		return work(c)
	})
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// sync runs before each use, since any process may have changed the schema. errStale calls for a migration.
func (c *conn) sync(db *DB) error {
	if db.external || db.inWorker {
		c.view = view{db: db, hidden: db.hidden}
		return nil
	}
	var schema int64
	err := c.each(`PRAGMA schema_version`, func(row *sqlite3.Stmt) { schema = row.ColumnInt64(0) })
	if err != nil || c.view.db == db && c.view.schema == schema {
		return err
	}
	stored, err := c.storedTables()
	if err == nil && slices.ContainsFunc(db.tables, stored.differs) {
		return errStale
	}
	if err == nil {
		c.forgetPrepared()
		c.closeWorker()
		c.view = view{db, schema, stored.without(db.tables)}
	}
	return err
}

// storedTables are the columns in the file, less id, by the table's name in lower case.
type storedTables map[string][]Column

func (c *conn) storedTables() (storedTables, error) {
	stored := storedTables{}
	return stored, c.each(`SELECT t.name, c.name, c.type FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name <> 'sqlite_sequence' ORDER BY c.cid`, func(row *sqlite3.Stmt) {
		table, name := strings.ToLower(row.ColumnText(0)), row.ColumnText(1)
		columns := stored[table]
		if name != idColumn.Name {
			kind, _ := ParseType(strings.TrimSuffix(row.ColumnText(2), " TEXT"))
			columns = append(columns, Column{name, kind})
		}
		stored[table] = columns
	})
}

func (s storedTables) differs(table Table) bool {
	columns, ok := s[strings.ToLower(table.Name)]
	return !ok || !table.storedAs(columns)
}

// storedAs reports whether the declared columns are all stored, in their order. The order matters
// to an INSERT that names no columns.
func (t *Table) storedAs(stored []Column) bool {
	return slices.Equal(t.Columns, slices.DeleteFunc(slices.Clone(stored), func(c Column) bool { return !slices.Contains(t.Columns, c) }))
}

func (s storedTables) without(declared []Table) map[place]bool {
	rest := map[place]bool{}
	for table, columns := range s {
		rest[place{Table: table}] = true
		for _, column := range columns {
			rest[placeOf(table, column.Name)] = true
		}
	}
	for _, table := range declared {
		delete(rest, placeOf(table.Name, ""))
		for _, column := range table.Columns {
			delete(rest, placeOf(table.Name, column.Name))
		}
	}
	return rest
}

// migrate looks again under the write lock, as another process may have done the work.
func (c *conn) migrate(declared []Table) error {
	stored, err := c.storedTables()
	for i := 0; err == nil && i < len(declared); i++ {
		table := &declared[i]
		if columns, ok := stored[strings.ToLower(table.Name)]; ok {
			err = c.extend(table, columns)
		} else if err = c.create(table.Name, table.Columns); err == nil {
			err = c.insert(table, table.seed...)
		}
	}
	return err
}

func (c *conn) create(name string, columns []Column) error {
	definitions := []string{"id INTEGER PRIMARY KEY AUTOINCREMENT"}
	for _, column := range columns {
		definitions = append(definitions, column.definition())
	}
	return c.Exec(fmt.Sprintf("CREATE TABLE %s (%s)", quote(name), strings.Join(definitions, ", ")))
}

func (c *conn) extend(table *Table, stored []Column) error {
	undeclared := slices.Clone(stored)
	for _, column := range table.Columns {
		var err error
		i := slices.IndexFunc(undeclared, func(s Column) bool { return strings.EqualFold(s.Name, column.Name) })
		if i < 0 {
			err = c.Exec(fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s", quote(table.Name), column.definition()))
			stored = append(stored, column)
		} else {
			if undeclared[i] != column {
				err = c.checkRetype(table.Name, undeclared[i], column.Type)
			}
			undeclared = slices.Delete(undeclared, i, i+1)
		}
		if err != nil {
			return err
		}
	}
	if table.storedAs(stored) {
		return nil
	}
	return c.rebuild(&Table{Name: table.Name, Columns: slices.Concat(table.Columns, undeclared)})
}

// rebuild copies a table, as SQLite cannot change or move a column. The next id stays, and so
// do the indexes, triggers and views that the user has made with other tools.
func (c *conn) rebuild(t *Table) error {
	statements := []string{fmt.Sprintf(`INSERT INTO _copy SELECT %[3]s FROM %[1]s;
		DELETE FROM sqlite_sequence WHERE name = '_copy';
		UPDATE sqlite_sequence SET name = '_copy' WHERE name = %[2]s COLLATE NOCASE;
		DROP TABLE %[1]s; PRAGMA legacy_alter_table = ON; ALTER TABLE _copy RENAME TO %[1]s`, quote(t.Name), sqlite3.Quote(t.Name), t.quotedColumns())}
	err := c.each(`SELECT sql FROM sqlite_schema WHERE type IN ('index', 'trigger') AND sql NOT NULL AND tbl_name = `+sqlite3.Quote(t.Name)+` COLLATE NOCASE`,
		func(row *sqlite3.Stmt) { statements = append(statements, row.ColumnText(0)) })
	if err == nil {
		err = c.create("_copy", t.Columns)
	}
	if err != nil {
		return err
	}
	return c.Exec(strings.Join(statements, "\n;"))
}

// checkRetype allows a new type only if every stored value could be turned back into what it was.
func (c *conn) checkRetype(table string, stored Column, to Type) error {
	fits := "CAST(CAST(%[1]s AS " + to.stored() + ") AS " + stored.Type.stored() + ") = %[1]s"
	switch to {
	case Boolean:
		fits = "%[1]s IN (0, 1)"
	case JSON:
		fits = "json_valid(%[1]s)"
	}
	var refusal error
	err := c.each(fmt.Sprintf("SELECT id FROM %[2]s WHERE %[1]s IS NOT NULL AND NOT ("+fits+") LIMIT 1", quote(stored.Name), quote(table)), func(row *sqlite3.Stmt) {
		refusal = fmt.Errorf("%s.%s is stored as %s, and its value in the row with id %d cannot become %s: put the type back, or give the column a new name",
			table, stored.Name, stored.Type, row.ColumnInt64(0), to)
	})
	if err != nil {
		return err
	}
	return refusal
}

// Drop deletes a stored table, declared or not. One that is still declared starts again from its rows.
func (db *DB) Drop(ctx context.Context, name string) error {
	if err := checkName(name); err != nil {
		return invalidf("%q cannot name a table: %v", name, err)
	}
	return db.file.write(ctx, func(c *conn) error { return c.Exec("DROP TABLE IF EXISTS " + quote(name)) })
}
