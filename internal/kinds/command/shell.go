package command

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
)

type shell int

const (
	noShell shell = iota
	unixShell
	windowsShell
)

// programName is a program's name without its folder, or the ending that it has on Windows.
func programName(program string) string {
	name := strings.ToLower(filepath.Base(program))
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

// shellOf says which shell, if any, runs argv[i] as code.
func shellOf(argv []string, i int) shell {
	startsScript := func(word string) bool {
		option := strings.ToLower(word)
		return slices.Contains([]string{"/c", "/k", "-command"}, option) || strings.HasPrefix(option, "-") && strings.HasSuffix(option, "c")
	}
	switch name := programName(argv[0]); {
	case i == 0:
	case slices.Contains([]string{"sh", "bash", "dash", "zsh"}, name) && startsScript(argv[i-1]):
		return unixShell
	// These join all the rest into the script.
	case slices.Contains([]string{"cmd", "powershell", "pwsh"}, name) && slices.ContainsFunc(argv[1:i], startsScript):
		return windowsShell
	}
	return noShell
}

// scriptsUseWorkspace reports whether a shell's script refers to the workspace, which it then reads from a variable.
func (c *Compiler) scriptsUseWorkspace(argv []config.String) (uses bool) {
	words := config.Strings(argv)
	for i, word := range argv {
		if !word.UsesWorkspace() {
			continue
		}
		switch shellOf(words, i) {
		case unixShell:
			uses = true
		case windowsShell:
			c.Report.Errorf(word.Pos, "%s would run the workspace's name as code", words[0]).
				Fix(`start the program itself, which works for a .cmd too, or write cwd: "${workspace}"`)
		case noShell:
		}
	}
	return uses
}

// topWords returns a command's program and arguments, with an empty word for each nested list.
func topWords(argv []*config.Node) []config.String {
	words := make([]config.String, len(argv))
	for i, node := range argv {
		words[i] = config.String{Pos: node.Pos, Value: node.Text}
	}
	return words
}

// allWords returns a command's program, its arguments at any depth, and its cwd.
func allWords(declared *Command) []config.String {
	words := append(topWords(declared.Argv), declared.Cwd)
	for _, node := range declared.Argv {
		words = append(words, topWords(node.Items)...)
	}
	return words
}

func envValues(env config.Map[config.String]) (values []config.String) {
	for _, entry := range env {
		values = append(values, entry.Value)
	}
	return values
}
