package exec

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Under Landlock there is no namespace whose end takes every process with it.
// So this binary is started again as a supervisor. It stays outside the ruleset,
// adopts the command's orphans, and exits only when none is left.

const superviseFlag = "--supervise-sandbox"

// The supervisor's descriptors.
const (
	orderFD = 3 + iota
	filterFD
	outcomeFD
	rulesetFD
)

// An order is what the supervisor is to run.
type order struct {
	program   string
	argv, env []string
}

// encode separates the strings by NUL, which none holds. JSON would alter those that are not UTF-8.
func (o order) encode() []byte {
	return []byte(strings.Join(slices.Concat([]string{o.program, strconv.Itoa(len(o.argv))}, o.argv, o.env), "\x00"))
}

func decodeOrder(data []byte) (order, error) {
	if fields := strings.Split(string(data), "\x00"); len(fields) > 2 {
		if n, err := strconv.Atoi(fields[1]); err == nil && 0 < n && n <= len(fields)-2 {
			return order{fields[0], fields[2 : 2+n], fields[2+n:]}, nil
		}
	}
	return order{}, errors.New(superviseFlag + " is for the server's own use")
}

// An outcome is the supervisor's answer.
type outcome struct {
	Exit Exit
	// Failure says why the command did not start.
	Failure string
}

func runSupervisor(flag string) (code int, handled bool) {
	if flag != superviseFlag {
		return 0, false
	}
	var end outcome
	var err error
	if end.Exit, err = supervise(); err != nil {
		end.Failure = err.Error()
	}
	if json.NewEncoder(os.NewFile(outcomeFD, "outcome")).Encode(end) != nil {
		return 2, true
	}
	return 0, true
}

func supervise() (Exit, error) {
	// Capabilities and the filter belong to a thread, and the command inherits this one's.
	runtime.LockOSThread()
	o, err := decodeOrder(readBack(os.NewFile(orderFD, "order")))
	if err != nil {
		return Exit{}, err
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	if err := dropPrivileges(readBack(os.NewFile(filterFD, "filter"))); err != nil {
		return Exit{}, fmt.Errorf("cannot confine %s: %w", o.argv[0], err)
	}
	pid, err := forkConfined(o)
	if err != nil {
		return Exit{}, startError(o.argv[0], err)
	}
	go func() {
		<-stop
		_ = unix.Kill(pid, unix.SIGKILL)
	}()
	var status syscall.WaitStatus
	for {
		ended, err := syscall.Wait4(-1, &status, unix.WALL, nil)
		if ended == pid || errors.Is(err, unix.ECHILD) {
			break
		}
	}
	_ = unix.Kill(-pid, unix.SIGKILL)
	killOrphans()
	return exitOf(status), nil
}

// dropPrivileges leaves even root with no capability, and with no way to regain one.
func dropPrivileges(filter []byte) error {
	var none [2]unix.CapUserData
	return errors.Join(
		unix.CloseRange(orderFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC),
		unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0),
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
		installFilter(filter),
	)
}

// killOrphans returns when the kernel says that no descendant is left.
func killOrphans() {
	self := os.Getpid()
	for {
		ended, err := syscall.Wait4(-1, nil, unix.WALL|unix.WNOHANG, nil)
		if errors.Is(err, unix.ECHILD) {
			return
		}
		if ended > 0 {
			continue
		}
		all := listProcesses()
		for _, p := range all {
			// A group dies at once, however fast its members fork. It is the command's own,
			// because a process cannot join a group outside its session.
			if p.parent == self && p.group != self && p.group > 1 {
				_ = unix.Kill(-p.group, unix.SIGKILL)
			}
		}
		for _, pid := range family(all, func(p processEntry) bool { return p.parent == self }) {
			_ = unix.Kill(pid, unix.SIGKILL)
		}
	}
}

// forkConfined starts the command inside the ruleset. The os package cannot: it runs
// nothing between fork and exec, and a thread restricted before the fork would be
// inside the sandbox, where the command could kill it and so its supervisor.
func forkConfined(o order) (int, error) {
	// The runtime raises the limit on open files; Exec restores it even when it fails.
	_ = syscall.Exec("", nil, nil)
	program, err1 := syscall.BytePtrFromString(o.program)
	argv, err2 := syscall.SlicePtrFromStrings(o.argv)
	env, err3 := syscall.SlicePtrFromStrings(o.env)
	var report [2]int
	if err := errors.Join(err1, err2, err3, unix.Pipe2(report[:], unix.O_CLOEXEC)); err != nil {
		return 0, err
	}
	pid, errno := forkExec(program, &argv[0], &env[0], uintptr(report[1]))
	_ = unix.Close(report[1])
	if errno != 0 {
		return 0, errno
	}
	if failure, _ := io.ReadAll(os.NewFile(uintptr(report[0]), "report")); len(failure) > 0 {
		return 0, syscall.Errno(failure[0])
	}
	return int(pid), nil
}

// forkExec is all that runs in the forked child, which has no Go runtime behind it:
// it must not allocate, grow its stack or take a signal.
//
//go:nosplit
//go:norace
//go:nocheckptr
func forkExec(program *byte, argv, env **byte, report uintptr) (pid uintptr, errno syscall.Errno) {
	all, before := ^uint64(0), uint64(0)
	_, _, _ = syscall.RawSyscall6(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, uintptr(unsafe.Pointer(&all)), uintptr(unsafe.Pointer(&before)), 8, 0, 0)
	pid, _, errno = syscall.RawSyscall6(unix.SYS_CLONE, uintptr(unix.SIGCHLD), 0, 0, 0, 0, 0)
	if errno != 0 || pid != 0 {
		_, _, _ = syscall.RawSyscall6(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, uintptr(unsafe.Pointer(&before)), 0, 8, 0, 0)
		return pid, errno
	}
	_, _, _ = syscall.RawSyscall6(unix.SYS_SETSID, 0, 0, 0, 0, 0, 0)
	_, _, _ = syscall.RawSyscall6(unix.SYS_PRCTL, unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0, 0)
	if _, _, errno = syscall.RawSyscall6(unix.SYS_LANDLOCK_RESTRICT_SELF, rulesetFD, 0, 0, 0, 0, 0); errno == 0 {
		_, _, _ = syscall.RawSyscall6(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, uintptr(unsafe.Pointer(&before)), 0, 8, 0, 0)
		_, _, errno = syscall.RawSyscall6(unix.SYS_EXECVE, uintptr(unsafe.Pointer(program)), uintptr(unsafe.Pointer(argv)), uintptr(unsafe.Pointer(env)), 0, 0, 0)
	}
	failure := byte(errno)
	_, _, _ = syscall.RawSyscall6(unix.SYS_WRITE, report, uintptr(unsafe.Pointer(&failure)), 1, 0, 0, 0)
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, 127, 0, 0, 0, 0, 0)
	}
}
