package exec

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/rogpeppe/go-internal/robustio"
)

// setAside renames the locked files that appeared while a command ran. Neither
// Linux mechanism can reserve a name without taking more than that name away.
// Nothing is deleted, since the user may have made the file meanwhile.
func setAside(l *layout) (notes []string) {
	for _, path := range l.absent {
		r := trace(path)
		if len(r.links) == 0 && !r.exists {
			continue
		}
		i := slices.IndexFunc(l.writable, func(folder string) bool { return under(path, folder) })
		if i < 0 {
			continue
		}
		switch renamed, err := renameFirst(l.writable[i], path); {
		case err != nil:
			notes = append(notes, fmt.Sprintf("Commands may not create %s, and it could not be set aside: %v.", path, err))
		case renamed != "":
			notes = append(notes, fmt.Sprintf("Commands may not create %s; it was set aside as %s.", path, renamed))
		}
	}
	return notes
}

// renameFirst renames path, or the first link on the way to it from folder.
// It returns the new name, or none when there is no such path.
func renameFirst(folder, path string) (string, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return "", err
	}
	defer root.Close()
	at := "."
	for _, name := range components(path[len(folder):]) {
		// The command may have taken away the rights that the rename needs.
		if info, err := root.Lstat(at); err == nil && info.IsDir() && info.Mode()&0o700 != 0o700 {
			_ = root.Chmod(at, info.Mode()|0o700)
		}
		at = filepath.Join(at, name)
		info, err := root.Lstat(at)
		if errors.Is(err, fs.ErrNotExist) {
			return "", nil
		}
		if err != nil {
			return "", err
		}
		if info.Mode()&fs.ModeSymlink != 0 {
			break
		}
	}
	renamed := at + ".refused-" + rand.Text()[:6]
	return filepath.Join(folder, renamed), root.Rename(at, renamed)
}

// mounted counts the running commands that each file is protected from by a mount.
var mounted struct {
	sync.Mutex
	count map[string]int
}

// ReplaceFile is os.Rename for a file that a Policy may protect. Bubblewrap protects
// a file inside a writable folder by mounting over it, and a rename from outside
// takes that mount away. So this refuses while such a command is running.
func ReplaceFile(from, to string) error {
	mounted.Lock()
	defer mounted.Unlock()
	if path, err := filepath.Abs(to); err == nil && mounted.count[trace(path).real] > 0 {
		return fmt.Errorf("%s lies in the folder of a running command, which could change it once it is replaced; try again when the command ends", to)
	}
	// Windows refuses while anything has either file open, as a watcher or a virus scanner does for a moment.
	return robustio.Rename(from, to)
}
