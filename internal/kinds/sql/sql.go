// Package sql is the kind of tool that runs one SQL statement, and the tables that the file declares.
package sql

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/coverage"
	"github.com/mcptool/mcptool/internal/kinds"
	"github.com/mcptool/mcptool/internal/pattern"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/store"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// Kind is declared with the key sql. A tool that names a database is External as well.
var Kind = tool.Kind{Name: "sql", Contained: true}

type compiler struct {
	*kinds.Build
	tables *Tables
}

// New returns the kind's compiler, having checked every statement on the declared tables.
func New(b *kinds.Build, tables *Tables) kinds.Compiler {
	c := &compiler{b, tables}
	if !tables.flawed {
		c.checkDeclaredSQL()
	}
	return c
}

func (c *compiler) Compile(t *tool.Tool, a *config.Action) {
	declared := a.SQL
	if declared == nil || !declared.Query.Given() {
		return
	}
	db, write := c.tables.DB, declared.Write.Value
	t.Reach = strings.Join(strings.Fields(declared.Query.Value), " ")
	t.Description = "Runs this SQL: " + phrase.Shorten(t.Reach, 500)
	if isServerAddress(declared.Database.Value) {
		c.refuseServer(t, declared.Database)
		return
	}
	if declared.Database.Given() {
		path := c.Path(declared.Database)
		db, t.External, t.Reach = c.tables.store.External(path, write), true, t.Reach+" (on "+path+")"
		c.ReadOnly = append(c.ReadOnly, path)
		c.checkExternalSQL(db, path, declared)
	}
	names := c.parameters(t, a)
	arguments := func(call *tool.Call) map[string]any {
		args := make(map[string]any, len(names))
		for _, name := range names {
			args[name] = call.Exact(name)
		}
		return args
	}
	t.Hints = tool.Hints{ReadOnly: new(!write), OpenWorld: new(false)}
	if write {
		t.Hints.Destructive = new(!onlyAdds(declared.Query.Value))
	}
	t.Envelope = coverage.Schema
	t.Dependencies = append(t.Dependencies, c.Limits.Rows, c.Limits.ResultBudget, db.Tables())
	t.DataVersion = DataVersion(db)
	t.Preview = func(_ context.Context, call *tool.Call) (string, error) {
		text := strings.TrimSpace(declared.Query.Value)
		for _, name := range names {
			encoded, err := value.Encode(call.Exact(name))
			if err != nil {
				return "", err
			}
			text += "\n  :" + name + " = " + string(encoded)
		}
		return text, nil
	}
	maxRows := cmp.Or(declared.MaxRows.Value, c.Limits.Rows)
	if maxRows > c.Limits.Rows {
		c.Report.Errorf(declared.MaxRows.Pos, "max_rows is above the limit of %d rows", c.Limits.Rows).Fix("raise it too: limits: { rows: %d }", maxRows)
	}
	t.Run = func(ctx context.Context, call *tool.Call) (any, error) {
		rows, err := db.Query(store.For(ctx, call.Caller.Holder()), store.Statement{SQL: declared.Query.Value, Args: arguments(call), MaxRows: maxRows, Write: write})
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
		return coverage.Wrap(rows.JSON, rows.Truncated, c.Limits.ResultBudget), nil
	}
}

func isServerAddress(database string) bool {
	return strings.Contains(database, "://") || config.FindPasswords(database) != nil
}

// refuseServer stands in for a tool whose database is an address. That is never shown, as it may hold a password.
func (c *compiler) refuseServer(t *tool.Tool, database config.String) {
	const why = "database takes the path of a SQLite file, not the address of a server"
	c.Report.Warnf(database.Pos, why).Fix("calls of this tool fail")
	c.OnLive = append(c.OnLive, func() { c.Secrets.RememberPasswords(database.Value) })
	t.External = true
	t.Run = func(context.Context, *tool.Call) (any, error) { return nil, tool.Refusal(tool.Failed, why) }
}

// tokens matches each quotation, comment, word and parameter, so that none is taken for another.
var tokens = pattern.Lazy(`'[^']*'|"[^"]*"|` + "`[^`]*`" + `|\[[^\]]*\]|--.*|/\*(?s:.*?)\*/|[:@$]?[\w\x{80}-\x{10FFFF}][\w$\x{80}-\x{10FFFF}]*|\?`)

func onlyAdds(sql string) bool {
	return !slices.ContainsFunc(tokens().FindAllString(strings.ToUpper(sql), -1), func(word string) bool {
		return word == "UPDATE" || word == "DELETE" || word == "REPLACE"
	})
}

// parameters returns the statement's parameters, and reports where they and the input differ.
func (c *compiler) parameters(t *tool.Tool, a *config.Action) (names []string) {
	query, scope := a.SQL.Query, kinds.Arguments(t)
	for _, token := range tokens().FindAllString(query.Value, -1) {
		switch name := token[1:]; {
		case token == "?":
			c.Report.Errorf(query.Pos, "a ? does not say which argument it stands for").Fix("write :name")
		case !strings.ContainsAny(token[:1], ":@$") || slices.Contains(names, name):
		case scope.Open || t.Input.Root.Property(name) != nil:
			names = append(names, name)
		default:
			c.Report.Errorf(query.Pos, "the parameter %s is not in the input", token).Fix("%s", phrase.Suggest(name, t.Input.Root.Names()))
		}
	}
	for _, field := range t.Input.Root.Properties {
		if !slices.Contains(names, field.Name) && !kinds.InControls(a, field.Name) {
			c.Report.Warnf(cmp.Or(field.At, query.Pos), "the SQL does not use the argument %q", field.Name).
				Fix("write :%[1]s, outside quotes and without {{ }}: LIKE '%%' || :%[1]s || '%%'", field.Name)
		}
	}
	return names
}
