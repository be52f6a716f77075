package pattern

import "testing"

func TestEachGlobKeepsItsMeaning(t *testing.T) {
	for _, c := range []struct {
		glob, text          string
		path, name, loosely bool
	}{
		{"read_*", "read_file", true, true, true},
		{"read", "read_file", false, false, false},
		{"docs*", "docs/guide", false, true, true},
		{"a?b", "a/b", false, true, true},
		{"READ_*", "read_file", false, false, true},
		{"v[0-9]", "v1", true, true, false},
		{"GET /a[0]", "get /a[0]", false, false, true},
		{`a\*`, "a*", true, true, false},
		{"[", "[", false, false, true},
	} {
		got := [3]bool{MatchPath(c.glob, c.text), MatchName(c.glob, c.text), MatchLoosely(c.glob, c.text)}
		if want := [3]bool{c.path, c.name, c.loosely}; got != want {
			t.Errorf("%q on %q as a path, as a name and loosely: %v, want %v", c.glob, c.text, got, want)
		}
	}
}
