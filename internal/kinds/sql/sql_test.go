package sql_test

import (
	"testing"

	"github.com/mcptool/mcptool/internal/engine/enginetest"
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
