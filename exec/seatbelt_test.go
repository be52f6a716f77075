//go:build unix

package exec

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/atomicfile"
)

// expand writes the parameters into the profile.
func expand(t *testing.T, p *seatbeltProfile, names *strings.Replacer) string {
	args := p.arguments()
	profile := args[len(args)-1]
	if names.Replace(profile) != profile || strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Fatalf("the profile holds a path or is unbalanced:\n%s", profile)
	}
	for pair := range slices.Chunk(args[:len(args)-2], 2) {
		name, path, _ := strings.Cut(pair[1], "=")
		profile = strings.ReplaceAll(profile, fmt.Sprintf("(param %q)", name), names.Replace(path))
	}
	return profile
}

func wantInOrder(t *testing.T, profile string, lines ...string) {
	t.Helper()
	rest := profile
	for _, line := range lines {
		var found bool
		_, rest, found = strings.Cut(rest, line)
		if !found {
			t.Fatalf("%s is missing or out of order in:\n%s", line, profile)
		}
	}
}

func mustLayout(t *testing.T, p Policy, private privateFolders) *layout {
	l, err := newLayout(p, nil, private)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestSeatbeltProfile(t *testing.T) {
	const odd = `wo"rk) (allow default`
	dir := tempTree(t, map[string]string{odd + "/a/private/key": "", odd + "/tools.yaml": "", "docs/f": "", "own/home/f": "", "own/tmp/f": ""})
	work := dir + "/" + odd
	names := strings.NewReplacer(work, "WORK", dir, "DIR")
	policy := Policy{Write: []string{work}, Read: []string{dir + "/docs"}, Hidden: []string{work + "/a/private"}, Locked: []string{work + "/tools.yaml", work + "/.mcp.json"}}
	l := mustLayout(t, policy, privateFolders{home: dir + "/own/home", temp: dir + "/own/tmp"})

	closed := expand(t, &seatbeltProfile{layout: l, reachable: []uint16{5432, 7000}, taken: []uint16{22, 5432}}, names)
	wantInOrder(t, closed,
		"(deny default)",
		`(allow network-outbound (remote tcp "localhost:*"))`,
		`(deny network-outbound (remote tcp "localhost:22"))`,
		`(allow network-outbound (remote tcp "localhost:5432"))`,
		"(allow file-read* (subpath DIR/docs))",
		"(allow file-read* file-write* (subpath WORK))",
		"(allow network-outbound (remote unix-socket (subpath WORK)))",
		"(deny file-read* file-write* (subpath WORK/a/private))",
		"(deny file-write* (subpath WORK/tools.yaml))",
		"(deny file-write* (subpath WORK/.mcp.json))",
		"(allow file-read* file-write* (subpath DIR/own/tmp))",
		"(deny file-write-unlink (literal WORK))",
		"(deny file-write-unlink (literal WORK/a))",
		"(deny system-fcntl (fcntl-command 80 110))")
	if regexp.MustCompile(`remote ip|mDNSResponder|trustd`).MatchString(closed) {
		t.Errorf("the network is closed, yet:\n%s", closed)
	}
	if unsure := expand(t, &seatbeltProfile{layout: l, reachable: []uint16{7000}}, names); strings.Contains(unsure, `remote tcp "localhost:*"`) {
		t.Errorf("this machine's servers are not known, yet:\n%s", unsure)
	}
	l.openNetwork = true
	wantInOrder(t, expand(t, &seatbeltProfile{layout: l}, names), "TrustEvaluationAgent", "(allow network-outbound (remote ip)")
}

func TestSeatbeltPatternsMatchTheProtectedNames(t *testing.T) {
	work := tempTree(t, map[string]string{"a+b/f": ""}) + "/a+b"
	p := &seatbeltProfile{layout: mustLayout(t, Policy{Write: []string{work}}, privateFolders{})}
	var patterns []string
	for _, argument := range p.arguments() {
		if _, pattern, found := strings.Cut(argument, "=^"); found {
			patterns = append(patterns, "^"+pattern)
		}
	}
	denied := regexp.MustCompile(strings.Join(patterns, "|"))
	for want, names := range map[bool]string{
		true:  ".envrc x/y/.Claude/settings.json .config/fish/config.fish .git/hooks/pre-commit x/.git/config .git/modules/a/b/hooks/x .git/worktrees/a/commondir HEAD",
		false: "envrc .envrc.example my.claude/x .config/other src/hooks/use.js config .git/HEAD .git/config.lock .git/refs/heads/config",
	} {
		for name := range strings.FieldsSeq(names) {
			if denied.MatchString(work+"/"+name) != want {
				t.Errorf("%s: want %v", name, want)
			}
		}
	}
}

func TestAnAuditUndoesWhatAProfileCannotRefuse(t *testing.T) {
	const theirs, harmless, harmful = "[core]\neditor = vi\n", "[user]\nname = Ada\n", "[core]\nfsmonitor = run\n"
	work := tempTree(t, map[string]string{".git/config": theirs, "src/new/.git/HEAD": "", "src/kept/.git/config": theirs})
	a, record := newAudit(mustLayout(t, Policy{Write: []string{work}}, privateFolders{}), work+"/src"), NewRecord(1)
	stop := a.watch(record)
	for name, content := range map[string]string{".git/config": theirs + harmful, "src/new/.git/config": harmful, "src/kept/.git/config": theirs + harmless} {
		if !regexp.MustCompile(strings.Join(a.patterns(), "|")).MatchString(work + "/" + name) {
			t.Errorf("the profile would not let git write %s", name)
		}
		if err := atomicfile.Write(work+"/"+name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	stop()
	for name, want := range map[string]string{".git/config": theirs, "src/new/.git/config": "", "src/kept/.git/config": theirs + harmless} {
		if got, err := os.ReadFile(work + "/" + name); string(got) != want || err != nil {
			t.Errorf("%s holds %q: %v", name, got, err)
		}
	}
	kept, _ := filepath.Glob(work + "/.git/config.refused-*")
	if notes := record.Take(false).Notes; len(notes) != 2 || !strings.Contains(notes[0], "core.fsmonitor") || len(kept) != 1 {
		t.Errorf("notes %q, kept %q", notes, kept)
	}
}

func TestWhatMacOSIsAsked(t *testing.T) {
	const netstat = `Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.50000        127.0.0.1.5432         ESTABLISHED
tcp6       0      0  ::1.5432               *.*                    LISTEN
tcp46      0      0  *.22                   *.*                    LISTEN
`
	if got := fmt.Sprint(listeningPorts(netstat)); got != "[22 5432]" {
		t.Error(got)
	}
	if got := xcodeBundle("/Applications/Xcode_16.4.app/Contents/Developer"); got != "/Applications/Xcode_16.4.app" {
		t.Error(got)
	}
}
