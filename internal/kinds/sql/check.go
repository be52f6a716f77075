package sql

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/store"
)

// checkDeclaredSQL compiles every statement on the declared tables, in one database in memory.
func (c *compiler) checkDeclaredSQL() {
	var all []*SQL
	for _, a := range c.File.Actions() {
		if declared := Key.Of(a); declared != nil && declared.Query.Given() && !declared.Flawed && !declared.Database.Given() {
			all = append(all, declared)
		}
	}
	if len(all) > 0 {
		c.checkSQL(c.tables.DB, all...)
	}
}

func (c *compiler) checkSQL(db *store.DB, all ...*SQL) {
	statements := make([]store.Statement, len(all))
	for i, declared := range all {
		statements[i] = store.Statement{SQL: declared.Query.Value, Write: declared.Write.Value}
	}
	shapes, err := db.Check(context.Background(), statements...)
	if err != nil {
		c.Report.Errorf(cmp.Or(all[0].Database.Pos, all[0].Pos), "%v", err)
		return
	}
	for i, shape := range shapes {
		declared := all[i]
		if shape.Err != nil {
			c.Report.Errorf(declared.Query.Pos, "%v", shape.Err).Hint = hintFor(db, declared, shape.Err)
		} else if declared.Write.Value && !shape.Writes {
			c.Report.Warnf(declared.Write.Pos, "this SQL changes nothing").Fix("remove write, so that clients see a read-only tool")
		}
	}
}

const writeHint = "to let it change rows, write sql: { query: ..., write: true }"

func hintFor(db *store.DB, declared *SQL, err error) string {
	var tables, columns []string
	for _, table := range db.Tables() {
		tables = append(tables, table.Name)
		for _, column := range table.Columns {
			columns = append(columns, column.Name)
		}
	}
	switch table, column := store.MissingName(err); {
	case errors.Is(err, store.ErrReadOnly):
		return writeHint
	case strings.Contains(declared.Query.Value, "{{"):
		return "SQL takes no templates: write :name, and the value is bound"
	case declared.Database.Given():
	case table != "":
		return "tables: declares the tables; " + phrase.Suggest(table, tables)
	case column != "":
		return phrase.Suggest(column, append(columns, "id"))
	}
	return ""
}
