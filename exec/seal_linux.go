package exec

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// computingCalls are all that the Go runtime needs in order to compute, and to use descriptors that are open already.
var computingCalls = []uint32{
	unix.SYS_READ, unix.SYS_WRITE, unix.SYS_WRITEV, unix.SYS_CLOSE, unix.SYS_EXIT, unix.SYS_EXIT_GROUP, unix.SYS_RESTART_SYSCALL,
	unix.SYS_MUNMAP, unix.SYS_MREMAP, unix.SYS_MPROTECT, unix.SYS_MADVISE, unix.SYS_BRK, unix.SYS_GETRANDOM,
	unix.SYS_FUTEX, unix.SYS_SCHED_YIELD, unix.SYS_SCHED_GETAFFINITY, unix.SYS_GETPID, unix.SYS_GETTID, unix.SYS_SET_ROBUST_LIST, unix.SYS_RSEQ,
	unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_CLOCK_GETTIME, unix.SYS_GETTIMEOFDAY,
	unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_SIGALTSTACK,
	unix.SYS_EPOLL_CREATE1, unix.SYS_EPOLL_CTL, unix.SYS_EPOLL_PWAIT, unix.SYS_EVENTFD2,
	unix.SYS_SETITIMER, unix.SYS_TIMER_CREATE, unix.SYS_TIMER_SETTIME, unix.SYS_TIMER_DELETE, // for a CPU profile
}

// Seal cuts this process off for good from files, the network and other processes. It does nothing where there is no sandbox.
func Seal() error {
	if auditArch() == 0 {
		return nil
	}
	allow, absent := verdict(unix.SECCOMP_RET_ALLOW), failWith(unix.ENOSYS)
	blocks := []block{
		is(mmapCall, allow),
		is(unix.SYS_CLONE, argument(0), has(unix.CLONE_THREAD, allow), absent),
		is(unix.SYS_TGKILL, argument(0), is(uint32(os.Getpid()), allow), absent),
	}
	for _, call := range computingCalls {
		blocks = append(blocks, is(call, allow))
	}
	instructions := assemble(append(blocks, absent)...)
	program := unix.SockFprog{Len: uint16(len(instructions)), Filter: &instructions[0]}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("cannot confine this process: %w", err)
	}
	const everyThread = unix.SECCOMP_FILTER_FLAG_TSYNC | unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, everyThread, uintptr(unsafe.Pointer(&program)))
	// The last two come from a kernel that is too old for any sandbox.
	if errno != 0 && !errors.Is(errno, unix.ENOSYS) && !errors.Is(errno, unix.EINVAL) {
		return fmt.Errorf("cannot confine this process: %w", errno)
	}
	return nil
}

// sealedCommand leaves the sealing to the process itself.
func sealedCommand(c Command) Command { return c }
