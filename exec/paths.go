package exec

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	separator = string(filepath.Separator)
	maxLinks  = 40
)

// A route is where a path leads and the links that it takes to get there.
// The links matter because whoever can replace one decides where the path leads.
type route struct {
	// real holds no link. It stops at a folder that cannot be entered.
	real   string
	links  []link
	exists bool
	isDir  bool
}

type link struct{ path, target string }

// trace follows an absolute path, whose end need not exist.
func trace(path string) route {
	volume := filepath.VolumeName(path)
	r := route{real: volume + separator, exists: true, isDir: true}
	for rest := components(path); len(rest) > 0; {
		next := filepath.Join(r.real, rest[0])
		rest = rest[1:]
		info, err := os.Lstat(next)
		if errors.Is(err, fs.ErrPermission) {
			// Not "absent": a command could lock a folder in one call and unlock it in the next.
			return r
		}
		if err != nil || len(r.links) > maxLinks {
			return route{real: filepath.Join(next, filepath.Join(rest...)), links: r.links}
		}
		// A junction on Windows is irregular.
		if info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
			if target, err := os.Readlink(next); err == nil {
				r.links = append(r.links, link{next, target})
				if filepath.IsAbs(target) {
					r.real = filepath.VolumeName(target) + separator
				}
				rest = append(components(target), rest...)
				continue
			}
		}
		r.real, r.isDir = next, info.IsDir()
	}
	return r
}

func components(path string) []string {
	return strings.FieldsFunc(path[len(filepath.VolumeName(path)):], func(r rune) bool {
		return r == '/' || r == filepath.Separator
	})
}

// linkInside returns the first link of the route that lies in one of the folders.
func (r route) linkInside(folders []string) (link, bool) {
	for _, l := range r.links {
		if underAny(l.path, folders) {
			return l, true
		}
	}
	return link{}, false
}

// under reports whether path is folder or lies in it. Both are real and clean.
func under(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(folder, separator))
	return ok && (rest == "" || rest[0] == filepath.Separator)
}

func underAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return under(path, folder) })
}

// Inside reports whether path is folder or lies in it, with links resolved.
// It also sees through other spellings of a name, such as its case on macOS.
func Inside(path, folder string) bool {
	path = trace(path).real
	want, err := os.Stat(folder)
	if err != nil {
		return under(path, trace(folder).real)
	}
	for {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, want) {
			return true
		}
		if path == filepath.Dir(path) {
			return false
		}
		path = filepath.Dir(path)
	}
}

func insideAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return Inside(path, folder) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
