package config

// RunCommand is the scope of the built-in run_command.
type RunCommand struct {
	Decl
	Include    []String    `key:"include" doc:"Folders that commands may work in. Default: the file's folder."`
	Exclude    []String    `key:"exclude" doc:"Folders and files that stay out of reach."`
	Allow      []String    `key:"allow" doc:"The only programs that may be run."`
	Disallow   []String    `key:"disallow" doc:"Programs that may not be run."`
	Read       []String    `key:"read" doc:"Further paths that commands may read."`
	Env        Map[String] `key:"env" doc:"Variables added to each command's small environment. Values may hold secrets."`
	Network    Network     `key:"network" doc:"The hosts that commands may reach, such as api.example.com, *.example.org or localhost:5432. true allows all. Default: none."`
	Ports      []Count     `key:"ports" doc:"Ports on which this machine can reach a command's server."`
	Timeout    Duration    `key:"timeout" doc:"How long a command may run when the call does not say. Default: 30s."`
	MaxTimeout Duration    `key:"max_timeout" doc:"The longest that a call may ask for. Default: 5m, or timeout if that is more."`
	Sandbox    Bool        `key:"sandbox" doc:"false runs commands unconfined."`
	Controls
}

// A Sandbox is what an upstream's program may reach.
type Sandbox struct {
	Decl
	Enabled Bool     `key:"enabled,short" doc:"false leaves the program unconfined, and its calls' paths unchecked."`
	Write   []String `key:"write" doc:"Folders that it may read and change, besides its own home."`
	Read    []String `key:"read" doc:"Further paths that it may read."`
	Network Network  `key:"network" doc:"The hosts that it may reach, true for all, or false. Default: none, or for npx its registry."`
}

// Confines reports whether the operating system is to confine the program.
func (s *Sandbox) Confines() bool { return s != nil && s.Enabled.Or(true) }

// Network is a list of hosts, or true or false. It is nil if the file gives none.
type Network []String

// Switch returns the true or false that stands in place of a list. Otherwise the Bool is not given.
func (n Network) Switch() (b Bool) {
	if len(n) == 1 {
		_ = b.set(&Node{Pos: n[0].Pos, Text: n[0].Value})
	}
	return b
}
