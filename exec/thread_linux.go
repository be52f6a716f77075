package exec

import (
	"errors"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"
)

// parents counts each thread's living children. Linux kills a child when the thread that
// started it ends, and the only threads that end are those of onDisposableThread.
var parents = struct {
	sync.Mutex
	children map[int]int
}{children: map[int]int{}}

func addChildren(thread, n int) (total int) {
	parents.Lock()
	defer parents.Unlock()
	total = parents.children[thread] + n
	parents.children[thread] = total
	if total == 0 {
		delete(parents.children, thread)
	}
	return total
}

// onLastingThread runs start on a thread that is not made disposable until free is called.
func onLastingThread(start func() error) (free func(), err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := start(); err != nil {
		return nil, err
	}
	thread := unix.Gettid()
	addChildren(thread, 1)
	return func() { addChildren(thread, -1) }, nil
}

// onDisposableThread runs f on a thread that ends with it, so that f may restrict it for good.
func onDisposableThread(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if thread := unix.Gettid(); thread != os.Getpid() && addChildren(thread, 0) == 0 {
			f()
			return
		}
		// Neither the main thread nor a parent may end. While this goroutine holds it, the next gets another.
		defer runtime.UnlockOSThread()
		onDisposableThread(f)
	}()
	<-done
}

// awaitExit waits for a child without holding a thread, and leaves it to be reaped.
// Before Linux 5.10 it returns at once, and the reaping does the waiting.
func awaitExit(pid int) {
	fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		return
	}
	file := os.NewFile(uintptr(fd), "child")
	defer file.Close()
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Read(func(uintptr) bool {
			return !errors.Is(unix.Waitid(unix.P_PIDFD, fd, nil, unix.WEXITED|unix.WNOWAIT, nil), unix.EAGAIN)
		})
	}
}
