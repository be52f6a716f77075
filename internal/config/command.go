package config

// A Command is the command kind.
type Command struct {
	Decl
	Argv    []*Node     `key:"argv,required,short,list" doc:"The program and its arguments. A nested list is dropped whole when a value in it is absent or false."`
	Cwd     String      `key:"cwd" doc:"Where it runs. Default: the file's folder."`
	Env     Map[String] `key:"env" doc:"Variables added to its small environment. Values may hold secrets."`
	Stdin   String      `key:"stdin" doc:"Its standard input. May hold templates."`
	Sandbox Bool        `key:"sandbox" doc:"Whether the operating system confines it."`
}

// RunCommand is the scope of the built-in run_command.
type RunCommand struct {
	Decl
	Include  []String    `key:"include" doc:"Folders that commands may work in. Default: the file's folder."`
	Exclude  []String    `key:"exclude" doc:"Folders and files that stay out of reach."`
	Allow    []String    `key:"allow" doc:"The only programs that may be run."`
	Disallow []String    `key:"disallow" doc:"Programs that may not be run."`
	Read     []String    `key:"read" doc:"Further paths that commands may read."`
	Env      Map[String] `key:"env" doc:"Variables added to each command's small environment. Values may hold secrets."`
	Network  Bool        `key:"network" doc:"false cuts commands off from the network."`
	Sandbox  Bool        `key:"sandbox" doc:"false runs commands unconfined."`
	Controls
}
