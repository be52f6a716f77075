package exec

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An order is what a supervisor is to run, and how to confine it.
type order struct {
	program, dir string
	argv, env    []string
	filter       []byte
	// files become its descriptors 0, 1, 2 and on.
	files []*os.File
	// namespaces are joined in turn.
	namespaces []*os.File
	// ruleset may be nil.
	ruleset *os.File
	// broker is the socket on which to send the filter's listener.
	broker *os.File
	// setsUp marks bwrap, which needs root's capabilities to make the sandbox, and itself drops them.
	setsUp bool
}

// wireOrder is an order less its descriptors. Words are bytes, since JSON would alter strings that are not UTF-8.
type wireOrder struct {
	Words, Filter           []byte
	Args, Files, Namespaces int
	SetsUp                  bool
}

// encode returns a memory file, and the descriptors to send after it.
func (o order) encode() (encoded, files []*os.File, err error) {
	words := strings.Join(slices.Concat([]string{o.program, o.dir}, o.argv, o.env), "\x00")
	// These types cannot fail to encode.
	content, _ := json.Marshal(wireOrder{[]byte(words), o.filter, len(o.argv), len(o.files), len(o.namespaces), o.setsUp})
	files = slices.Concat([]*os.File{o.broker}, o.files, o.namespaces)
	if o.ruleset != nil {
		files = append(files, o.ruleset)
	}
	encoded, err = memoryFiles(content)
	return encoded, files, err
}

func decodeOrder(files []*os.File) (order, error) {
	var wire wireOrder
	err := json.Unmarshal(readBack(files[0]), &wire)
	words := strings.Split(string(wire.Words), "\x00")
	if err != nil || len(files) < 2+wire.Files+wire.Namespaces {
		return order{}, errors.New("the sandbox's supervisor could not read its command")
	}
	o := order{program: words[0], dir: words[1], argv: words[2 : 2+wire.Args], env: words[2+wire.Args:], filter: wire.Filter, broker: files[1], setsUp: wire.SetsUp}
	o.files, files = files[2:2+wire.Files], files[2+wire.Files:]
	o.namespaces, files = files[:wire.Namespaces], files[wire.Namespaces:]
	if len(files) > 0 {
		o.ruleset = files[0]
	}
	return o, nil
}

// start forks the command, confined. A thread restricted before the fork would be
// inside the sandbox, where the command could kill it and so its supervisor.
func (o order) start() (pid int, err error) {
	p := new(plan)
	p.add("setsid", unix.SYS_SETSID)
	for _, namespace := range o.namespaces {
		p.add("joining the network namespace", unix.SYS_SETNS, namespace.Fd(), 0)
	}
	if !o.setsUp {
		p.add("dropping capabilities", unix.SYS_CAPSET, pin(p, &unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}), pin(p, new([2]unix.CapUserData)))
	}
	p.add("prctl", unix.SYS_PRCTL, unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL))
	p.add("chdir", unix.SYS_CHDIR, p.text(o.dir))
	for fd, file := range o.files {
		p.add("dup3", unix.SYS_DUP3, file.Fd(), uintptr(fd))
	}
	if o.ruleset != nil {
		p.add("landlock", unix.SYS_LANDLOCK_RESTRICT_SELF, o.ruleset.Fd())
	}
	o.addFilter(p)
	p.unblockSignals()
	p.add("exec", unix.SYS_EXECVE, p.text(o.program), p.texts(o.argv), p.texts(o.env))

	pid, err = p.start()
	switch failed, _ := errors.AsType[stepError](err); {
	case err == nil:
		return pid, nil
	case failed.what == "exec":
		return 0, startError(o.argv[0], failed.Errno)
	case failed.what == "seccomp" && failed.Errno == unix.EBUSY:
		return 0, errors.New("mcptool runs under another program's system call supervisor, and Linux allows only one; " +
			"under WSL, take networkingMode=mirrored out of .wslconfig")
	}
	return 0, fmt.Errorf("cannot confine the command: %w", err)
}

// addFilter installs the filter, and sends its listener to the broker.
func (o order) addFilter(p *plan) {
	program := &unix.SockFprog{Len: uint16(len(o.filter) / unix.SizeofSockFilter), Filter: (*unix.SockFilter)(unsafe.Pointer(unsafe.SliceData(o.filter)))}
	rights := unix.UnixRights(0)
	data := &unix.Iovec{Base: new(byte), Len: 1}
	message := &unix.Msghdr{Iov: data, Iovlen: 1, Control: &rights[0]}
	message.SetControllen(len(rights))
	// From Linux 5.19, a signal no longer makes a command repeat a call that the broker has begun.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
	install := p.add("seccomp", unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, pin(p, program))
	install.retry, install.result = flags, (*int32)(unsafe.Pointer(&rights[unix.CmsgLen(0)]))
	p.add("reaching the broker", unix.SYS_SENDMSG, o.broker.Fd(), pin(p, message))
}
