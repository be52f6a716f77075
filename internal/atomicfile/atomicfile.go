// Package atomicfile replaces files in one step, so that neither a reader nor a crash finds one half written.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"
)

// Write replaces path with a file that holds data. If path is a link, the link itself is replaced.
func Write(path string, data []byte, mode fs.FileMode) error {
	draft, err := Draft(path, data, mode)
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	return Replace(draft, path)
}

// Replace renames a draft to path. It retries on Windows, which refuses while anything has either file open.
func Replace(draft, path string) error { return robustio.Rename(draft, path) }

const draftSuffix = ".mcptool.tmp"

// IsDraft reports whether path is named as a draft is.
func IsDraft(path string) bool { return strings.HasSuffix(path, draftSuffix) }

// Draft writes data to a hidden file beside path. The caller must rename that file to path, or remove it.
func Draft(path string, data []byte, mode fs.FileMode) (string, error) {
	return Create(filepath.Dir(path), "."+filepath.Base(path)+".*"+draftSuffix, data, mode)
}

// Create writes a new file, named as os.CreateTemp names it, and syncs it to disk. It leaves no file if it fails.
func Create(folder, pattern string, data []byte, mode fs.FileMode) (string, error) {
	file, err := os.CreateTemp(folder, pattern)
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	// The file starts as 0600, and some file systems refuse every chmod.
	if err == nil && mode != 0o600 {
		err = file.Chmod(mode)
	}
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}
