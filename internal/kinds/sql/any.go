package sql

import (
	"cmp"
	"context"
	"strings"

	"github.com/mcptool/mcptool/internal/coverage"
	"github.com/mcptool/mcptool/internal/kinds"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/tool"
)

// compileAny makes a tool whose caller writes the statement.
func (c *compiler) compileAny(t *tool.Tool, declared *SQL, db database, maxRows int) {
	switch {
	case declared.Query.Given():
		c.Report.Errorf(declared.Any.Pos, "a tool has query or any, not both")
	case declared.Write.Value:
		c.Report.Errorf(declared.Write.Pos, "any is always read-only").Fix("give each write a tool of its own, with a query")
	case len(declared.Bind) > 0:
		c.Report.Errorf(declared.Bind[0].Name.Pos, "bind limits nothing in a statement that the caller writes").Fix("write a query")
	case t.Input != nil:
		c.Report.Errorf(declared.Any.Pos, "a tool with any has one argument, sql").Fix("remove its input")
	}
	t.Input = schema.Object([]*schema.Field{kinds.Field("sql", "string", "One read-only "+db.dialect()+" statement", false)})
	t.Reach = "any SELECT"
	t.Description = "Runs one read-only " + db.dialect() + " statement. Call it without sql first, to see the tables and their columns."
	sqlOf := func(call *tool.Call) string {
		sql, _ := call.Args["sql"].(string)
		return strings.TrimSpace(sql)
	}
	t.Preview = func(_ context.Context, call *tool.Call) (string, error) {
		return cmp.Or(sqlOf(call), "describe the tables"), nil
	}
	present := c.presenter(t, declared)
	t.Run = func(ctx context.Context, call *tool.Call) (any, error) {
		if sql := sqlOf(call); sql != "" {
			got, err := db.explore(ctx, call.Caller.Holder(), sql, maxRows)
			if err != nil {
				return nil, err
			}
			return present(ctx, call, got)
		}
		tables, err := db.describe(ctx, call.Caller.Holder(), c.Limits.Rows)
		if err != nil {
			return nil, err
		}
		return coverage.Wrap(tables.json, tables.truncated, c.Limits.ResultBudget), nil
	}
}
