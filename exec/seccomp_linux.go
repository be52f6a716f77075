package exec

import (
	"encoding/binary"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

// A filter is the seccomp program of a command. It sends calls to the broker, and
// closes what the mechanism cannot: some sockets, the kernel's keyring, and other processes' limits.
type filter struct {
	// families lists the address families allowed. Nil allows all.
	families []uint32
	noUnix   bool
	// hostNetwork means that the command shares this machine's network, and the broker stands between them.
	hostNetwork bool
	// everyOpen sends the broker the opens that only read, too.
	everyOpen bool
	// setsUp leaves openat2 to bwrap, which closes it for the command with lateFilter.
	setsUp bool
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

// A block is some instructions. It ends in a verdict, unless it is a test that may fall through.
type block []unix.SockFilter

func verdict(action uint32) block { return block{{Code: unix.BPF_RET, K: action}} }

func failWith(errno unix.Errno) block { return verdict(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

func load(offset uint32) block {
	return block{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

// argument loads the low half of one of the call's arguments, counted from zero.
func argument(n int) block { return load(16 + 8*uint32(n)) }

func jump(test uint16, value uint32, then []block) block {
	body := slices.Concat(then...)
	return append(block{{Code: unix.BPF_JMP | test, K: value, Jf: uint8(len(body))}}, body...)
}

// is runs then if the loaded word equals value, and has if it has any of the bits.
func is(value uint32, then ...block) block { return jump(unix.BPF_JEQ, value, then) }
func has(bits uint32, then ...block) block { return jump(unix.BPF_JSET, bits, then) }

// assemble puts the checks that every filter needs before its own, which find the call's number loaded.
func assemble(blocks ...block) block {
	const callNumber, architecture, x32Calls = 0, 4, 0x40000000
	// The 32-bit interfaces number their calls differently, and would go around the filter.
	native := block{{Code: unix.BPF_JMP | unix.BPF_JEQ, K: auditArch(), Jt: 1}}
	return slices.Concat(load(architecture), native, verdict(unix.SECCOMP_RET_KILL_PROCESS),
		load(callNumber), jump(unix.BPF_JGE, x32Calls, []block{failWith(unix.ENOSYS)}), slices.Concat(blocks...))
}

// These requests of ioctl change a file through a descriptor that only reads it: its flags in two forms, its version, verity and encryption.
var fileChangingIoctls = []uint32{0x40086602, 0x401c5820, 0x40087602, 0x40086604, 0x40806685, 0x800c6613}

func (f filter) program() []byte {
	allow, deny, ask := verdict(unix.SECCOMP_RET_ALLOW), failWith(unix.EACCES), verdict(unix.SECCOMP_RET_USER_NOTIF)
	var blocks []block
	// io_uring makes calls with no system call. The last three have older forms, which the broker knows.
	for _, call := range []uint32{unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_IO_URING_SETUP, unix.SYS_SETXATTRAT, unix.SYS_REMOVEXATTRAT, unix.SYS_FILE_SETATTR} {
		blocks = append(blocks, is(call, failWith(unix.ENOSYS)))
	}
	if !f.setsUp {
		blocks = append(blocks, noOpenat2())
	}
	ioctl := argument(1)
	for _, request := range fileChangingIoctls {
		ioctl = append(ioctl, is(request, deny)...)
	}
	blocks = append(blocks, is(unix.SYS_IOCTL, ioctl, allow), is(unix.SYS_PRLIMIT64, argument(0), is(0, allow), deny))
	blocks = append(blocks, f.socketRules(allow, deny, ask)...)
	for _, c := range brokeredCalls() {
		if c.bits == 0 || f.everyOpen && c.bits == writingFlags {
			blocks = append(blocks, is(c.number, ask))
		} else {
			blocks = append(blocks, is(c.number, argument(c.flags), has(c.bits, ask), allow))
		}
	}
	return encode(append(blocks, allow)...)
}

// noOpenat2 has programs fall back on openat, whose flags a filter can see.
func noOpenat2() block { return is(unix.SYS_OPENAT2, failWith(unix.ENOSYS)) }

func lateFilter() []byte { return encode(noOpenat2(), verdict(unix.SECCOMP_RET_ALLOW)) }

func encode(blocks ...block) []byte {
	// Encoding fixed-size values cannot fail.
	encoded, _ := binary.Append(nil, binary.NativeEndian, assemble(blocks...))
	return encoded
}

func (f filter) socketRules(allow, deny, ask block) (blocks []block) {
	socket, otherwise := argument(0), allow
	if f.noUnix {
		socket = append(socket, is(unix.AF_UNIX, deny)...)
		// One end of a datagram pair can still send to any address.
		kind := append(argument(1), unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND, K: socketKind})
		blocks = append(blocks, is(unix.SYS_SOCKETPAIR, kind, is(unix.SOCK_STREAM, allow), is(unix.SOCK_SEQPACKET, allow), deny))
	}
	for _, family := range f.families {
		then := allow
		if f.hostNetwork && family == unix.AF_NETLINK {
			// Programs list the machine's addresses with this one.
			then = slices.Concat(argument(2), is(unix.NETLINK_ROUTE, allow), deny)
		} else if f.hostNetwork && family != unix.AF_UNIX {
			then = ask
		}
		socket, otherwise = append(socket, is(family, then)...), deny
	}
	blocks = append(blocks, is(unix.SYS_SOCKET, socket, otherwise))
	if f.families == nil {
		return append(blocks, is(unix.SYS_CONNECT, allow))
	}
	if f.hostNetwork {
		// Fast open connects with no call of connect, and a route in an option names other hosts.
		fastOpen := has(unix.MSG_FASTOPEN, failWith(unix.EOPNOTSUPP))
		blocks = append(blocks,
			is(unix.SYS_SENDTO, argument(3), fastOpen, allow), is(unix.SYS_SENDMSG, argument(2), fastOpen, allow), is(unix.SYS_SENDMMSG, argument(3), fastOpen, allow),
			is(unix.SYS_SETSOCKOPT, argument(1),
				is(unix.IPPROTO_IP, argument(2), is(unix.IP_OPTIONS, deny), allow),
				is(unix.IPPROTO_IPV6, argument(2), is(unix.IPV6_RTHDR, deny), is(unix.IPV6_2292PKTOPTIONS, deny), allow), allow))
	}
	return blocks
}
