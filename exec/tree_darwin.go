package exec

import (
	"bytes"
	"syscall"

	"golang.org/x/sys/unix"
)

func childAttributes(Command) *syscall.SysProcAttr { return detachedAttributes() }

func listProcesses() []processEntry {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	all := make([]processEntry, len(infos))
	for i, info := range infos {
		session, _ := unix.Getsid(int(info.Proc.P_pid))
		all[i] = processEntry{int(info.Proc.P_pid), int(info.Eproc.Ppid), int(info.Eproc.Pgid), session}
	}
	return all
}

func hasMark(pid int, mark string) bool {
	argsAndEnv, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(argsAndEnv, []byte(mark))
}
