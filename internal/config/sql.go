package config

// A Database is one entry of databases:.
type Database struct {
	Decl
	URL            String `key:"url,required,short" doc:"A PostgreSQL URL, which may hold secrets, or the path of an existing SQLite file."`
	MaxConnections Count  `key:"max_connections" doc:"Connections to PostgreSQL at once. Default: 10."`
}
