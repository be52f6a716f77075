//go:build unix

package exec

import (
	"crypto/rand"
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// markName is the variable by which a descendant is known after it has left
// both its process group and its parent.
const markName = "MCPTOOL_CHILD"

// A tree is a child that leads a session of its own, so that it has no terminal
// to read from and one signal reaches its whole group.
type tree struct {
	leader *os.Process
	// mark is the tree's NAME=value pair, or empty for a child with no environment.
	mark      string
	childless bool
	// confined means that nothing of it may outlive the leader.
	confined bool
	// reaped means that the leader's id may be another process's by now.
	reaped atomic.Bool
}

func (t *tree) start(c Command, files []*os.File) (err error) {
	sealInherited()
	env := c.environ()
	t.childless, t.confined = c.Childless, c.confined
	if !c.EmptyEnv {
		t.mark = markName + "=" + rand.Text()
		env = append(env, t.mark)
	}
	t.leader, err = os.StartProcess(c.Program, c.Argv, &os.ProcAttr{Dir: c.Dir, Env: env, Files: files, Sys: childAttributes(c)})
	if err == nil && t.needsWatchdog() {
		tellWatchdog(treeStarted, t.leader.Pid, t.mark)
	}
	return err
}

// sealInherited keeps from children the descriptors that the server's own parent left open.
// Through one of those, a sandboxed command would reach whatever it names.
var sealInherited = sync.OnceFunc(func() {
	folder, err := os.Open("/proc/self/fd")
	if err != nil {
		if folder, err = os.Open("/dev/fd"); err != nil {
			return
		}
	}
	defer folder.Close()
	// Only names: on macOS, ReadDir stops at a descriptor that it cannot examine, such as a kqueue.
	names, _ := folder.Readdirnames(-1)
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > unix.Stderr {
			unix.CloseOnExec(fd)
		}
	}
})

// needsWatchdog is false for script workers and sandboxes on Linux, which the kernel tells of the server's death.
func (t *tree) needsWatchdog() bool { return t.mark != "" || runtime.GOOS != "linux" }

// terminate asks the group to end, and reports whether that could be asked.
func (t *tree) terminate() bool {
	return !t.reaped.Load() && unix.Kill(-t.leader.Pid, unix.SIGTERM) == nil
}

func (t *tree) kill() {
	switch {
	case t.childless:
		_ = t.leader.Kill()
	case !t.reaped.Load():
		killTree(t.leader.Pid, t.mark)
	case t.mark != "":
		killTree(0, t.mark)
	}
}

// killTree ends a leader's session and all that descends from it or bears the mark. Either may be zero.
// They are all stopped first, because a parent's death would cut the trace to its children.
func killTree(leader int, mark string) {
	if leader != 0 {
		_ = unix.Kill(-leader, unix.SIGSTOP)
	}
	stopped := map[int]bool{}
	for found := true; found; {
		found = false
		for _, pid := range family(listProcesses(), func(p processEntry) bool {
			return leader != 0 && (p.group == leader || p.session == leader) || mark != "" && hasMark(p.pid, mark)
		}) {
			if !stopped[pid] && unix.Kill(pid, unix.SIGSTOP) == nil {
				stopped[pid], found = true, true
			}
		}
	}
	for pid := range stopped {
		_ = unix.Kill(pid, unix.SIGKILL)
	}
	if leader != 0 {
		_ = unix.Kill(-leader, unix.SIGKILL)
	}
}

// release ends what a leader that has just exited left in its group.
func (t *tree) release() {
	_ = unix.Kill(-t.leader.Pid, unix.SIGKILL)
	if t.confined {
		// macOS hides the environment of Apple's own programs, and so the mark, but not their session.
		killTree(t.leader.Pid, t.mark)
	}
	t.reaped.Store(true)
	if t.needsWatchdog() {
		tellWatchdog(treeEnded, t.leader.Pid, "")
	}
}

type processEntry struct{ pid, parent, group, session int }

// family lists the processes that are founders, and all their descendants.
func family(all []processEntry, isFounder func(processEntry) bool) []int {
	var members []int
	children := map[int][]int{}
	for _, p := range all {
		if isFounder(p) {
			members = append(members, p.pid)
		} else {
			children[p.parent] = append(children[p.parent], p.pid)
		}
	}
	for i := 0; i < len(members); i++ {
		members = append(members, children[members[i]]...)
	}
	return members
}

// killedExit is how a process ends when its tree is killed.
var killedExit = Exit{Code: -1, Signal: "SIGKILL"}

func exitOf(status syscall.WaitStatus) Exit {
	if !status.Signaled() {
		return Exit{Code: status.ExitStatus()}
	}
	name := unix.SignalName(status.Signal())
	if name == "" {
		name = status.Signal().String()
	}
	return Exit{Code: -1, Signal: name}
}

func detachedAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
