package exec

import (
	"cmp"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// A profile for macOS can allow or deny a write, but cannot look at what is written. So git's config is closed,
// except in the repositories that the command is likely to work in, where a change is checked and undone.

const auditInterval = 100 * time.Millisecond

// An audit watches the repository that a command starts in, and those directly in its folder.
type audit struct {
	layout *layout
	dir    string
	// own is the config of the repository that dir lies in, if any.
	own string
	// passed holds each config as it was last found harmless.
	passed map[string][]byte
}

func newAudit(l *layout, dir string) *audit {
	a := &audit{layout: l, dir: dir, passed: map[string][]byte{}}
	if top, found := repositoryOf(dir); found {
		a.own = filepath.Join(commonDir(top), "config")
	}
	for _, path := range a.configs() {
		a.passed[path], _ = readGitFile(path)
	}
	return a
}

// patterns match all that configs can list, for the profile.
func (a *audit) patterns() []string {
	patterns := []string{"^" + regexp.QuoteMeta(a.dir) + `/([^/]+/)?\.git/config$`}
	if a.own != "" {
		patterns = append(patterns, "^"+regexp.QuoteMeta(a.own)+"$")
	}
	return patterns
}

func (a *audit) configs() (paths []string) {
	paths = []string{a.own, filepath.Join(a.dir, ".git/config")}
	entries, _ := os.ReadDir(a.dir)
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, filepath.Join(a.dir, entry.Name(), ".git/config"))
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return a.layout.accessAt(path) != writeAccess || !a.layout.isShared(path) })
}

// watch checks until stop is called, and once more then.
func (a *audit) watch(record *Record) (stop func()) {
	ending, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		for !closedWithin(ending, auditInterval) {
			a.check(record)
		}
		a.check(record)
	}()
	return func() {
		close(ending)
		<-ended
	}
}

func (a *audit) check(record *Record) {
	for _, path := range a.configs() {
		info, err := os.Lstat(path)
		if errors.Is(err, os.ErrNotExist) {
			continue
		}
		now, err := readGitFile(path)
		if info == nil || !info.Mode().IsRegular() {
			err = errGitSyntax
		}
		if err = cmp.Or(err, a.layout.checkGitFile(path, a.passed[path], now)); err == nil || a.wasMoved(now) {
			a.passed[path] = now
			continue
		}
		aside := "config.refused-" + rand.Text()[:6]
		if failed := a.restore(path, aside); failed != nil {
			record.note("Commands may not change %q: %v. The change could not be undone: %v.", path, err, failed)
		} else {
			record.note("Commands may not change %q: %v. The change was undone, and is kept beside it as %s.", path, err, aside)
		}
	}
}

// wasMoved reports whether a config is one that had passed, in a repository that has been renamed.
func (a *audit) wasMoved(content []byte) bool {
	for _, passed := range a.passed {
		if len(content) > 0 && string(passed) == string(content) {
			return true
		}
	}
	return false
}

// restore deletes nothing, since the user may have made the change meanwhile. It follows no link out of the shared folder.
func (a *audit) restore(path, aside string) error {
	folder := a.layout.writable[slices.IndexFunc(a.layout.writable, func(folder string) bool { return under(path, folder) })]
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	name := filepath.Join(".", path[len(folder):])
	// The command may have taken away the right to rename.
	_ = root.Chmod(filepath.Dir(name), 0o700)
	if err := root.Rename(name, filepath.Join(filepath.Dir(name), aside)); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(a.passed[path])
	return errors.Join(err, file.Close())
}
