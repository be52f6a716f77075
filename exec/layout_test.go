//go:build unix

package exec

import (
	"slices"
	"strings"
	"testing"
)

func TestToolchainsAreReadableAndTheirNeighboursAreNot(t *testing.T) {
	dir := tempTree(t, map[string]string{
		"home/notes": "", "home/bin/tool": "", "home/lib/diary": "", "home/bin/notes": "-> ../papers", "home/papers/f": "",
		"home/.cargo/bin/rustup": "", "home/.cargo/credentials.toml": "", "home/.rustup/settings.toml": "",
		"home/.local/bin/ruff": "-> ../share/uv/ruff/bin/ruff", "home/.local/share/uv/ruff/bin/ruff": "",
		"home/.local/share/uv/ruff/lib/m.py": "", "home/.local/share/mail": "",
		"home/sdk/go/bin/go": "", "home/sdk/go/pkg/tool/compile": "", "home/sdk/go/VERSION": "",
		"home/project/bin/run": "", "home/project/.env": "",
		"work/bin/planted": "-> ../../home/notes", "work/link": "-> ../home/papers",
	})
	t.Setenv("HOME", dir+"/home")
	t.Setenv("RUSTUP_HOME", "")
	var path []string
	for _, entry := range strings.Fields("home home/bin home/.cargo/bin home/.local/bin home/sdk/go/bin home/project/bin work/bin work/link") {
		path = append(path, dir+"/"+entry)
	}
	l, err := newLayout(Policy{Write: []string{dir + "/work"}}, path, privateFolders{})
	if err != nil {
		t.Fatal(err)
	}
	for want, names := range map[access]string{
		readAccess: "bin/tool .rustup/settings.toml .local/share/uv/ruff/lib/m.py sdk/go/VERSION project/bin/run",
		noAccess:   "notes lib/diary papers/f .cargo/credentials.toml .local/share/mail project/.env",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := l.accessAt(dir + "/home/" + name); got != want {
				t.Errorf("%s has access %d, want %d", name, got, want)
			}
		}
	}
	if env := toolchainEnv(l); !slices.Contains(env, "RUSTUP_HOME="+dir+"/home/.rustup") {
		t.Errorf("environment: %v", env)
	}
}

func TestGrantThroughAWritableLinkIsRefused(t *testing.T) {
	dir := tempTree(t, map[string]string{"work/lib": "-> ../outside", "outside/f": ""})
	_, err := newLayout(Policy{Write: []string{dir + "/work"}, Read: []string{dir + "/work/lib"}}, nil, privateFolders{})
	if err == nil || !strings.Contains(err.Error(), "could repoint") {
		t.Fatal(err)
	}
}
