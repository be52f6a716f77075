package exec

import (
	"encoding/binary"
	"runtime"

	"golang.org/x/sys/unix"
)

// socketRules are what a system call filter must deny because the mechanism cannot.
type socketRules struct {
	// only lists the address families allowed. Nil allows all.
	only   []uint32
	noUnix bool
}

// auditArch names this processor to seccomp. It is zero where the filter has not been written.
func auditArch() uint32 {
	switch runtime.GOARCH {
	case "amd64":
		return unix.AUDIT_ARCH_X86_64
	case "arm64":
		return unix.AUDIT_ARCH_AARCH64
	}
	return 0
}

type instructions = []unix.SockFilter

// filter is a seccomp program. Besides the socket rules it closes the kernel's
// keyring and other processes' resource limits.
func (r socketRules) filter() []byte {
	const (
		callNumber, architecture, firstArgument, secondArgument = 0, 4, 16, 24
		x32Calls                                                = 0x40000000
	)
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	answer := func(action uint32) unix.SockFilter { return unix.SockFilter{Code: unix.BPF_RET, K: action} }
	when := func(value uint32, then ...unix.SockFilter) instructions {
		return append(instructions{{Code: unix.BPF_JMP | unix.BPF_JEQ, K: value, Jf: uint8(len(then))}}, then...)
	}
	allow := answer(unix.SECCOMP_RET_ALLOW)
	deny := answer(unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES))
	absent := answer(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS))

	// The 32-bit interfaces number their calls differently, and would go around the filter.
	program := instructions{
		load(architecture), {Code: unix.BPF_JMP | unix.BPF_JEQ, K: auditArch(), Jt: 1}, answer(unix.SECCOMP_RET_KILL_PROCESS),
		load(callNumber), {Code: unix.BPF_JMP | unix.BPF_JGE, K: x32Calls, Jf: 1}, absent,
	}
	// io_uring can open a socket with no system call.
	for _, call := range []uint32{unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_IO_URING_SETUP} {
		program = append(program, when(call, absent)...)
	}
	ownLimits := append(append(instructions{load(firstArgument)}, when(0, allow)...), deny)
	program = append(program, when(unix.SYS_PRLIMIT64, ownLimits...)...)

	socket, otherwise := instructions{load(firstArgument)}, allow
	if r.noUnix {
		socket = append(socket, when(unix.AF_UNIX, deny)...)
		// One end of a datagram pair can still send to any address.
		pair := instructions{load(secondArgument), {Code: unix.BPF_ALU | unix.BPF_AND, K: 0xf}}
		pair = append(append(append(pair, when(unix.SOCK_STREAM, allow)...), when(unix.SOCK_SEQPACKET, allow)...), deny)
		program = append(program, when(unix.SYS_SOCKETPAIR, pair...)...)
	}
	for _, family := range r.only {
		socket, otherwise = append(socket, when(family, allow)...), deny
	}
	program = append(append(program, when(unix.SYS_SOCKET, append(socket, otherwise)...)...), allow)

	// Encoding fixed-size values cannot fail.
	encoded, _ := binary.Append(nil, binary.NativeEndian, program)
	return encoded
}
