package exec

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

const privatePrefix = "mcptool-sandbox-"

// private holds the sandboxes' home and temp folders, as ROOT/N/home and ROOT/N/tmp.
// They last as long as the server, so that caches and `git config --global` do.
var private struct {
	sync.Mutex
	root   string
	byName map[string]string
}

func privateFolders(name string) (home, temp string, err error) {
	private.Lock()
	defer private.Unlock()
	// A cleaner of temporary files may have removed the root of a long-running server.
	if private.root == "" || !exists(private.root) {
		root, err := os.MkdirTemp("", privatePrefix)
		if err != nil {
			return "", "", err
		}
		if root, err = filepath.Abs(root); err != nil {
			return "", "", err
		}
		private.root, private.byName = trace(root).real, map[string]string{}
		removeIfKilled(private.root)
	}
	if private.byName[name] == "" {
		private.byName[name] = filepath.Join(private.root, strconv.Itoa(len(private.byName)))
	}
	home, temp = filepath.Join(private.byName[name], "home"), filepath.Join(private.byName[name], "tmp")
	if err := os.MkdirAll(home, 0o700); err != nil {
		return "", "", err
	}
	return home, temp, os.MkdirAll(temp, 0o700)
}

func removePrivateFolders() {
	private.Lock()
	defer private.Unlock()
	if !strings.HasPrefix(filepath.Base(private.root), privatePrefix) || os.RemoveAll(private.root) == nil {
		return
	}
	// Go's module cache, for one, is made read-only.
	_ = filepath.WalkDir(private.root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(private.root)
}
