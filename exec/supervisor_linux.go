package exec

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Under Landlock there is no namespace whose end takes every process with it.
// So this binary is started again as a supervisor. It stays outside the ruleset,
// adopts the command's orphans, and answers only when none is left.

const superviseFlag = "--supervise-sandbox"

// The descriptors that come with each command, after its stdin, stdout and stderr.
const (
	orderFile = 3 + iota
	filterFile
	rulesetFile
	filesPerCommand
)

// An order is what the supervisor is to run.
type order struct {
	program, dir string
	argv, env    []string
}

// encode separates the strings by NUL, which none holds. JSON would alter those that are not UTF-8.
func (o order) encode() []byte {
	return []byte(strings.Join(slices.Concat([]string{o.program, o.dir, strconv.Itoa(len(o.argv))}, o.argv, o.env), "\x00"))
}

func decodeOrder(data []byte) (order, error) {
	if fields := strings.Split(string(data), "\x00"); len(fields) > 3 {
		if n, err := strconv.Atoi(fields[2]); err == nil && 0 < n && n <= len(fields)-3 {
			return order{fields[0], fields[1], fields[3 : 3+n], fields[3+n:]}, nil
		}
	}
	return order{}, errors.New("the sandbox's supervisor could not read its command")
}

// An outcome is the supervisor's answer.
type outcome struct {
	Exit Exit
	// Failure says why the command did not start.
	Failure string
	// Altered means that the next command would not start as this one did.
	Altered bool
}

// scheduling is what a command can change of its supervisor, and the next would inherit.
type scheduling struct {
	policy     uint32
	nice       int32
	processors unix.CPUSet
	disk       uintptr
}

func threadScheduling() (s scheduling) {
	const thisThread = 1 // IOPRIO_WHO_PROCESS
	if attr, err := unix.SchedGetAttr(0, 0); err == nil {
		s.policy, s.nice = attr.Policy, attr.Nice
	}
	_ = unix.SchedGetaffinity(0, &s.processors)
	s.disk, _, _ = unix.RawSyscall(unix.SYS_IOPRIO_GET, thisThread, 0, 0)
	return s
}

// runSupervisor runs the commands that arrive on stdin, a socket, until that closes or SIGTERM comes.
func runSupervisor(flag string) (code int, handled bool) {
	if flag != superviseFlag {
		return 0, false
	}
	// Capabilities belong to a thread, and each command inherits this one's.
	runtime.LockOSThread()
	unprepared, atStart := prepareToSupervise(), threadScheduling()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	commands := make(chan []*os.File)
	go func() {
		defer stop()
		for files := receiveFiles(); len(files) == filesPerCommand; files = receiveFiles() {
			commands <- files
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return 0, true
		case files := <-commands:
			var end outcome
			err := unprepared
			if err == nil {
				end.Exit, err = supervise(ctx, files)
			}
			closeAll(files)
			if err != nil {
				end.Failure = err.Error()
			}
			end.Altered = threadScheduling() != atStart
			if json.NewEncoder(os.Stdin).Encode(end) != nil {
				return 1, true
			}
		}
	}
}

// prepareToSupervise leaves even root with no capability, and with no way to regain one.
func prepareToSupervise() error {
	// The runtime raises the limit on open files; Exec restores it even when it fails.
	_ = syscall.Exec("", nil, nil)
	var none [2]unix.CapUserData
	if err := errors.Join(
		unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC),
		unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0),
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
	); err != nil {
		return fmt.Errorf("cannot confine the command: %w", err)
	}
	return nil
}

// receiveFiles returns none once the server has gone.
func receiveFiles() (files []*os.File) {
	control := make([]byte, unix.CmsgSpace(4*filesPerCommand))
	n, err := 0, error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		_, n, _, _, err = unix.Recvmsg(unix.Stdin, []byte{0}, control, unix.MSG_CMSG_CLOEXEC)
	}
	messages, _ := unix.ParseSocketControlMessage(control[:n])
	for _, message := range messages {
		fds, _ := unix.ParseUnixRights(&message)
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "received"))
		}
	}
	return files
}

func supervise(ctx context.Context, files []*os.File) (Exit, error) {
	o, err := decodeOrder(readBack(files[orderFile]))
	if err != nil {
		return Exit{}, err
	}
	defer killOrphans()
	pid, err := forkConfined(o, files)
	if err != nil {
		return Exit{}, startError(o.argv[0], err)
	}
	closeAll(files)
	defer context.AfterFunc(ctx, func() { _ = unix.Kill(pid, unix.SIGKILL) })()
	var status syscall.WaitStatus
	for {
		ended, err := syscall.Wait4(-1, &status, unix.WALL, nil)
		if ended == pid || errors.Is(err, unix.ECHILD) {
			_ = unix.Kill(-pid, unix.SIGKILL)
			return exitOf(status), nil
		}
	}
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
