package exec

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// systemFolders hold the operating system's programs, libraries and settings.
func systemFolders() []string {
	switch runtime.GOOS {
	case "windows":
		return fromEnv("SYSTEMROOT", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMDATA")
	case "darwin":
		// Not all of /System: its Volumes/Data is a second way to every user's files.
		return []string{
			xcodeBundle(trace("/var/db/xcode_select_link").real),
			"/usr", "/bin", "/sbin", "/etc", "/opt", "/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot",
			"/Library/Apple", "/Library/Developer", "/Library/Frameworks", "/Library/Java", "/Library/Preferences",
			"/var/db/timezone", "/var/db/xcode_select_link", "/var/select", "/nix/store",
		}
	}
	return []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/snap", "/nix/store", "/gnu/store",
		"/sys/devices/system/cpu", "/sys/fs/cgroup", "/sys/kernel/mm",
	}
}

// xcodeBundle is the whole application that the selected developer folder lies in. Its tools load frameworks from beside that.
func xcodeBundle(developer string) string {
	if bundle, _, found := strings.Cut(developer, ".app/"); found {
		return bundle + ".app"
	}
	return "/Applications/Xcode.app"
}

// systemRoutes is what every sandbox may read. resolv.conf is often a link into /run.
func systemRoutes() []route { return traceAll(append(systemFolders(), "/etc/resolv.conf")) }

func fromEnv(names ...string) []string {
	var paths []string
	for _, name := range names {
		if path := os.Getenv(name); filepath.IsAbs(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// homeFolders are HOME and, since the two can differ, the account's home.
func homeFolders() []string {
	homes := fromEnv("HOME", "USERPROFILE")
	if account, err := user.Current(); err == nil && filepath.IsAbs(account.HomeDir) {
		homes = append(homes, account.HomeDir)
	}
	// Service accounts are given homes such as / and /usr/sbin.
	return slices.DeleteFunc(homes, func(home string) bool {
		return filepath.Dir(home) == home || slices.Contains([]string{"bin", "sbin"}, filepath.Base(home))
	})
}

// personalFolders are out of reach unless the policy names them.
func personalFolders() []string { return append(homeFolders(), fromEnv("XDG_RUNTIME_DIR")...) }

// secretPaths are out of reach whatever the policy names: the session bus, the
// keyring's files and sockets, and what only root may read.
func secretPaths() []string {
	paths := slices.Clone(rootOnlySettings())
	for _, home := range homeFolders() {
		paths = append(paths, filepath.Join(home, ".local/share/keyrings"), filepath.Join(home, "Library/Keychains"))
	}
	for _, dir := range fromEnv("XDG_DATA_HOME") {
		paths = append(paths, filepath.Join(dir, "keyrings"))
	}
	for _, dir := range append(fromEnv("XDG_RUNTIME_DIR"), fmt.Sprintf("/run/user/%d", os.Getuid())) {
		paths = append(paths, filepath.Join(dir, "bus"), filepath.Join(dir, "keyring"), filepath.Join(dir, "systemd"))
	}
	for _, field := range strings.FieldsFunc(os.Getenv("DBUS_SESSION_BUS_ADDRESS"), func(r rune) bool { return r == ';' || r == ',' }) {
		if escaped, ok := strings.CutPrefix(strings.TrimPrefix(field, "unix:"), "path="); ok {
			if path, err := url.PathUnescape(escaped); err == nil && filepath.IsAbs(path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// rootOnlySettings lists what others may not read in /etc, such as password hashes
// and private keys. A command run by root owns these even with no capabilities.
var rootOnlySettings = sync.OnceValue(func() (paths []string) {
	if os.Geteuid() != 0 {
		return nil
	}
	_ = filepath.WalkDir(trace("/etc").real, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&fs.ModeSymlink != 0 {
			return nil
		}
		if info, err := entry.Info(); err == nil && info.Mode()&0o004 == 0 && info.Size() > 0 {
			paths = append(paths, path)
			if entry.IsDir() {
				return fs.SkipDir
			}
		}
		return nil
	})
	return paths
})

// CheckRoot refuses a folder that is too wide to become a command's root unless
// the user names it: the top of a disk, a system folder, or the home folder.
func CheckRoot(dir string) error {
	real := trace(dir).real
	if filepath.Dir(real) == real {
		return fmt.Errorf("%s is the top of the file system", dir)
	}
	for _, home := range homeFolders() {
		if Inside(home, real) {
			return fmt.Errorf("%s is the home folder or holds it", dir)
		}
	}
	// Applications are installed below /opt, /usr/src and /var, so only their tops are refused.
	trees := []string{"/bin", "/sbin", "/lib", "/lib64", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/local/bin", "/etc", "/boot", "/dev", "/proc", "/sys", "/System/Library"}
	tops := append(systemFolders(), "/usr/local", "/usr/share", "/var", "/var/lib", "/var/tmp", "/tmp", "/run", "/home", "/Users", "/Library", "/System", "/Applications")
	if runtime.GOOS == "windows" {
		trees, tops = systemFolders(), nil
	}
	if insideAny(real, trees) || slices.ContainsFunc(traceAll(tops), func(top route) bool { return top.real == real }) {
		return fmt.Errorf("%s is a system folder", dir)
	}
	return nil
}
