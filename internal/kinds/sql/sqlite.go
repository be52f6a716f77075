package sql

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/mcptool/mcptool/internal/pattern"
	"github.com/mcptool/mcptool/internal/quota"
	"github.com/mcptool/mcptool/internal/store"
	"github.com/mcptool/mcptool/internal/value"
)

// A sqliteFile is the declared tables, or a file of the user's.
type sqliteFile struct {
	compiler *compiler
	db       *store.DB
	path     string // "" for the declared tables
}

func (sqliteFile) dialect() string { return "SQLite" }

func (f sqliteFile) version(ctx context.Context) string { return DataVersion(f.db)(ctx) }

// tokens matches each quotation, comment, word and parameter, so that none is taken for another.
var tokens = pattern.Lazy(`'[^']*'|"[^"]*"|` + "`[^`]*`" + `|\[[^\]]*\]|--.*|/\*(?s:.*?)\*/|[:@$]?[\w\x{80}-\x{10FFFF}][\w$\x{80}-\x{10FFFF}]*|\?`)

func (f sqliteFile) declare(declared *SQL, _ map[string]string) *statement {
	// A file of the user's is opened only for lint.
	if f.path != "" && f.compiler.Linting && !declared.Flawed {
		if _, err := os.Stat(f.path); err == nil {
			f.compiler.checkSQL(f.db, declared)
		}
	}
	s := &statement{onlyAdds: true}
	for _, token := range tokens().FindAllString(declared.Query.Value, -1) {
		switch name := token[1:]; {
		case token == "?":
			f.compiler.Report.Errorf(declared.Query.Pos, "a ? does not say which argument it stands for").Fix("write :name")
		case slices.Contains([]string{"UPDATE", "DELETE", "REPLACE"}, strings.ToUpper(token)):
			s.onlyAdds = false
		case strings.ContainsAny(token[:1], ":@$") && !slices.Contains(s.parameters, name):
			s.parameters = append(s.parameters, name)
		}
	}
	s.run = func(ctx context.Context, who quota.Holder, args map[string]any, maxRows int) (answer, error) {
		return f.query(ctx, who, store.Statement{SQL: declared.Query.Value, Args: args, MaxRows: maxRows, Write: declared.Write.Value})
	}
	return s
}

func (f sqliteFile) explore(ctx context.Context, who quota.Holder, sql string, maxRows int) (answer, error) {
	return f.query(ctx, who, store.Statement{SQL: sql, MaxRows: maxRows})
}

func (f sqliteFile) query(ctx context.Context, who quota.Holder, s store.Statement) (answer, error) {
	rows, err := f.db.Query(store.For(ctx, who), s)
	if err == nil && len(rows.Columns) == 0 {
		return changed(rows.Changes, rows.LastID)
	}
	return answer{rows.JSON, rows.Truncated}, err
}

func (f sqliteFile) describe(ctx context.Context, who quota.Holder, maxRows int) (answer, error) {
	if f.path == "" {
		return describeDeclared(f.db.Tables())
	}
	listed, err := f.explore(ctx, who, `SELECT name FROM pragma_table_list
		WHERE schema = 'main' AND type <> 'shadow' AND name NOT GLOB 'sqlite_*' ORDER BY name`, maxRows)
	var names []struct {
		Name string `json:"name"`
	}
	if err == nil {
		err = value.Unmarshal(listed.json, &names)
	}
	if err != nil {
		return answer{}, err
	}
	tables := make([]any, len(names))
	for i, table := range names {
		const sql = `SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden <> 1`
		columns, err := f.db.Query(store.For(ctx, who), store.Statement{SQL: sql, Args: []any{table.Name}, MaxRows: maxColumns})
		about := value.Member{Key: "columns", Value: columns.JSON}
		if ctx.Err() != nil {
			return answer{}, ctx.Err()
		} else if err != nil { // One broken view does not hide the other tables.
			about = value.Member{Key: "error", Value: err.Error()}
		}
		tables[i] = value.Object{{Key: "table", Value: table.Name}, about}
	}
	listed.json, err = value.Encode(tables)
	return listed, err
}

// maxColumns is SQLite's own limit.
const maxColumns = 2000

func describeDeclared(declared []store.Table) (answer, error) {
	tables := make([]any, len(declared))
	for i, table := range declared {
		columns := append([]store.Column{{Name: "id", Type: store.Integer}}, table.Columns...)
		tables[i] = value.Object{{Key: "table", Value: table.Name}, {Key: "columns", Value: columns}}
	}
	encoded, err := value.Encode(tables)
	return answer{json: encoded}, err
}
