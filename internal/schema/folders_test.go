package schema

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPathsStayInsideTheirFolders(t *testing.T) {
	base, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	docs := filepath.Join(base, "docs")
	if err := os.Mkdir(docs, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(base, filepath.Join(docs, "up")); err != nil {
		t.Skip("links cannot be made here:", err)
	}
	folders := &Folders{Base: base, Within: []string{docs}, Hidden: func() []string { return []string{filepath.Join(docs, "keys")} }}
	file := filepath.Join(docs, "a.md")
	for path, want := range map[string]string{
		"a.md":         file,
		"docs/a.md":    file,
		file:           file,
		"../a.md":      "must be a path inside",
		"up/a.md":      "must be a path inside",
		docs + "-more": "must be a path inside",
		"keys/a":       "is a path that the server keeps to itself",
		"":             "is not a path",
		"a\x00":        "is not a path",
	} {
		got, err := folders.Resolve(path)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s, want %s", path, got, want)
		}
	}
}
