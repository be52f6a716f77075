package watch

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// maxLinks ends a loop of symbolic links.
const maxLinks = 40

// watchPoints returns the places where a change can alter what path holds: each link on the way,
// and last the file itself or the first part of it that is missing. None lies behind a link.
func watchPoints(path string) []string {
	var places []string
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	here, rest := split(path)
	for len(rest) > 0 {
		here, rest = filepath.Join(here, rest[0]), rest[1:]
		info, err := os.Lstat(here)
		if err != nil {
			break
		}
		if info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0 { // a Windows junction is irregular
			continue
		}
		target, err := os.Readlink(here)
		if err != nil || len(places) == maxLinks {
			continue
		}
		places = append(places, here)
		root, parts := split(target)
		here = filepath.Dir(here)
		if filepath.IsAbs(target) {
			here = root
		}
		rest = append(parts, rest...)
	}
	return append(places, here)
}

func split(path string) (root string, parts []string) {
	volume := filepath.VolumeName(path)
	return volume + string(filepath.Separator), strings.Split(filepath.ToSlash(path[len(volume):]), "/")
}

// key makes the names of one file equal where the file system ignores case.
func key(path string) string { return strings.ToLower(filepath.Clean(path)) }

// stat returns nil for a path that cannot be read.
func stat(path string) fs.FileInfo {
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	os.SameFile(info, info) // Windows looks up a file's identity at first use, which must be now
	return info
}

func same(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
}

// unfinished reports whether a file looks caught in the middle of a save:
// gone, empty, or ending exactly where a writer's buffer would.
func unfinished(info fs.FileInfo) bool {
	return info == nil || info.Mode().IsRegular() && info.Size()%4096 == 0
}
