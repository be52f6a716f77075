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
	// Job and Running are for a command in the background.
	Job                 string
	Running             bool
	TimedOut, Truncated bool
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
func (c *Client) RunCommand(arguments string) Ran {
	c.T.Helper()
	return c.Ran("run_command", arguments)
}

// Ran calls run_command or one of the tools for its jobs, which must not refuse.
func (c *Client) Ran(name, arguments string) (ran Ran) {
	c.T.Helper()
	if err := json.Unmarshal([]byte(c.Call(name, arguments)), &ran); err != nil {
		c.T.Fatal(err)
	}
	return ran
}

// StartJob runs a script in the background, and returns the arguments that name its job.
func (c *Client) StartJob(script string) (job string) {
	c.T.Helper()
	return `{"job":"` + c.RunCommand(Argv(map[string]any{"background": true}, "sh", "-c", script)).Job + `"}`
}

// AwaitOutput reads a job until it has written want, and returns all that was read, notes included.
func (c *Client) AwaitOutput(job, want string) (output string) {
	c.T.Helper()
	Eventually(c.T, "the job to write "+want, func() bool {
		read := c.Ran("command_output", `{"waitMs":5000,`+job[1:])
		output += read.Stdout + read.Stderr + read.Note
		if !read.Running && !strings.Contains(output, want) {
			c.T.Fatalf("the job ended without %q:\n%s", want, output)
		}
		return strings.Contains(output, want)
	})
	return output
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
