package exec

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
)

// CheckSpelling refuses a caller's path that is not safe even to look up. Windows signs in to
// the host of \\host\share with the user's credentials, so that must be the share of a known path.
func CheckSpelling(path string, known []string) error {
	volume := filepath.VolumeName(path)
	onVolume := func(other string) bool { return strings.EqualFold(filepath.VolumeName(other), volume) }
	if len(volume) > len("C:") && !slices.ContainsFunc(known, onVolume) {
		return errors.New("names a network share or a device")
	}
	if volume != "" && !filepath.IsAbs(path) {
		return errors.New("names a drive but no folder on it")
	}
	for _, name := range components(path) {
		// Windows drops a last dot or space, and reads NUL as a device and a:b as a stream of a.
		if name != "." && name != ".." && (strings.TrimRight(name, ". ") != name || !filepath.IsLocal(name)) {
			return errors.New("holds a name that Windows reserves or reads as another")
		}
	}
	return nil
}
