package exec

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
)

func childAttributes(c Command) *syscall.SysProcAttr {
	if c.supervisor {
		// It sees its socket close, and has a command to end first.
		return detachedAttributes()
	}
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

func listProcesses() []processEntry {
	entries, _ := os.ReadDir("/proc")
	var all []processEntry
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, err := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if err != nil {
			continue
		}
		// "pid (name) state parent group session ...", where the name may hold anything.
		fields := bytes.SplitN(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" "), 6)
		if len(fields) < 6 {
			continue
		}
		parent, _ := strconv.Atoi(string(fields[2]))
		group, _ := strconv.Atoi(string(fields[3]))
		session, _ := strconv.Atoi(string(fields[4]))
		all = append(all, processEntry{pid, parent, group, session})
	}
	return all
}

func hasMark(pid int, mark string) bool {
	env, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return bytes.Contains(env, []byte(mark))
}
