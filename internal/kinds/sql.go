package kinds

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/coverage"
	"github.com/mcptool/mcptool/internal/pattern"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/store"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

func (e *Env) sql(t *tool.Tool, a *config.Action) {
	declared := a.SQL
	if declared == nil || !declared.Query.Given() {
		return
	}
	db, write := e.Tables(), declared.Write.Value
	t.Reach = strings.Join(strings.Fields(declared.Query.Value), " ")
	t.Description = "Runs this SQL: " + phrase.Shorten(t.Reach, 500)
	if declared.Database.Given() {
		path := e.Path(declared.Database)
		db, t.External, t.Reach = e.scripts.store.External(path, write), true, t.Reach+" (on "+path+")"
		e.ReadOnly = append(e.ReadOnly, path)
		e.checkExternalSQL(db, path, declared)
	}
	names := e.sqlParameters(t, a)
	arguments := func(call *tool.Call) map[string]any {
		args := make(map[string]any, len(names))
		for _, name := range names {
			args[name] = call.Args[name]
		}
		return args
	}
	t.Hints = tool.Hints{ReadOnly: new(!write), OpenWorld: new(false)}
	if write {
		t.Hints.Destructive = new(!onlyAdds(declared.Query.Value))
	}
	t.Envelope = coverage.Schema
	t.Dependencies = append(t.Dependencies, e.Limits.Rows, e.Limits.ResultBudget, db.Tables())
	t.DataVersion = func(ctx context.Context) string { return dataVersion(ctx, db) }
	t.Preview = func(_ context.Context, call *tool.Call) (string, error) {
		text := strings.TrimSpace(declared.Query.Value)
		for _, name := range names {
			encoded, err := value.Encode(call.Args[name])
			if err != nil {
				return "", err
			}
			text += "\n  :" + name + " = " + string(encoded)
		}
		return text, nil
	}
	maxRows := cmp.Or(declared.MaxRows.Value, e.Limits.Rows)
	if maxRows > e.Limits.Rows {
		e.Report.Errorf(declared.MaxRows.Pos, "max_rows is above the limit of %d rows", e.Limits.Rows).Fix("raise it too: limits: { rows: %d }", maxRows)
	}
	t.Run = func(ctx context.Context, call *tool.Call) (any, error) {
		rows, err := db.Query(ctx, store.Statement{SQL: declared.Query.Value, Args: arguments(call), MaxRows: maxRows, Write: write})
		if err == nil && len(rows.Columns) == 0 {
			changed := value.Object{{Key: "changes", Value: rows.Changes}}
			if rows.LastID != 0 {
				changed = append(changed, value.Member{Key: "id", Value: rows.LastID})
			}
			rows.JSON, err = value.Encode(changed)
		}
		if err != nil {
			return nil, err
		}
		return coverage.Wrap(rows.JSON, rows.Truncated, e.Limits.ResultBudget), nil
	}
}

// sqlTokens matches each quotation, comment, word and parameter, so that none is taken for another.
var sqlTokens = pattern.Lazy(`'[^']*'|"[^"]*"|` + "`[^`]*`" + `|\[[^\]]*\]|--.*|/\*(?s:.*?)\*/|[:@$]?[\w\x{80}-\x{10FFFF}][\w$\x{80}-\x{10FFFF}]*|\?`)

func onlyAdds(sql string) bool {
	return !slices.ContainsFunc(sqlTokens().FindAllString(strings.ToUpper(sql), -1), func(word string) bool {
		return word == "UPDATE" || word == "DELETE" || word == "REPLACE"
	})
}

// sqlParameters returns the statement's parameters, and reports where they and the input differ.
func (e *Env) sqlParameters(t *tool.Tool, a *config.Action) (names []string) {
	query, scope := a.SQL.Query, Arguments(t)
	for _, token := range sqlTokens().FindAllString(query.Value, -1) {
		switch name := token[1:]; {
		case token == "?":
			e.Report.Errorf(query.Pos, "a ? does not say which argument it stands for").Fix("write :name")
		case !strings.ContainsAny(token[:1], ":@$") || slices.Contains(names, name):
		case scope.Open || t.Input.Root.Property(name) != nil:
			names = append(names, name)
		default:
			e.Report.Errorf(query.Pos, "the parameter %s is not in the input", token).Fix("%s", phrase.Suggest(name, t.Input.Root.Names()))
		}
	}
	for _, field := range t.Input.Root.Properties {
		if !slices.Contains(names, field.Name) && !inRequire(a, field.Name) {
			e.Report.Warnf(cmp.Or(field.At, query.Pos), "the SQL does not use the argument %q", field.Name).
				Fix("write :%[1]s, outside quotes and without {{ }}: LIKE '%%' || :%[1]s || '%%'", field.Name)
		}
	}
	return names
}

// checkDeclaredSQL compiles every statement on the declared tables, in one database in memory.
func (e *Env) checkDeclaredSQL(actions []*config.Action) {
	var all []*config.SQL
	for _, a := range actions {
		if a.SQL != nil && a.SQL.Query.Given() && !a.SQL.Flawed && !a.SQL.Database.Given() {
			all = append(all, a.SQL)
		}
	}
	if len(all) > 0 {
		e.checkSQL(e.Tables(), all...)
	}
}

// checkExternalSQL opens the database only for lint. A server may start before the file is there.
func (e *Env) checkExternalSQL(db *store.DB, path string, declared *config.SQL) {
	if _, err := os.Stat(path); err != nil {
		e.Report.Warnf(declared.Database.Pos, "there is no database file at %s", path).Fix("it is never created: calls fail until it exists")
	} else if e.Linting && !declared.Flawed {
		e.checkSQL(db, declared)
	}
}

func (e *Env) checkSQL(db *store.DB, all ...*config.SQL) {
	statements := make([]store.Statement, len(all))
	for i, declared := range all {
		statements[i] = store.Statement{SQL: declared.Query.Value, Write: declared.Write.Value}
	}
	shapes, err := db.Check(context.Background(), statements...)
	if err != nil {
		e.Report.Errorf(cmp.Or(all[0].Database.Pos, all[0].Pos), "%v", err)
		return
	}
	for i, shape := range shapes {
		declared := all[i]
		if shape.Err != nil {
			e.Report.Errorf(declared.Query.Pos, "%v", shape.Err).Hint = sqlHint(db, declared, shape.Err)
		} else if declared.Write.Value && !shape.Writes {
			e.Report.Warnf(declared.Write.Pos, "this SQL changes nothing").Fix("remove write, so that clients see a read-only tool")
		}
	}
}

func sqlHint(db *store.DB, declared *config.SQL, err error) string {
	var tables, columns []string
	for _, table := range db.Tables() {
		tables = append(tables, table.Name)
		for _, column := range table.Columns {
			columns = append(columns, column.Name)
		}
	}
	_, name, _ := strings.Cut(err.Error(), ": ")
	switch {
	case errors.Is(err, store.ErrReadOnly):
		return "to let it change rows, write sql: { query: ..., write: true }"
	case strings.Contains(declared.Query.Value, "{{"):
		return "SQL takes no templates: write :name, and the value is bound"
	case declared.Database.Given():
	case strings.HasPrefix(err.Error(), "no such table"):
		return "tables: declares the tables; " + phrase.Suggest(name, tables)
	case strings.HasPrefix(err.Error(), "no such column") && !strings.Contains(name, " "):
		return phrase.Suggest(name[strings.LastIndexByte(name, '.')+1:], append(columns, "id"))
	}
	return ""
}
