package script_test

import (
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/engine/enginetest"
	"github.com/mcptool/mcptool/internal/tool"
)

func TestTablesKeepOrderAndDigits(t *testing.T) {
	s := enginetest.New(t, engine.Options{})
	s.Write("add.js", `export default (args, ctx) => {
		const id = ctx.db.insert("t", args);
		return ctx.db.query("SELECT n, doc FROM t WHERE id = :id AND doc = :doc", { id, doc: args.doc });
	}`)
	s.Save(`
tables:
  t:
    columns: { n: integer, doc: json }
    rows:
      - { n: 9007199254740993.0, doc: { z: 12345678901234567.89, a: 1.10 } }
      - { n: 9.007199254740993e15 }
tools:
  seeded: { sql: "SELECT n, doc FROM t LIMIT 2" }
  half: { input: { n: number }, sql: "SELECT :n / 2 AS half" }
  by_sql: { input: { n: number, doc: object }, sql: { query: "INSERT INTO t (n, doc) VALUES (:n, :doc) RETURNING n, doc", write: true } }
  by_script: { input: { n: number, doc: object }, script: add.js }
`)
	const exact = `{"n":9007199254740993,"doc":{"z":12345678901234567.89,"a":1.10}}`
	for _, c := range []enginetest.Case{
		{"seeded", ``, `[` + exact + `,{"n":9007199254740993,"doc":null}]`},
		{"half", `{"n":5.0}`, `[{"half":2.5}]`},
		{"by_sql", `{"n":9007199254740993.0,"doc":{"z":12345678901234567.89,"a":1.10}}`, exact},
		{"by_sql", `{"n":9.007199254740993e15,"doc":{"z":12345678901234567.89,"a":1.10}}`, exact},
		{"by_script", `{"n":9007199254740993.0,"doc":{"z":1,"a":{"y":12345678901234567890,"b":2}}}`, `[{"n":9007199254740993,"doc":{"z":1,"a":{"y":12345678901234567890,"b":2}}}]`},
	} {
		if got := s.Outcome(&tool.Call{Name: c[0], Raw: []byte(c[1])}); !strings.Contains(got, c[2]) {
			t.Errorf("%s %s\n got %s\nwant %s", c[0], c[1], got, c[2])
		}
	}
}
