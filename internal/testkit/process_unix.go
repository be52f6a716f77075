//go:build unix

package testkit

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// Running reports whether a process has yet to end. On Linux a zombie has ended.
func Running(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The first thread can be a zombie while others still hold the process's pipes.
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	return syscall.Kill(pid, 0) == nil && (!strings.Contains(string(stat), ") Z ") || len(threads) > 1)
}

func stoppable() *syscall.SysProcAttr { return nil }

func askToStop(process *os.Process) error { return process.Signal(syscall.SIGTERM) }
