package sql_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/engine/enginetest"
	"github.com/mcptool/mcptool/internal/tool"
)

func TestParametersAreFoundOutsideQuotesAndComments(t *testing.T) {
	query := func(sql string) string { return "tools:\n  a:\n    input: { v: string }\n    sql: >-\n      " + sql }
	enginetest.Lint(t, map[string]string{
		query(`SELECT :v, ':a', 1 AS ":b" /* :c */ -- :d`): "",
		query(`SELECT @v`):     "",
		query(`SELECT ':v'`):   `does not use the argument "v"`,
		query(`SELECT :v, :w`): "the parameter :w is not in the input",
		query(`SELECT :v, ?`):  "does not say which argument",
	})
}

func TestHintsFollowWhatTheStatementDoes(t *testing.T) {
	s := enginetest.Serve(t, `
metadata: false
tables: { notes: { columns: { body: text } } }
tools:
  read: { sql: SELECT * FROM notes }
  add: { sql: { write: true, query: "INSERT INTO notes (body) VALUES ('delete me')" } }
  replace: { sql: { write: true, query: "insert or replace into notes (id) values (1)" } }
`)
	want := map[string][2]bool{"read": {true, false}, "add": {false, false}, "replace": {false, true}}
	for _, item := range s.Now().Items {
		if got := [2]bool{item.IsReadOnly(), item.Hints.Destructive != nil && *item.Hints.Destructive}; got != want[item.Name] {
			t.Errorf("%s is read-only and destructive: %v", item.Name, got)
		}
	}
}

func TestThePasswordOfADatabaseIsNeverShown(t *testing.T) {
	for _, database := range []string{"postgres://ro:hunter2@host/db", "mysql://ro:hunter2/@@host/db", "host=db password=hunter2"} {
		s := enginetest.Serve(t, `tools: { a: { sql: { query: SELECT 1, database: "`+database+`" } } }`)
		shown := fmt.Sprint(s.Outcome(&tool.Call{Name: "a"}), s.Report().Problems(), s.Now().Describe(t.Context(), enginetest.Owner()))
		if strings.Contains(shown, "hunter2") || strings.Count(shown, "not the address of a server") != 2 {
			t.Errorf("%s: %s", database, shown)
		}
	}
}
