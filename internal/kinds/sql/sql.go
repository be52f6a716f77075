// Package sql is the kind of tool that runs one SQL statement, and the tables and databases that the file declares.
package sql

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/coverage"
	"github.com/mcptool/mcptool/internal/expression"
	"github.com/mcptool/mcptool/internal/kinds"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// Kind is declared with the key sql. A tool that names a database is External as well.
var Kind = tool.Kind{Name: "sql", Contained: true, Enveloped: true}

type compiler struct {
	*kinds.Build
	tables  *Tables
	servers map[string]*server // the entries of databases that are not files
	// explored has each database's first tool with any: that every caller may use.
	explored map[string]config.Pos
	// bound has each database's first parameter that is bound to $caller.
	bound map[string]config.Pos
}

// New returns the kind's compiler, having read the databases and checked every statement on the declared tables.
func New(b *kinds.Build, tables *Tables) kinds.Compiler {
	c := &compiler{Build: b, tables: tables, servers: map[string]*server{}, explored: map[string]config.Pos{}, bound: map[string]config.Pos{}}
	c.declareDatabases()
	if !tables.flawed {
		c.checkDeclaredSQL()
	}
	return c
}

func (c *compiler) Compile(t *tool.Tool, a *config.Action) {
	declared := Key.Of(a)
	if declared == nil {
		return
	}
	if !declared.Query.Given() && !declared.Any.Value {
		if !declared.Flawed {
			c.Report.Errorf(declared.Pos, `the key "query" is missing here`).Fix("query: one statement, with :name parameters; or any: true, for the caller to write it")
		}
		return
	}
	t.External = declared.Database.Given()
	if isServerAddress(declared.Database.Value) {
		c.refuseServer(t, declared.Database)
		return
	}
	db, place := c.database(declared)
	maxRows := cmp.Or(declared.MaxRows.Value, c.Limits.Rows)
	if maxRows > c.Limits.Rows {
		c.Report.Errorf(declared.MaxRows.Pos, "max_rows is above the limit of %d rows", c.Limits.Rows).Fix("raise it too: limits: { rows: %d }", maxRows)
	}
	t.Hints = tool.Hints{ReadOnly: new(!declared.Write.Value), OpenWorld: new(false)}
	t.Envelope = coverage.Schema
	t.Dependencies = append(t.Dependencies, c.Limits.Rows, c.Limits.ResultBudget, place, c.tables.DB.Tables())
	t.DataVersion = db.version
	if declared.Any.Value {
		c.compileAny(t, declared, db, maxRows)
		if a.Groups == nil && !a.When.Given() && len(a.Require) == 0 {
			c.explored[place] = cmp.Or(c.explored[place], declared.Any.Pos)
		}
	} else {
		c.compileQuery(t, a, db, maxRows)
	}
	if at := boundToCaller(declared); at.Given() {
		c.bound[place] = cmp.Or(c.bound[place], at)
	}
	if place != "" {
		t.Reach += " (on " + place + ")"
	}
}

// Finish warns where one tool shows what another keeps to each caller.
func (c *compiler) Finish() {
	for place, at := range c.explored {
		if c.bound[place].Given() {
			c.Report.Warnf(at, "any reads every caller's rows, and another tool on this database binds a parameter to $caller").
				Fix("keep this tool to those who may see them all, with groups, when or require")
		}
	}
}

func (c *compiler) compileQuery(t *tool.Tool, a *config.Action, db database, maxRows int) {
	declared := Key.Of(a)
	t.Reach = strings.Join(strings.Fields(declared.Query.Value), " ")
	t.Description = "Runs this SQL: " + phrase.Shorten(t.Reach, 500)
	types := kinds.Arguments(t).Args
	for _, field := range t.Input.Root.Properties {
		if len(field.Types) > 0 { // Optional ones too.
			types[field.Name] = field.Types[0]
		}
	}
	s := db.declare(declared, types)
	if s == nil {
		return
	}
	if declared.Write.Value {
		t.Hints.Destructive = new(!s.onlyAdds)
	}
	parameters := c.parameters(t, a, s.parameters)
	c.checkInputIsUsed(t, a, s.parameters)
	t.Preview = func(ctx context.Context, call *tool.Call) (string, error) {
		shown, err := parameters.show(ctx, call)
		return strings.TrimSpace(declared.Query.Value) + shown, err
	}
	present := c.presenter(t, declared)
	t.Run = func(ctx context.Context, call *tool.Call) (any, error) {
		args, err := parameters.values(ctx, call)
		if err != nil {
			return nil, err
		}
		got, err := s.run(ctx, call.Caller.Holder(), args, maxRows)
		if err != nil {
			return nil, parameters.conceal(err, args)
		}
		return present(ctx, call, got)
	}
}

func (c *compiler) checkInputIsUsed(t *tool.Tool, a *config.Action, parameters []string) {
	declared := Key.Of(a)
	selected := expression.NamesIn(declared.Select.Value)
	for _, field := range t.Input.Root.Properties {
		if !slices.Contains(parameters, field.Name) && !kinds.InControls(a, field.Name) && !selected.HasArgument(field.Name) {
			c.Report.Warnf(cmp.Or(field.At, declared.Query.Pos), "the SQL does not use the argument %q", field.Name).
				Fix("write :%[1]s, outside quotes and without {{ }}: LIKE '%%' || :%[1]s || '%%'", field.Name)
		}
	}
}

// presenter returns what makes a result of an answer: select, and then the envelope.
func (c *compiler) presenter(t *tool.Tool, declared *SQL) func(context.Context, *tool.Call, answer) (any, error) {
	selector := c.Selector(declared.Select, kinds.Arguments(t))
	return func(ctx context.Context, call *tool.Call, got answer) (_ any, err error) {
		if selector != nil {
			got.json, err = selector.OverJSON(ctx, call.Vars(), c.Secrets.MaskJSON(got.json))
		}
		if err != nil && declared.Write.Value {
			return nil, tool.Errorf(tool.Failed, "the write took effect, and then %v", err)
		}
		if err != nil {
			return nil, err
		}
		return coverage.Wrap(got.json, got.truncated, c.Limits.ResultBudget), nil
	}
}

// changed is the answer of a write without RETURNING. id is that of the last row added, or zero.
func changed(changes, id int64) (answer, error) {
	counts := value.Object{{Key: "changes", Value: changes}}
	if id != 0 {
		counts = append(counts, value.Member{Key: "id", Value: id})
	}
	encoded, err := value.Encode(counts)
	return answer{json: encoded}, err
}
