package sql

import (
	"context"
	"os"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/quota"
	"github.com/mcptool/mcptool/internal/tool"
)

// A database is what sql tools run on. It opens nothing until a statement runs.
type database interface {
	// dialect names its SQL, for the model.
	dialect() string
	// declare reads a tool's query, given its arguments' JSON types. If it cannot, it reports why and returns nil.
	declare(declared *SQL, types map[string]string) *statement
	// explore runs a caller's own statement, which can only read.
	explore(ctx context.Context, who quota.Holder, sql string, maxRows int) (answer, error)
	// describe gives a row for each table, with its columns.
	describe(ctx context.Context, who quota.Holder, maxRows int) (answer, error)
	// version is the part of a cache's key that writes change.
	version(context.Context) string
}

// A statement is a tool's query, ready to run.
type statement struct {
	parameters []string
	onlyAdds   bool
	run        func(ctx context.Context, who quota.Holder, args map[string]any, maxRows int) (answer, error)
}

// An answer is a list of rows, or the count of a write's changes.
type answer struct {
	json      []byte
	truncated bool
}

func (c *compiler) declareDatabases() {
	for _, entry := range c.File.Databases {
		switch declared := entry.Value; {
		case !declared.URL.Given():
		case isServerAddress(declared.URL.Value) || strings.Contains(declared.URL.Value, "${") || strings.Contains(declared.URL.Value, "="):
			c.servers[entry.Name.Value] = c.declareServer(entry.Name.Value, declared)
		case declared.MaxConnections.Given():
			c.Report.Errorf(declared.MaxConnections.Pos, "max_connections is for PostgreSQL, and this is the path of a SQLite file")
		}
	}
}

func isServerAddress(database string) bool {
	return strings.Contains(database, "://") || config.FindPasswords(database) != nil
}

// database returns what a tool runs on. place is its name or path, or "" for the declared tables.
func (c *compiler) database(declared *SQL) (_ database, place string) {
	name := declared.Database
	entry, isEntry := c.File.Databases.Get(name.Value)
	switch s := c.servers[name.Value]; {
	case !name.Given():
		return sqliteFile{c, c.tables.DB, ""}, ""
	case s != nil:
		s.tools = append(s.tools, declared)
		return s, name.Value
	case isEntry:
		name = entry.URL
	}
	path := c.Path(name)
	c.ReadOnly = append(c.ReadOnly, path)
	if _, err := os.Stat(path); err != nil {
		c.reportMissing(name, path, isEntry)
	}
	return sqliteFile{c, c.tables.store.External(path, declared.Write.Value), path}, path
}

// reportMissing only warns of a file, since a server may start before it is there.
func (c *compiler) reportMissing(name config.String, path string, isEntry bool) {
	if isEntry || len(c.File.Databases) == 0 || strings.ContainsAny(name.Value, `./\`) {
		c.Report.Warnf(name.Pos, "there is no database file at %s", path).Fix("it is never created: calls fail until it exists")
		return
	}
	c.Report.Errorf(name.Pos, "there is no database %q", name.Value).Fix("%s", phrase.Suggest(name.Value, c.File.Databases.Names()))
}

// refuseServer stands in for a tool whose database is an address. That is never shown, as it may hold a password.
func (c *compiler) refuseServer(t *tool.Tool, database config.String) {
	const why = "database takes a name from databases or the path of a SQLite file, not the address of a server"
	c.Report.Warnf(database.Pos, why).Fix("calls of this tool fail: declare the server under databases, and give its name here")
	c.OnLive = append(c.OnLive, func() { c.Secrets.RememberPasswords(database.Value) })
	t.Run = func(context.Context, *tool.Call) (any, error) { return nil, tool.Refusal(tool.Failed, why) }
}
