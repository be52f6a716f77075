package config

// A Table is one entry of tables:.
type Table struct {
	Decl
	Columns Map[String] `key:"columns,required" doc:"Each column's name and type. Every table also has an id."`
	Rows    []*Node     `key:"rows" doc:"Rows added when the table is created."`
}

// SQL is the sql kind.
type SQL struct {
	Decl
	Query    String `key:"query,required,short" doc:"One statement, with :name parameters."`
	Write    Bool   `key:"write" doc:"Lets the statement change data."`
	MaxRows  Count  `key:"max_rows" doc:"Rows returned before the answer is cut. Default: the rows limit."`
	Database String `key:"database" doc:"An existing SQLite file, in place of the declared tables."`
}
