package exec

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// bubblewrap runs a command in namespaces that hold only what the layout grants.
type bubblewrap struct {
	program string
	// landlockABI decides how abstract sockets are closed, which no mount can hide.
	landlockABI int
}

func (bubblewrap) name() string { return "bubblewrap" }

// sharesAbstractSockets reports whether only a ban on Unix sockets keeps a command
// from those of the host. They belong to the network namespace, and a session bus may be one.
func (b bubblewrap) sharesAbstractSockets(l *layout) bool {
	return !l.noNetwork && b.landlockABI < abiScopes
}

func (b bubblewrap) caveats(l *layout) (caveats []string) {
	if folders := linkHolders(l); len(folders) > 0 {
		caveats = append(caveats, fmt.Sprintf("A folder that holds a link to a protected path takes no new entries: %s.", strings.Join(folders, ", ")))
	}
	if b.sharesAbstractSockets(l) {
		caveats = append(caveats, "Commands cannot open Unix sockets, because this kernel has no other way to keep them from the session bus; network: false or Linux 6.12 lifts this.")
	}
	return caveats
}

func (b bubblewrap) run(ctx context.Context, c Command, opts RunOptions, l *layout) (Result, error) {
	sockets := socketRules{noUnix: b.sharesAbstractSockets(l)}
	// The descriptors are those of files, below.
	args := []string{
		"--seccomp", "4", "--json-status-fd", "5", "--chdir", c.Dir, "--die-with-parent",
		"--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL",
	}
	if l.noNetwork {
		args = append(args, "--unshare-net")
		// These stay inside the namespace, which has a loopback of its own.
		sockets.only = []uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK}
	}
	// Given to bwrap itself, a variable such as LD_PRELOAD would act outside the sandbox.
	for _, pair := range c.environ() {
		name, value, _ := strings.Cut(pair, "=")
		args = append(args, "--setenv", name, value)
	}
	defer holdMounts(l)()
	args = append(args, mounts(l)...)
	files, err := memoryFiles([]byte(strings.Join(args, "\x00")+"\x00"), sockets.filter(), nil)
	if err != nil {
		return Result{}, err
	}
	defer closeAll(files)
	launcher := Command{Program: b.program, Argv: slices.Concat([]string{"bwrap", "--args", "3", "--", c.Program}, c.Argv[1:]), Dir: "/", EmptyEnv: true}

	var result Result
	onDisposableThread(func() {
		if !l.noNetwork && b.landlockABI >= abiScopes {
			if err = closeAbstractSockets(); err != nil {
				return
			}
		}
		result, err = collect(ctx, opts, func(stdio []*os.File) (started, error) {
			return spawn(launcher, slices.Concat(stdio, files))
		})
	})
	// bwrap reports an exit code only for a command that it got as far as running.
	if err == nil && result.Code > 0 && !bytes.Contains(readBack(files[2]), []byte(`"exit-code"`)) {
		return Result{}, bubblewrapError(c, strings.TrimSpace(string(result.Stderr.Bytes)))
	}
	return result, err
}

func bubblewrapError(c Command, message string) error {
	if strings.HasPrefix(message, "bwrap: execvp") && strings.HasSuffix(message, "No such file or directory") {
		return startError(c.Argv[0], syscall.ENOENT)
	}
	return errors.New(message)
}

// mounts builds the file system. Nothing is writable but what the layout says, so a
// write elsewhere fails instead of vanishing. The exception is a throw-away /tmp,
// for the programs that ignore TMPDIR.
func mounts(l *layout) []string {
	steps := map[string][]string{"/tmp": {"--tmpfs", "/tmp"}}
	sealed := []string{"/"}
	if l.accessAt("/") != noAccess {
		steps, sealed = map[string][]string{}, nil
	}
	bind := func(how, path string) { steps[path] = []string{how, path, path} }
	cover := func(path, mode string) {
		steps[path] = []string{"--perms", mode, "--tmpfs", path}
		sealed = append(sealed, path)
	}
	// A mount point cannot be renamed.
	for _, folder := range l.holders() {
		bind("--bind", folder)
	}
	// bwrap follows links, so nor may a path be swapped for one while another sandbox is being set up.
	for _, path := range l.anchors {
		for ; l.accessAt(path) == writeAccess && l.accessAbove(path) == writeAccess; path = filepath.Dir(path) {
			bind("--bind", path)
		}
	}
	for _, path := range l.paths() {
		switch r := l.rules[path]; {
		case r.access == writeAccess:
			bind("--bind", path)
		case r.access == readAccess:
			bind("--ro-bind", path)
		case r.isDir && slices.ContainsFunc(l.paths(), func(other string) bool { return other != path && under(other, path) }):
			cover(path, "0111")
		case slices.Contains(l.stores, path):
			// Empty, so that git, grep and find pass over it without complaint.
			cover(path, "0555")
		case r.isDir:
			// It lists as empty, or go test ./... would stop at it. A name in it
			// is refused, not missing, or git would take its files for deleted.
			cover(path, "0444")
		default:
			// Bound without device rights, this cannot be opened.
			steps[path] = []string{"--ro-bind", os.DevNull, path}
		}
		if parts := components(path); len(parts) > 1 && parts[0] == "tmp" && l.accessAt("/tmp") == noAccess && steps["/tmp/"+parts[1]] == nil {
			cover("/tmp/"+parts[1], "0755")
		}
	}
	// Nothing can be mounted on a link, so its folder is read-only and each other entry is not.
	for _, folder := range linkHolders(l) {
		bind("--ro-bind", folder)
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if path := filepath.Join(folder, entry.Name()); entry.Type()&fs.ModeSymlink == 0 && steps[path] == nil {
				bind("--bind", path)
			}
		}
	}
	for _, k := range l.links {
		if l.accessAt(k.path) == noAccess && !underAny(k.path, []string{"/proc", "/dev"}) {
			steps[k.path] = []string{"--symlink", k.target, k.path}
		}
	}
	steps["/proc"], steps["/dev"] = []string{"--proc", "/proc"}, []string{"--dev", "/dev"}

	var args []string
	for _, path := range slices.Sorted(maps.Keys(steps)) {
		args = append(args, steps[path]...)
	}
	for _, path := range sealed {
		args = append(args, "--remount-ro", path)
	}
	return args
}

func linkHolders(l *layout) []string {
	folders := map[string]bool{}
	for _, path := range l.pinnedLinks {
		folders[filepath.Dir(path)] = true
	}
	return slices.Sorted(maps.Keys(folders))
}

// holdMounts tells ReplaceFile which files only a mount protects, until release is called.
func holdMounts(l *layout) (release func()) {
	add := func(n int) {
		mounted.Lock()
		defer mounted.Unlock()
		if mounted.count == nil {
			mounted.count = map[string]int{}
		}
		for path, r := range l.rules {
			if !r.isDir && l.accessAbove(path) == writeAccess {
				mounted.count[path] += n
			}
		}
	}
	add(1)
	return func() { add(-1) }
}
