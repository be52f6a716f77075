package exec

import (
	"fmt"
	"io"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A plan is the system calls that a forked child makes, in the form that the kernel takes. The os
// package runs nothing between fork and exec, and some things take a process that has one thread.
type plan struct {
	steps []step
	// pinned keeps in place all that the steps point to.
	pinned          runtime.Pinner
	blocked, before uint64
	report          uintptr
	// failure is the step that failed, and its error.
	failure [2]uint32
}

type step struct {
	// what names it in an error.
	what string
	call uintptr
	args [5]uintptr
	// result, if set, receives what the call returns.
	result *int32
	// retry, if set, replaces the second argument when the kernel is too old to know that.
	retry uintptr
}

func (p *plan) add(what string, call uintptr, args ...uintptr) *step {
	s := step{what: what, call: call}
	copy(s.args[:], args)
	p.steps = append(p.steps, s)
	return &p.steps[len(p.steps)-1]
}

func pin[T any](p *plan, value *T) uintptr {
	p.pinned.Pin(value)
	return uintptr(unsafe.Pointer(value))
}

// text gives a C string. No text that gets here holds a NUL.
func (p *plan) text(s string) uintptr { return pin(p, &append([]byte(s), 0)[0]) }

func (p *plan) texts(list []string) uintptr {
	pointers := make([]uintptr, len(list)+1)
	for i, s := range list {
		pointers[i] = p.text(s)
	}
	return pin(p, &pointers[0])
}

// A stepError is the failure of one step.
type stepError struct {
	what string
	syscall.Errno
}

func (e stepError) Error() string { return fmt.Sprintf("%s: %v", e.what, e.Errno) }
func (e stepError) Unwrap() error { return e.Errno }

// start forks, and returns once the child has made the last call. Even with an error there may be a child to reap.
func (p *plan) start() (pid int, err error) {
	defer p.pinned.Unpin()
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC); err != nil {
		return 0, err
	}
	ours, theirs := spareFile(pipe[0]), spareFile(pipe[1])
	defer ours.Close()
	p.report, p.blocked = theirs.Fd(), ^uint64(0)
	runtime.LockOSThread()
	child, errno := p.fork()
	runtime.UnlockOSThread()
	theirs.Close()
	if errno != 0 {
		return 0, errno
	}
	if _, err := io.ReadFull(ours, unsafe.Slice((*byte)(unsafe.Pointer(&p.failure)), unsafe.Sizeof(p.failure))); err == nil {
		return int(child), stepError{p.steps[p.failure[0]].what, syscall.Errno(p.failure[1])}
	}
	return int(child), nil
}

// unblockSignals is the step to take before exec.
func (p *plan) unblockSignals() {
	p.add("signals", unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, pin(p, &p.before), 0, 8)
}

// fork is all that runs in the forked child, which has no Go runtime behind it:
// it must not allocate, grow its stack or take a signal.
//
//go:nosplit
//go:norace
//go:nocheckptr
func (p *plan) fork() (pid uintptr, errno syscall.Errno) {
	_, _, _ = syscall.RawSyscall6(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, uintptr(unsafe.Pointer(&p.blocked)), uintptr(unsafe.Pointer(&p.before)), 8, 0, 0)
	pid, _, errno = syscall.RawSyscall6(unix.SYS_CLONE, uintptr(unix.SIGCHLD), 0, 0, 0, 0, 0)
	if errno != 0 || pid != 0 {
		_, _, _ = syscall.RawSyscall6(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, uintptr(unsafe.Pointer(&p.before)), 0, 8, 0, 0)
		return pid, errno
	}
	for i := 0; i < len(p.steps) && errno == 0; i++ {
		s := &p.steps[i]
		var result uintptr
		result, _, errno = syscall.RawSyscall6(s.call, s.args[0], s.args[1], s.args[2], s.args[3], s.args[4], 0)
		if errno == unix.EINVAL && s.retry != 0 {
			result, _, errno = syscall.RawSyscall6(s.call, s.args[0], s.retry, s.args[2], s.args[3], s.args[4], 0)
		}
		if s.result != nil {
			*s.result = int32(result)
		}
		p.failure = [2]uint32{uint32(i), uint32(errno)}
	}
	if errno != 0 {
		_, _, _ = syscall.RawSyscall6(unix.SYS_WRITE, p.report, uintptr(unsafe.Pointer(&p.failure)), unsafe.Sizeof(p.failure), 0, 0, 0)
	}
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, 127, 0, 0, 0, 0, 0)
	}
}
