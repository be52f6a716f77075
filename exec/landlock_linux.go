package exec

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The Landlock versions that matter here.
const (
	abiTruncate    = 3 // Linux 6.2. Before it, any file could be emptied.
	abiDeviceIoctl = 5
	abiScopes      = 6 // Linux 6.12: signals and abstract sockets
	abiUnixPaths   = 9 // sockets that have a path
)

const (
	readRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE
	// fileRights are those that a rule on a file can hold.
	fileRights = readRights | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE |
		unix.LANDLOCK_ACCESS_FS_IOCTL_DEV | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	deviceRights = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK | unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
)

// landlock confines a command with a kernel ruleset, and needs nothing installed.
type landlock struct {
	abi int
	// passedOver says why bubblewrap is not used.
	passedOver error
}

func landlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

func (landlock) name() string { return "landlock" }

func (m landlock) caveats(l *layout) []string {
	caveats := []string{"Under Landlock, names and metadata (file modes, times, command lines) are not protected."}
	if folders := l.holders(); len(folders) > 0 {
		caveats = append(caveats, fmt.Sprintf("A folder that holds a protected path takes no new entries and loses none: %s.", strings.Join(folders, ", ")))
	}
	if m.abi < abiScopes {
		caveats = append(caveats, "On this kernel a command can signal the user's other processes.")
	}
	caveats = append(caveats, fmt.Sprintf("Using bubblewrap lifts this, but %v.", m.passedOver))
	if m.abi < abiUnixPaths {
		caveats = append(caveats, "Commands cannot open Unix sockets, because this kernel has no other way to keep them from the session bus.")
	}
	return caveats
}

func (m landlock) run(ctx context.Context, c Command, opts RunOptions, l *layout) (Result, error) {
	rules, err := m.ruleset(l)
	if err != nil {
		return Result{}, fmt.Errorf("landlock: %w", err)
	}
	defer rules.file.Close()
	sockets := socketRules{noUnix: m.abi < abiUnixPaths}
	if l.noNetwork {
		sockets.only = []uint32{unix.AF_UNIX}
	}
	files, err := memoryFiles(order{c.Program, c.Dir, c.Argv, c.environ()}.encode(), sockets.filter())
	if err != nil {
		return Result{}, err
	}
	defer closeAll(files)
	return collect(ctx, opts, func(stdio []*os.File) (started, error) {
		return startSupervised(slices.Concat(stdio, files, []*os.File{rules.file}))
	})
}

// A ruleset is built here, not with a library, because a rule must be added for
// the very entry that was listed: opening a path that is a link would grant its target.
type ruleset struct {
	file    *os.File
	handled uint64
}

func newRuleset(attr unix.LandlockRulesetAttr) (*ruleset, error) {
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return nil, errno
	}
	return &ruleset{os.NewFile(fd, "ruleset"), attr.Handled_access_fs}, nil
}

func (m landlock) ruleset(l *layout) (*ruleset, error) {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1}
	if m.abi >= abiDeviceIoctl {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	}
	if m.abi >= abiScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	if m.abi >= abiUnixPaths {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	set, err := newRuleset(attr)
	if err != nil {
		return nil, err
	}
	// Landlock itself keeps a command from the memory, environment and files of processes outside it.
	errs := []error{set.allow("/proc", unix.LANDLOCK_ACCESS_FS_READ_FILE|unix.LANDLOCK_ACCESS_FS_READ_DIR, nil)}
	for _, device := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		errs = append(errs, set.allow("/dev/"+device, fileRights, nil))
	}
	// Git sees the names in a data folder, and without this would try to add them.
	for _, store := range l.stores {
		entries, _ := os.ReadDir(store)
		for _, entry := range entries {
			path := filepath.Join(store, entry.Name())
			if entry.IsDir() {
				errs = append(errs, set.allowIgnoreFile(path))
			}
		}
		errs = append(errs, set.allowIgnoreFile(store))
	}
	unreadable, unwritable := holesOf(l, readAccess), holesOf(l, writeAccess)
	for path, r := range l.rules {
		if r.access >= readAccess {
			errs = append(errs, set.allow(path, unix.LANDLOCK_ACCESS_FS_READ_DIR, nil), set.allowAround(path, readRights, unreadable))
		}
		if r.access == writeAccess {
			errs = append(errs, set.allowAround(path, set.handled&^(readRights|deviceRights), unwritable))
		}
	}
	if err := errors.Join(errs...); err != nil {
		set.file.Close()
		return nil, err
	}
	return set, nil
}

// holes are the paths that must not get some access.
type holes struct {
	paths []string
	// files identifies them, since a rule on another name of a file would apply to it too.
	files []fileID
}

type fileID struct{ device, inode uint64 }

func idOf(stat *unix.Stat_t) fileID { return fileID{stat.Dev, stat.Ino} }

func holesOf(l *layout, wanted access) (h holes) {
	for path, r := range l.rules {
		var stat unix.Stat_t
		if r.access < wanted && l.accessAbove(path) >= wanted {
			h.paths = append(h.paths, path)
			if unix.Lstat(path, &stat) == nil {
				h.files = append(h.files, idOf(&stat))
			}
		}
	}
	if wanted == writeAccess {
		h.paths = append(h.paths, l.pinnedLinks...)
	}
	return h
}

// allowAround grants rights on path but not on the holes below it. Landlock only
// adds rights, so a folder with a hole gets none and each of its other entries does.
func (s *ruleset) allowAround(path string, rights uint64, h holes) error {
	if slices.Contains(h.paths, path) {
		return nil
	}
	if !slices.ContainsFunc(h.paths, func(hole string) bool { return under(hole, path) }) {
		return s.allow(path, rights, h.files)
	}
	// A folder that cannot be listed grants nothing.
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			if err := s.allowAround(filepath.Join(path, entry.Name()), rights, h); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *ruleset) allowIgnoreFile(folder string) error {
	path := filepath.Join(folder, ".gitignore")
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	return s.allow(path, unix.LANDLOCK_ACCESS_FS_READ_FILE, nil)
}

// allow grants rights on path, unless it has gone, has become a link, or is one of except.
func (s *ruleset) allow(path string, rights uint64, except []fileID) error {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ELOOP) || errors.Is(err, unix.EACCES) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	defer func() { _ = unix.Close(fd) }()
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	rights &= s.handled
	if rights == 0 || slices.Contains(except, idOf(&stat)) {
		return nil
	}
	attr := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, s.file.Fd(), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&attr)), 0, 0, 0)
	if errno != 0 {
		return fmt.Errorf("%s: %w", path, errno)
	}
	return nil
}

// closeAbstractSockets keeps this thread, and what it starts, from the abstract
// Unix sockets of other processes. It cannot be undone.
func closeAbstractSockets() error {
	set, err := newRuleset(unix.LandlockRulesetAttr{Scoped: unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET})
	if err != nil {
		return err
	}
	defer set.file.Close()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, set.file.Fd(), 0, 0); errno != 0 {
		return errno
	}
	return nil
}
