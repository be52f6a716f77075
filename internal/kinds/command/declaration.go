package command

import "github.com/mcptool/mcptool/internal/config"

// Key declares a tool of this kind.
var Key = config.KindKey[*Command]{Name: Kind.Name, Doc: "a program and its arguments. No shell is involved."}

// A Command is the value of the key command.
type Command struct {
	config.Decl
	Argv    []*config.Node            `key:"argv,required,short,list" doc:"The program and its arguments. A nested list is dropped whole when a value in it is absent or false."`
	Cwd     config.String             `key:"cwd" doc:"Where it runs. Default: the file's folder."`
	Env     config.Map[config.String] `key:"env" doc:"Variables added to its small environment. Values may hold secrets."`
	Stdin   config.String             `key:"stdin" doc:"Its standard input. May hold templates."`
	Sandbox config.Bool               `key:"sandbox" doc:"Whether the operating system confines it."`
	Network config.Network            `key:"network" doc:"In the sandbox: the hosts that it may reach, true for all, or false. Default: run_command's."`
}
