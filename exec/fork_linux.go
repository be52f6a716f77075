package exec

import (
	"errors"
	"io"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A forkPlan is everything that the forked child needs, in the form that the kernel takes.
type forkPlan struct {
	program, dir    *byte
	argv, env       []*byte
	filter          unix.SockFprog
	stdio           [3]uintptr
	ruleset, report uintptr
	blocked, before uint64
}

// forkConfined starts the command inside the ruleset. The os package cannot: it runs
// nothing between fork and exec, and a thread restricted before the fork would be
// inside the sandbox, where the command could kill it and so its supervisor.
func forkConfined(o order, files []*os.File) (int, error) {
	filter := readBack(files[filterFile])
	plan := &forkPlan{
		// The kernel refuses an empty filter.
		filter:  unix.SockFprog{Len: uint16(len(filter) / unix.SizeofSockFilter), Filter: (*unix.SockFilter)(unsafe.Pointer(unsafe.SliceData(filter)))},
		stdio:   [3]uintptr{files[0].Fd(), files[1].Fd(), files[2].Fd()},
		ruleset: files[rulesetFile].Fd(),
		blocked: ^uint64(0),
	}
	var errs [4]error
	plan.program, errs[0] = syscall.BytePtrFromString(o.program)
	plan.dir, errs[1] = syscall.BytePtrFromString(o.dir)
	plan.argv, errs[2] = syscall.SlicePtrFromStrings(o.argv)
	plan.env, errs[3] = syscall.SlicePtrFromStrings(o.env)
	if err := errors.Join(errs[:]...); err != nil {
		return 0, err
	}
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC); err != nil {
		return 0, err
	}
	report := os.NewFile(uintptr(pipe[0]), "report")
	defer report.Close()
	plan.report = uintptr(pipe[1])
	pid, errno := plan.forkExec()
	_ = unix.Close(pipe[1])
	if errno != 0 {
		return 0, errno
	}
	if failure, _ := io.ReadAll(report); len(failure) > 0 {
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
func (p *forkPlan) forkExec() (pid uintptr, errno syscall.Errno) {
	_, _, _ = syscall.RawSyscall6(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, uintptr(unsafe.Pointer(&p.blocked)), uintptr(unsafe.Pointer(&p.before)), 8, 0, 0)
	pid, _, errno = syscall.RawSyscall6(unix.SYS_CLONE, uintptr(unix.SIGCHLD), 0, 0, 0, 0, 0)
	if errno != 0 || pid != 0 {
		_, _, _ = syscall.RawSyscall6(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, uintptr(unsafe.Pointer(&p.before)), 0, 8, 0, 0)
		return pid, errno
	}
	_, _, _ = syscall.RawSyscall6(unix.SYS_SETSID, 0, 0, 0, 0, 0, 0)
	_, _, _ = syscall.RawSyscall6(unix.SYS_PRCTL, unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0, 0)
	_, _, errno = syscall.RawSyscall6(unix.SYS_CHDIR, uintptr(unsafe.Pointer(p.dir)), 0, 0, 0, 0, 0)
	for fd := 0; fd < len(p.stdio) && errno == 0; fd++ {
		_, _, errno = syscall.RawSyscall6(unix.SYS_DUP3, p.stdio[fd], uintptr(fd), 0, 0, 0, 0)
	}
	if errno == 0 {
		_, _, errno = syscall.RawSyscall6(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&p.filter)), 0, 0, 0)
	}
	if errno == 0 {
		_, _, errno = syscall.RawSyscall6(unix.SYS_LANDLOCK_RESTRICT_SELF, p.ruleset, 0, 0, 0, 0, 0)
	}
	if errno == 0 {
		_, _, _ = syscall.RawSyscall6(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, uintptr(unsafe.Pointer(&p.before)), 0, 8, 0, 0)
		_, _, errno = syscall.RawSyscall6(unix.SYS_EXECVE, uintptr(unsafe.Pointer(p.program)),
			uintptr(unsafe.Pointer(unsafe.SliceData(p.argv))), uintptr(unsafe.Pointer(unsafe.SliceData(p.env))), 0, 0, 0)
	}
	failure := byte(errno)
	_, _, _ = syscall.RawSyscall6(unix.SYS_WRITE, p.report, uintptr(unsafe.Pointer(&failure)), 1, 0, 0, 0)
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, 127, 0, 0, 0, 0, 0)
	}
}
