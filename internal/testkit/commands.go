package testkit

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
)

// A Ran is the result of run_command.
type Ran struct {
	Command, Cwd, Signal, Stdout, Stderr, Note string
	Args                                       []string
	ExitCode                                   *int
	DurationMs                                 int
	TimedOut, Truncated                        bool
}

// Succeeded reports whether the exit code is 0.
func (r Ran) Succeeded() bool { return r.ExitCode != nil && *r.ExitCode == 0 }

// Argv returns the arguments of run_command for a program and its arguments, with further members in more.
func Argv(more map[string]any, program string, args ...string) string {
	arguments := map[string]any{"command": program, "args": append([]string{}, args...)}
	for key, member := range more {
		arguments[key] = member
	}
	encoded, _ := json.Marshal(arguments)
	return string(encoded)
}

// RunCommand calls run_command, which must not refuse.
func (c *Client) RunCommand(arguments string) (ran Ran) {
	c.T.Helper()
	if err := json.Unmarshal([]byte(c.Call("run_command", arguments)), &ran); err != nil {
		c.T.Fatal(err)
	}
	return ran
}

// Shell runs a script with run_command.
func (c *Client) Shell(script string) Ran {
	c.T.Helper()
	return c.RunCommand(Argv(nil, "sh", "-c", script))
}

// WorkingIn lists the command lines of the live processes whose working directory is dir. It needs Linux.
func WorkingIn(dir string) (commands []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if target, _ := os.Readlink(link); target == dir {
			line, _ := os.ReadFile(filepath.Join(filepath.Dir(link), "cmdline"))
			commands = append(commands, strings.ReplaceAll(string(line), "\x00", " "))
		}
	}
	return commands
}
