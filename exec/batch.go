package exec

import (
	"fmt"
	"path/filepath"
	"strings"
)

// isBatchFile reports whether Windows would hand the program to cmd.exe, as it
// does npx.cmd. Windows ignores dots and spaces at the end of a name.
func isBatchFile(program string) bool {
	extension := strings.ToLower(filepath.Ext(strings.TrimRight(program, ". ")))
	return extension == ".cmd" || extension == ".bat"
}

// batchCommandLine writes the command line that makes cmd.exe run a batch file
// with args as text: none of them can add a command or read a variable.
func batchCommandLine(program string, args, env []string) (string, error) {
	words := []string{quoteForCmd(program)}
	for i, arg := range args {
		if strings.ContainsAny(arg, "\r\n") {
			return "", fmt.Errorf("argument %d holds a line break, which a batch file cannot receive", i+1)
		}
		if strings.Count(arg, `"`)%2 != 0 {
			return "", fmt.Errorf("argument %d holds an unpaired double quote, which a batch file cannot pass on safely", i+1)
		}
		// A batch file that uses call expands its arguments a second time, past any quoting.
		if name, ok := namedVariable(arg, env); ok {
			return "", fmt.Errorf("argument %d holds %%%s%%, which a batch file could replace with that variable", i+1, name)
		}
		if arg == "" || strings.ContainsFunc(arg, isSpecialToCmd) {
			arg = quoteForCmd(arg)
		}
		words = append(words, arg)
	}
	// No AutoRun commands, substrings on, !name! off, and only the outer quotes stripped.
	return `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

func namedVariable(arg string, env []string) (string, bool) {
	arg = strings.ToUpper(arg)
	for _, pair := range append([]string{"CD", "CMDCMDLINE"}, env...) {
		if name := strings.ToUpper(envName(pair)); strings.Contains(arg, "%"+name+"%") || strings.Contains(arg, "%"+name+":") {
			return name, true
		}
	}
	return "", false
}

func isSpecialToCmd(r rune) bool {
	plain := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune(`-_./:@+\`, r)
	return !plain
}

// quoteForCmd suits both cmd.exe and the program that a batch file hands its arguments to.
// A quote is written \", since programs disagree on "". cmd.exe takes that for the end of
// the quoting, so up to the next one each character that it would obey gets quotes of its own.
func quoteForCmd(arg string) string {
	var out strings.Builder
	out.WriteByte('"')
	backslashes, exposed := 0, false
	for _, r := range arg {
		switch {
		case r == '"':
			out.WriteString(strings.Repeat(`\`, backslashes) + `\"`)
			exposed = !exposed
		case r == '%':
			// Quotes do not stop %name%. An empty substring of %cd% after each % does.
			out.WriteString("%%cd:~,%")
		case exposed && strings.ContainsRune("&|<>^()!,;=", r):
			out.WriteString(strings.Repeat(`\`, backslashes) + `"` + string(r) + `"`)
		default:
			out.WriteRune(r)
		}
		backslashes++
		if r != '\\' {
			backslashes = 0
		}
	}
	return out.String() + strings.Repeat(`\`, backslashes) + `"`
}
