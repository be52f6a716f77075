package store

import (
	"fmt"
	"testing"

	"github.com/ncruces/go-sqlite3"
)

func TestSearchesAnswerAsSQLitesOwnDo(t *testing.T) {
	stock, err := sqlite3.Open(":memory:")
	if err != nil {
		t.Fatal(err)
	}
	defer stock.Close()
	db := open(t, t.TempDir(), users)
	values := []string{"NULL", "''", "x''", "'a'", "'aa'", "'é'", "'éaaaé1.5'", "1", "1.5", "x'61'", "x'c3a961'"}
	for _, a := range values {
		for _, b := range values {
			for _, c := range []string{"NULL", "''", "'aé'", "7"} {
				sql := fmt.Sprintf("SELECT quote(instr(%s, %s)) || ' ' || quote(replace(%[1]s, %[2]s, %s)) AS v", a, b, c)
				stmt, _, err := stock.Prepare(sql)
				if err != nil || !stmt.Step() {
					t.Fatal(sql, err)
				}
				expect(t, db, sql, nil, fmt.Sprintf(`[{"v":%q}]`, stmt.ColumnText(0)))
				stmt.Close()
			}
		}
	}
}

func TestSearchesOfLargeValuesEnd(t *testing.T) {
	db := open(t, t.TempDir(), users)
	const large = `WITH v(text, sought) AS (SELECT printf('%.*c', 8000000, 'a'), printf('%.*c', 4000000, 'a') || 'b') `
	expect(t, db, large+"SELECT instr(text, sought) AS i, length(replace(text, sought, '')) AS n FROM v", nil, `[{"i":0,"n":8000000}]`)
	for sql, want := range map[string]string{
		"SELECT replace(text, 'a', sought) FROM v":              "too large",
		"SELECT text LIKE '%' || substr(sought, -40000) FROM v": "longer than 1000 bytes",
		"SELECT text GLOB '*' || substr(sought, -40000) FROM v": "longer than 1000 bytes",
	} {
		_, err := db.Query(t.Context(), Statement{SQL: large + sql})
		refused(t, sql, err, want)
	}
}
