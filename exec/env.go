package exec

import (
	"os"
	"runtime"
	"slices"
	"strings"
)

// inherited lists all that a child learns of the server's environment, besides PATH and LC_*.
var inherited = []string{"HOME", "USER", "LOGNAME", "LANG", "LANGUAGE", "TZ", "TMPDIR", "TMP", "TEMP"}

var inheritedOnWindows = []string{
	"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "NUMBER_OF_PROCESSORS", "OS", "PATHEXT",
	"PROCESSOR_ARCHITECTURE", "PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)", "SYSTEMDRIVE", "SYSTEMROOT",
	"USERNAME", "USERPROFILE", "WINDIR",
}

// proxyVariables reach a sandboxed command whose network is open. Otherwise our proxy obeys them.
var proxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"}

// passedOn returns those of the variables that the server has, as NAME=value.
func passedOn(names []string) (env []string) {
	for _, name := range names {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// environ is the child's whole environment. It is never nil, which would mean the server's.
func (c Command) environ() []string {
	env := make([]string, 0, 16)
	if !c.EmptyEnv {
		env = append(env, "PATH="+serverPath())
		for _, pair := range os.Environ() {
			if isInherited(envName(pair)) {
				env = append(env, pair)
			}
		}
	} else if runtime.GOOS == "windows" {
		// System libraries do not load without it.
		env = append(env, "SYSTEMROOT="+os.Getenv("SYSTEMROOT"))
	}
	for _, pair := range c.Env {
		name := envName(pair)
		env = append(slices.DeleteFunc(env, func(old string) bool { return envName(old) == name }), pair)
	}
	return env
}

func isInherited(name string) bool {
	return slices.Contains(inherited, name) || slices.Contains(certificateVariables, name) || strings.HasPrefix(name, "LC_") ||
		runtime.GOOS == "windows" && slices.Contains(inheritedOnWindows, name)
}

// serverPath is PATH, or the usual folders when a client started the server with none.
func serverPath() string {
	if path := os.Getenv("PATH"); path != "" || runtime.GOOS == "windows" {
		return path
	}
	return "/usr/local/bin:/usr/bin:/bin"
}

func envName(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

func lookupEnv(env []string, name string) (string, bool) {
	for _, pair := range slices.Backward(env) {
		if envName(pair) == name {
			_, value, _ := strings.Cut(pair, "=")
			return value, true
		}
	}
	return "", false
}

// PathOutside returns a PATH=value pair without the server's entries that lie in the
// given folders, where a sandboxed command could plant a program. It reports whether any did.
func PathOutside(folders []string) (pair string, changed bool) {
	all := Command{}.searchPath()
	kept := slices.DeleteFunc(slices.Clone(all), func(dir string) bool { return Touches(dir, folders) })
	return "PATH=" + strings.Join(kept, string(os.PathListSeparator)), len(kept) < len(all)
}
