//go:build unix

package exec

import (
	"fmt"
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
	l, err := newLayout(Policy{Write: []string{dir + "/work"}}, path, nil)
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
	_, err := newLayout(Policy{Write: []string{dir + "/work"}, Read: []string{dir + "/work/lib"}}, nil, nil)
	if err == nil || !strings.Contains(err.Error(), "could repoint") {
		t.Fatal(err)
	}
}

func TestSeatbeltProfile(t *testing.T) {
	const odd = `wo"rk) (allow default`
	dir := tempTree(t, map[string]string{odd + "/a/private/key": "", odd + "/tools.yaml": "", "docs/f": ""})
	work := dir + "/" + odd
	policy := Policy{Write: []string{work}, Read: []string{dir + "/docs"}, Hidden: []string{work + "/a/private"}, Locked: []string{work + "/tools.yaml", work + "/.mcp.json"}}
	// expand writes the parameters into the profile.
	expand := func() string {
		l, err := newLayout(policy, nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		args := seatbeltArguments(l)
		profile := args[len(args)-1]
		if strings.Contains(profile, dir) || strings.Count(profile, "(") != strings.Count(profile, ")") {
			t.Fatalf("the profile holds a path or is unbalanced:\n%s", profile)
		}
		for pair := range slices.Chunk(args[:len(args)-2], 2) {
			name, path, _ := strings.Cut(pair[1], "=")
			profile = strings.ReplaceAll(profile, fmt.Sprintf("(param %q)", name), strings.NewReplacer(work, "WORK", dir, "DIR").Replace(path))
		}
		return profile
	}
	rest := expand()
	for _, line := range []string{
		"(deny default)",
		"(allow network-outbound (remote ip)",
		"(allow file-read* (subpath DIR/docs))",
		"(allow file-read* file-write* (subpath WORK))",
		"(deny file-read* file-write* (subpath WORK/a/private))",
		"(deny file-write* (subpath WORK/tools.yaml))",
		"(deny file-write* (subpath WORK/.mcp.json))",
		"(deny file-write-unlink (literal WORK))",
		"(deny file-write-unlink (literal WORK/a))",
	} {
		var found bool
		_, rest, found = strings.Cut(rest, line)
		if !found {
			t.Fatalf("%s is missing or out of order in:\n%s", line, expand())
		}
	}
	policy.NoNetwork = true
	if profile := expand(); strings.Contains(profile, "network") {
		t.Errorf("the network is off, yet:\n%s", profile)
	}
}
