package exec

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcptool/mcptool/internal/atomicfile"
)

// gitIdentity asks git who the user is in the policy's first folder, and returns that as lines of a config.
func gitIdentity(p Policy) string {
	home, _ := os.UserHomeDir()
	files := []string{filepath.Join(home, ".gitconfig"), filepath.Join(home, ".config/git/config")}
	env := []string{}
	if dir := fromEnv("XDG_CONFIG_HOME"); dir != nil {
		files, env = append(files, filepath.Join(dir[0], "git/config")), append(env, "XDG_CONFIG_HOME="+dir[0])
	}
	if file := fromEnv("GIT_CONFIG_GLOBAL"); file != nil {
		files, env = append(files, file[0]), append(env, "GIT_CONFIG_GLOBAL="+file[0])
	}
	git, err := programOutside("git", p)
	// On a Mac with no developer tools, starting git opens a dialog.
	if err != nil || len(p.Write) == 0 || !slices.ContainsFunc(files, exists) {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	// Without an answer, git itself will ask who the user is.
	result, _ := Run(ctx, Command{Argv: []string{git, "config", "--null", "--show-scope", "--get-regexp", `^user\.(name|email)$`}, Dir: p.Write[0], Env: env}, RunOptions{})
	lines := "[user]\n"
	for pair := range slices.Chunk(strings.Split(string(result.Stdout.Head), "\x00"), 2) {
		if len(pair) == 2 && pair[0] == "global" {
			key, value, _ := strings.Cut(pair[1], "\n")
			lines += fmt.Sprintf("\t%s = %s\n", strings.TrimPrefix(key, "user."), gitQuote(value))
		}
	}
	return lines
}

// programOutside finds a program that is to run unconfined, and so must not be one that a command could have written.
func programOutside(name string, p Policy) (string, error) {
	changeable := slices.Concat(p.Write, p.OthersWrite)
	path, _ := PathOutside(changeable)
	program, err := Command{Argv: []string{name}, Env: []string{path}}.LookPath()
	if err == nil && Touches(program, changeable) {
		err = ErrNotFound
	}
	return program, err
}

func gitQuote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text) + `"`
}

// writeGitConfig makes, in folder, the config that commands take for the system's, so that any other overrides it.
// It says who the user is, and has git pass over the excluded paths, which it could not read.
func writeGitConfig(folder, identity string, l *layout) (path string, err error) {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")
	tops, ignored := map[string]string{}, map[string][]string{}
	for _, path := range l.paths() {
		i := slices.IndexFunc(l.writable, func(folder string) bool { return under(path, folder) })
		if i < 0 || l.rules[path].access != noAccess {
			continue
		}
		parent := filepath.Dir(path)
		if tops[parent] == "" {
			top, found := repositoryOf(parent)
			if !found {
				top = l.writable[i]
			}
			tops[parent] = top
		}
		ignored[tops[parent]] = append(ignored[tops[parent]], literal.Replace(path[len(tops[parent]):]))
	}
	// Each file is named for what it holds, so none changes under a running command.
	write := func(content string) string {
		path := filepath.Join(folder, fmt.Sprintf("git-%.8x", sha256.Sum256([]byte(content))))
		if err == nil && !present(path) {
			err = atomicfile.Write(path, []byte(content), 0o600)
		}
		return path
	}
	config := "[include]\n\tpath = /etc/gitconfig\n" + identity
	if l.accessAt(trace("/etc/gitconfig").real) == noAccess {
		config = identity
	}
	for _, top := range slices.Sorted(maps.Keys(ignored)) {
		own := write("[core]\n\texcludesFile = " + gitQuote(write(strings.Join(ignored[top], "\n")+"\n")) + "\n")
		config += fmt.Sprintf("[includeIf %s]\n\tpath = %s\n", gitQuote("gitdir:"+literal.Replace(gitDir(top))), gitQuote(own))
	}
	path = write(config)
	return path, err
}
