package clients

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/mcptool/mcptool/exec"
	"github.com/mcptool/mcptool/internal/config"
)

// A file is a client's configuration, held against other runs of this program until it is closed.
type file struct {
	path    string // links resolved, so that a link into a folder of dotfiles stays a link
	text    string
	saved   []byte // as on disk; nil when there is no file yet
	mode    fs.FileMode
	backups string // the folder for its backup
	lock    *flock.Flock
}

func open(path string, project bool) (*file, error) {
	own, err := config.UserDir()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(own, 0o700); err != nil {
		return nil, err
	}
	f := &file{path: path, mode: 0o600, backups: filepath.Dir(path), lock: flock.New(filepath.Join(own, "install.lock"))}
	if project {
		// A backup beside the file would not be ignored by git as the file may be, and can hold other servers' keys.
		f.mode, f.backups = 0o644, filepath.Join(own, "backups")
	}
	if err := f.lock.Lock(); err != nil {
		return nil, err
	}
	if err := f.read(); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *file) close() { _ = f.lock.Close() }

func (f *file) read() error {
	if _, err := os.Lstat(f.path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	resolved, err := filepath.EvalSymlinks(f.path)
	if err != nil {
		return fmt.Errorf("cannot follow %s: %w", f.path, err)
	}
	info, err := os.Stat(resolved)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file", f.path)
	}
	f.path, f.mode = resolved, info.Mode().Perm()
	if f.saved, err = os.ReadFile(resolved); err != nil {
		return err
	}
	if f.text, err = config.DecodeText(f.saved); err != nil {
		return fmt.Errorf("%s is not text: %w", f.path, err)
	}
	return nil
}

// save backs the file up and replaces it in one step. A private file can be read by its owner alone.
func (f *file) save(text string, private bool) (backup string, err error) {
	if f.mode&0o200 == 0 {
		return "", fmt.Errorf("%s is read-only\nmake it writable, or use --print and add the entry where the file comes from", f.path)
	}
	if private {
		f.mode = 0o600
	}
	name := filepath.Base(f.path)
	if f.saved != nil {
		backup, err = writeNew(f.backups, name+time.Now().Format(".20060102-150405")+"-*.bak", f.saved, 0o600)
		if err != nil {
			return "", fmt.Errorf("cannot back up %s, so it was left as it is: %w", f.path, err)
		}
	}
	draft, err := writeNew(filepath.Dir(f.path), name+".*.tmp", []byte(text), f.mode)
	if err != nil {
		return backup, fmt.Errorf("cannot write %s: %w", f.path, err)
	}
	if err = exec.ReplaceFile(draft, f.path); err != nil {
		_ = os.Remove(draft)
	}
	return backup, err
}

// writeNew writes data to a file that did not exist, named after pattern.
func writeNew(folder, pattern string, data []byte, mode fs.FileMode) (string, error) {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	out, err := os.CreateTemp(folder, pattern)
	if err != nil {
		return "", err
	}
	_, err = out.Write(data)
	if err = errors.Join(err, out.Chmod(mode), out.Sync(), out.Close()); err != nil {
		_ = os.Remove(out.Name())
		return "", err
	}
	return out.Name(), nil
}
