//go:build unix

package exec

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestScopeChecksPrograms(t *testing.T) {
	dir := tempTree(t, map[string]string{
		"bin/git": "", "bin/xz": "", "bin/unxz": "-> xz", "bin/busybox": "", "bin/rm": "-> busybox", "bin/ls": "-> busybox",
		"app/git": "", "app/alias": "-> ../bin/git", "app/links/git": "-> ../../bin/git",
	})
	t.Setenv("PATH", filepath.Join(dir, "bin"))
	for _, test := range []struct {
		allow, disallow []string
		program, want   string
	}{
		{[]string{"git"}, nil, "git", "bin/git"},
		{[]string{"git"}, nil, dir + "/bin/git", "bin/git"},
		{[]string{"git"}, nil, "links/git", "bin/git"},
		{[]string{"git"}, nil, "./git", "not allowed"},
		{[]string{"git"}, nil, "git status", "each argument apart"},
		{[]string{"git"}, nil, "absent", "not allowed"},
		{[]string{"xz"}, nil, "unxz", "not allowed"},
		{[]string{}, nil, "git", "not allowed"},
		{[]string{"*"}, nil, "./git", "app/git"},
		{[]string{"git"}, []string{"git"}, "git", "disallowed"},
		{nil, []string{"git"}, "./alias", "disallowed"},
		{nil, []string{"rm"}, "ls", "bin/ls"},
		{nil, []string{"rm"}, "busybox", "disallowed"},
		{nil, []string{"busybox"}, "ls", "disallowed"},
	} {
		scope := Scope{Include: []string{dir + "/app"}, Allow: test.allow, Disallow: test.disallow}
		c, err := scope.Check(Command{Argv: []string{test.program}})
		got := c.Program
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestCeilingOnlyNarrows(t *testing.T) {
	dir := tempTree(t, map[string]string{"a/x/f": "", "b/y/f": "", "c/f": "", "a/out": "-> ../c"})
	file := Scope{Include: []string{dir + "/a/x", dir + "/b", dir + "/c", dir + "/a/out"}, Allow: []string{"*"}, Exclude: []string{"/e1"}, Disallow: []string{"d1"}}
	flags := Scope{Include: []string{dir + "/a", dir + "/b/y"}, Allow: []string{"sh"}, Exclude: []string{"/e2"}, Disallow: []string{"d2"}}
	want := Scope{Include: []string{dir + "/a/x", dir + "/b/y"}, Allow: []string{"sh"}, Exclude: []string{"/e1", "/e2"}, Disallow: []string{"d1", "d2"}}
	if diff := cmp.Diff(want, file.Within(flags)); diff != "" {
		t.Error(diff)
	}
	if got := (Scope{Allow: []string{"cat"}}).Within(flags).Allow; got == nil || len(got) > 0 {
		t.Errorf("lists with nothing in common allow %#v", got)
	}
}

func TestWideFoldersAreNoDefaultRoot(t *testing.T) {
	dir := tempTree(t, map[string]string{"home/project/f": ""})
	t.Setenv("HOME", dir+"/home")
	for _, wide := range []string{"/", "/usr", "/usr/bin", "/etc", "/tmp", dir, os.Getenv("HOME")} {
		if CheckRoot(wide) == nil {
			t.Errorf("%s is accepted", wide)
		}
	}
	for _, narrow := range []string{dir + "/home/project", "/usr/src/app"} {
		if err := CheckRoot(narrow); err != nil {
			t.Error(err)
		}
	}
}
