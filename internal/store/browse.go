package store

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// briefLength is how many characters of a value are shown while browsing.
const briefLength = 300

// A Selection is the rows of a table that a person looks at.
type Selection struct {
	Search        string // only rows with this text in a column, in any case of ASCII
	Sort          string // a column; ties, and "", go by id
	Descending    bool
	Offset, Limit int
}

// Browse returns the selected rows with their long values cut short, so that any page fits in an answer.
// It also counts the rows that the search finds.
func (db *DB) Browse(ctx context.Context, table string, s Selection) (rows Rows, found int, err error) {
	t, err := db.table(table)
	if err != nil {
		return Rows{}, 0, err
	}
	order := "id"
	if s.Sort != "" {
		if _, _, err := t.column(s.Sort); err != nil {
			return Rows{}, 0, err
		}
		order = quote(s.Sort)
	}
	if s.Descending {
		order += " DESC"
	}
	from, args := quote(t.Name), map[string]any{"offset": s.Offset}
	if s.Search != "" {
		from += " WHERE " + listColumns("instr(lower(%s), lower(:search))", " OR ", t.columnNames())
		args["search"] = s.Search
	}
	sql := fmt.Sprintf("SELECT %[1]s FROM %[2]s ORDER BY %[3]s.%[4]s, id LIMIT -1 OFFSET :offset", t.shownColumns(true), from, quote(t.Name), order)
	rows, err = db.Query(ctx, Statement{SQL: sql, Args: args, MaxRows: s.Limit})
	switch {
	case err != nil:
	case !rows.Truncated && (rows.Count > 0 || s.Offset == 0):
		found = max(s.Offset, 0) + rows.Count // The last page gives the count without a second search.
	case s.Search != "":
		found, err = db.countOf(ctx, from, args)
	default:
		found, err = db.Count(ctx, table)
	}
	return rows, found, err
}

// Row returns one row whole, or none if no row has the id.
func (db *DB) Row(ctx context.Context, table string, id int64) (Rows, error) {
	t, err := db.table(table)
	if err != nil {
		return Rows{}, err
	}
	return db.Query(ctx, Statement{SQL: fmt.Sprintf("SELECT %s FROM %s WHERE id = ?", t.shownColumns(false), quote(t.Name)), Args: []any{id}})
}

// Place returns how many rows have a lower id, and whether a row has this one.
func (db *DB) Place(ctx context.Context, table string, id int64) (before int, exists bool, err error) {
	t, err := db.table(table)
	if err != nil {
		return 0, false, err
	}
	err = db.use(ctx, false, func(c *conn) error {
		sql := fmt.Sprintf("SELECT count(*), max(id) = %[2]d FROM %[1]s WHERE id <= %[2]d", quote(t.Name), id)
		return c.each(sql, func(row *sqlite3.Stmt) { before, exists = row.ColumnInt(0)-1, row.ColumnBool(1) })
	})
	return before, exists, err
}

// countOf runs as a caller's SQL does, since a search may take long.
func (db *DB) countOf(ctx context.Context, from string, args map[string]any) (int, error) {
	rows, err := db.Query(ctx, Statement{SQL: "SELECT count(*) AS n FROM " + from, Args: args})
	if err != nil {
		return 0, err
	}
	var counted [1]struct{ N int }
	err = json.Unmarshal(rows.JSON, &counted)
	return counted[0].N, err
}

// shownColumns spells an infinite number as text, which JSON can hold.
func (t *Table) shownColumns(brief bool) string {
	columns := []string{"id"}
	for _, column := range t.Columns {
		shown := "%[1]s"
		switch {
		case column.Type == Real:
			shown = "iif(abs(%[1]s) = 9e999, CAST(%[1]s AS TEXT), %[1]s)"
		case brief && (column.Type == Text || column.Type == JSON):
			shown = fmt.Sprintf("iif(length(%%[1]s) > %[1]d, substr(%%[1]s, 1, %[1]d) || '…', %%[1]s)", briefLength)
		}
		columns = append(columns, fmt.Sprintf(shown+" AS %[1]s", quote(column.Name)))
	}
	return strings.Join(columns, ", ")
}
