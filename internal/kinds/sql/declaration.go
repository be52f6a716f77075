package sql

import "github.com/mcptool/mcptool/internal/config"

// Key declares a tool of this kind.
var Key = config.KindKey[*SQL]{Name: Kind.Name, Doc: "one SQL statement with :name parameters."}

// SQL is the value of the key sql.
type SQL struct {
	config.Decl
	Query    config.String             `key:"query,short" doc:"One statement, with :name parameters."`
	Any      config.Bool               `key:"any" doc:"In place of query: the caller writes a read-only statement, as the argument sql."`
	Write    config.Bool               `key:"write" doc:"Lets the statement change data."`
	MaxRows  config.Count              `key:"max_rows" doc:"Rows returned before the answer is cut. Default: the rows limit."`
	Database config.String             `key:"database" doc:"An entry of databases, or an existing SQLite file, in place of the declared tables."`
	Bind     config.Map[config.String] `key:"bind" doc:"Parameters that the caller can neither see nor set: expressions over $caller and $state."`
	Select   config.String             `key:"select" doc:"An expression over $result that reshapes the rows."`
}
