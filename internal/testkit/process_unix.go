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
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ")
}

func stoppable() *syscall.SysProcAttr { return nil }

func askToStop(process *os.Process) error { return process.Signal(syscall.SIGTERM) }
