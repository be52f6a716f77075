package store

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/value"
)

const maxColumns = 1000

// A Table is one declared table. It also has the column id, which Columns leaves out.
type Table struct {
	Name    string   `json:"name"`
	Columns []Column `json:"columns"`
	seed    []row
}

// A row has a converted value for id, and then for each column.
type row []any

// Declare checks the file's tables and their rows, and returns those that can exist.
func Declare(declared config.Map[*config.Table], report *config.Report) []Table {
	var tables []Table
	tableNames := names{}
	for _, entry := range declared {
		if !tableNames.add("table", entry.Name, report) {
			continue
		}
		table, before := Table{Name: entry.Name.Value, Columns: []Column{}}, report.Errors()
		columnNames := names{}
		for _, column := range entry.Value.Columns {
			kind, ok := ParseType(column.Value.Value)
			switch {
			case !column.Value.Given() || !columnNames.add("column", column.Name, report):
			case !ok:
				report.Errorf(column.Value.Pos, "unknown column type %s", value.Brief(column.Value.Value)).Fix("%s", phrase.Suggest(column.Value.Value, Types))
			case !strings.EqualFold(column.Name.Value, idColumn.Name):
				table.Columns = append(table.Columns, Column{column.Name.Value, kind})
			case (Column{column.Name.Value, kind}) != idColumn:
				report.Errorf(column.Name.Pos, "every table already has the column id, an integer that counts up").Fix("give this column another name")
			}
		}
		if len(table.Columns) > maxColumns {
			report.Errorf(entry.Name.Pos, "a table may have %d columns, and this one has %d", maxColumns, len(table.Columns))
		}
		if report.Errors() == before && !entry.Value.Flawed {
			table.readSeed(entry.Value.Rows, report)
		}
		tables = append(tables, table)
	}
	return tables
}

// names are those declared so far, by their lower case: SQLite does not tell cases apart.
type names map[string]string

func (n names) add(what string, name config.String, report *config.Report) bool {
	folded := strings.ToLower(name.Value)
	if err := checkName(name.Value); err != nil {
		report.Errorf(name.Pos, "%s cannot name a %s: %v", value.Brief(name.Value), what, err)
		return false
	}
	if earlier, ok := n[folded]; ok {
		report.Errorf(name.Pos, "the %ss %s and %s differ only in case, which SQL ignores", what, earlier, name.Value)
		return false
	}
	n[folded] = name.Value
	return true
}

func checkName(name string) error {
	if strings.HasPrefix(name, "_") || strings.HasPrefix(strings.ToLower(name), "sqlite_") {
		return errors.New("names that start with _ or sqlite_ are reserved")
	}
	wrong := name == "" || len(name) > 64
	for i, r := range name {
		wrong = wrong || !unicode.IsLetter(r) && (i == 0 || r != '_' && !unicode.IsDigit(r) && !unicode.IsMark(r))
	}
	if wrong {
		return errors.New("use up to 64 letters, digits and _, starting with a letter")
	}
	return nil
}

func (t *Table) readSeed(nodes []*config.Node, report *config.Report) {
	taken, last := make(map[int64]bool, len(nodes)), int64(0)
	for _, node := range nodes {
		if !node.Expect(config.Mapping, "a row such as { name: ada }", report) {
			continue
		}
		values := make(row, 1+len(t.Columns))
		for _, pair := range node.Pairs {
			i, column, err := t.column(pair.Key.Text)
			if err != nil {
				config.ReportUnknownKey(pair, t.columnNames(), report)
			} else if column.Type == Text && pair.Value.Kind == config.Scalar && !pair.Value.IsNull() {
				values[i] = pair.Value.Text // 1.10 keeps its digits
			} else if values[i], err = column.convert(pair.Value.Value()); err != nil {
				report.Errorf(pair.Value.Pos, "%v", err)
			}
		}
		id, given := values[0].(int64)
		if !given {
			id = last + 1
		}
		if taken[id] {
			report.Errorf(node.Pos, "an earlier row of %s has the id %d", t.Name, id)
		}
		taken[id], last = true, max(last, id)
		t.seed = append(t.seed, values)
	}
}

func (t *Table) columnNames() []string {
	all := []string{idColumn.Name}
	for _, column := range t.Columns {
		all = append(all, column.Name)
	}
	return all
}

// column finds a column and its place in a row.
func (t *Table) column(name string) (int, Column, error) {
	if name == idColumn.Name {
		return 0, idColumn, nil
	}
	if i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return i + 1, t.Columns[i], nil
	}
	return 0, Column{}, invalidf("the table %s has no column %s: %s", t.Name, value.Brief(name), phrase.Suggest(name, t.columnNames()))
}

func (db *DB) table(name string) (*Table, error) {
	var known []string
	for i := range db.tables {
		if db.tables[i].Name == name {
			return &db.tables[i], nil
		}
		known = append(known, db.tables[i].Name)
	}
	return nil, invalidf("no table %s is declared: %s", value.Brief(name), phrase.Suggest(name, known))
}
