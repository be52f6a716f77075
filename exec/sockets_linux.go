package exec

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/mcptool/mcptool/exec/egress"
)

// Under Landlock a command shares this machine's network, and the kernel lets it neither bind nor connect.
// The broker does both for it: on loopback alone, and only to the proxy, to a listed port or to its own servers.
// Under bubblewrap the namespace is the fence, and the broker only watches, to publish ports and explain refusals.

// socketKind masks the flags off a socket's type.
const socketKind = 0xf

func (r *request) socket(a arguments) error {
	if a[1]&socketKind != unix.SOCK_STREAM || a[2] != 0 && a[2] != unix.IPPROTO_TCP {
		return unix.EACCES
	}
	fd, err := loopbackSocket(int(a[0]), int(a[1]&unix.SOCK_NONBLOCK))
	if err != nil {
		return err
	}
	return r.give(fd, a[1])
}

// loopbackSocket hears nothing from other machines, whatever address it is given. It takes a capability to undo that.
func loopbackSocket(family, flags int) (int, error) {
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|flags, 0)
	if err != nil {
		return -1, err
	}
	if err := unix.BindToDevice(fd, "lo"); err != nil {
		closeFD(fd)
		return -1, err
	}
	return fd, nil
}

// address reads the second and third arguments of bind or connect: an IP address, a path, or neither.
func (r *request) address(a arguments) (ip netip.AddrPort, path string) {
	raw := make([]byte, min(uint32(a[2]), unix.SizeofSockaddrUnix))
	if r.read(a[1], raw) != nil || len(raw) < 3 {
		return ip, ""
	}
	switch family := binary.NativeEndian.Uint16(raw); {
	case family == unix.AF_UNIX:
		path = unix.ByteSliceToString(raw[2:])
	case family == unix.AF_INET && len(raw) >= 8:
		ip = netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), binary.BigEndian.Uint16(raw[2:]))
	case family == unix.AF_INET6 && len(raw) >= 24:
		ip = netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:])), binary.BigEndian.Uint16(raw[2:]))
	}
	return ip, path
}

func isLocal(at netip.AddrPort) bool {
	return at.Addr().IsLoopback() || at.Addr().Unmap().IsUnspecified()
}

func (r *request) bind(a arguments) error {
	ip, path := r.address(a)
	switch {
	case path != "":
		return r.bindPath(a[0], path)
	case !ip.IsValid() || r.visit == nil:
		return errLeftToKernel
	case r.visit.isolated():
		r.visit.publish(ip.Port())
		return errLeftToKernel
	case !isLocal(ip):
		return unix.EADDRNOTAVAIL
	}
	return r.withSocket(a[0], ip, func(fd int) error {
		var stat unix.Stat_t
		if err := cmp.Or(unix.Bind(fd, sockaddr(ip)), unix.Fstat(fd, &stat)); err != nil {
			return err
		}
		networks.Lock()
		defer networks.Unlock()
		r.visit.sockets[stat.Ino] = true
		return nil
	})
}

func (r *request) bindPath(fd uint64, path string) error {
	p, err := r.follow(byPath(0).with(noFollow), path)
	if err != nil || p.isDots || !r.layout.isShared(p.path) {
		return errLeftToKernel
	}
	socket, err := r.borrow(fd)
	if err != nil {
		return err
	}
	defer closeFD(socket)
	err = r.create(p, toEntry, func(folder int, entry string) error {
		// Programs ask a socket for its name, so it gets the real one where that fits.
		if len(p.path) >= len(unix.RawSockaddrUnix{}.Path) {
			p.path = ownDescriptor(folder) + "/" + entry
		}
		return r.withUmask(0, func(uint32) error { return unix.Bind(socket, &unix.SockaddrUnix{Name: p.path}) })
	})
	if errors.Is(err, unix.EEXIST) {
		return unix.EADDRINUSE
	}
	return err
}

func (r *request) connect(a arguments) error {
	ip, _ := r.address(a)
	if !ip.IsValid() {
		return errLeftToKernel
	}
	policy := r.visit.currentPolicy()
	place := egress.At(ip)
	if ip.Addr().Unmap().IsUnspecified() {
		place = egress.At(egress.Loopback(ip.Port())[0])
	}
	listed := isLocal(ip) && (ip.Port() == r.visit.proxyPort || policy.Network.Allows(place))
	if r.visit.isolated() {
		if !listed {
			r.explainRefusal(ip, place, policy)
		}
		return errLeftToKernel
	}
	if !listed && (!isLocal(ip) || !r.visit.owns(listeners("/proc/self/net", ip.Port()))) {
		r.explainRefusal(ip, place, policy)
		if isLocal(ip) {
			return unix.ECONNREFUSED
		}
		return unix.ENETUNREACH
	}
	// A server's queue may be full, and the server may need the broker to empty it.
	go func() { r.answer(r.withSocket(a[0], ip, func(fd int) error { return connect(fd, ip) })) }()
	return errAnswered
}

// explainRefusal passes over lookups of names, which no entry would allow, and ports on which nothing listens.
func (r *request) explainRefusal(ip netip.AddrPort, place egress.Host, policy Policy) {
	const dns, mostExplained = 53, 64
	if r.explained[place.String()] || len(r.explained) == mostExplained || ip.Port() == dns || ip.Port() == 0 {
		return
	}
	r.explained[place.String()] = true
	switch {
	case !isLocal(ip):
		r.opts.Record.note("The sandbox refused a direct connection to %v: only the proxy in $HTTPS_PROXY leads out. %s", place, policy.advise(place.String()))
	case len(listeners("/proc/self/net", ip.Port())) == 0:
	case !r.visit.isolated() || len(listeners(r.proc("net"), ip.Port())) == 0:
		r.visit.noteRefusal(egress.Refusal{Place: place}, policy)
	}
}

// borrow copies one of the caller's descriptors.
func (r *request) borrow(fd uint64) (int, error) {
	pid, err := r.procNumber("status", "Tgid:", 10)
	if err != nil {
		return -1, err
	}
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return -1, err
	}
	defer closeFD(process)
	if !r.isWaiting() {
		return -1, unix.ESRCH
	}
	return borrowDescriptor(process, int(int32(fd)), 0)
}

var borrowDescriptor = unix.PidfdGetfd

// withSocket runs act on the caller's socket. Containers often forbid borrowing it,
// and then a new one takes its place, with the options that programs usually set.
func (r *request) withSocket(theirs uint64, ip netip.AddrPort, act func(fd int) error) error {
	fd, err := r.borrow(theirs)
	if err == nil {
		defer closeFD(fd)
		return act(fd)
	}
	flags, err := r.procNumber(fmt.Sprint("fdinfo/", int32(theirs)), "flags:", 8)
	if err != nil {
		return unix.EBADF
	}
	if fd, err = loopbackSocket(familyOf(ip), flags&unix.O_NONBLOCK); err != nil {
		return err
	}
	defer closeFD(fd)
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1)
	if err = act(fd); err != nil && !errors.Is(err, unix.EINPROGRESS) {
		return err
	}
	added := addedDescriptor{id: r.id, flags: unix.SECCOMP_ADDFD_FLAG_SETFD, ours: uint32(fd), at: uint32(theirs), atsFlags: uint32(flags & unix.O_CLOEXEC)}
	return cmp.Or(r.addDescriptor(&added), err)
}

// listeners identifies the sockets that listen on a port, in the network that a folder of /proc describes.
func listeners(folder string, port uint16) (inodes []uint64) {
	const local, state, inode, listening = 1, 3, 9, "0A"
	suffix := fmt.Sprintf(":%04X", port)
	for _, table := range []string{"/tcp", "/tcp6"} {
		file, err := os.Open(folder + table)
		if err != nil {
			continue
		}
		lines := bufio.NewScanner(file)
		lines.Scan()
		// Those that listen come first.
		for lines.Scan() {
			fields := strings.Fields(lines.Text())
			if len(fields) <= inode || fields[state] != listening {
				break
			}
			if strings.HasSuffix(fields[local], suffix) {
				number, _ := strconv.ParseUint(fields[inode], 10, 64)
				inodes = append(inodes, number)
			}
		}
		file.Close()
	}
	return inodes
}

// owns reports whether there are some sockets, and running commands of the network bound them all.
func (n *network) owns(sockets []uint64) bool {
	networks.Lock()
	defer networks.Unlock()
	foreign := slices.Clone(sockets)
	for v := range n.visits {
		foreign = slices.DeleteFunc(foreign, func(inode uint64) bool { return v.sockets[inode] })
	}
	return len(sockets) > 0 && len(foreign) == 0
}

// publish lets this machine reach a listed port of an isolated loopback, until the command ends.
func (v *visit) publish(port uint16) {
	networks.Lock()
	defer networks.Unlock()
	for other := range v.visits {
		if other.published[port] {
			return
		}
	}
	if !slices.Contains(v.policy.Ports, port) {
		return
	}
	if err := relay(v.over, hostLoopback{}, v.loopback, port); err != nil {
		v.record.note("Only commands can reach this server, as port %d of the machine is taken.", port)
		return
	}
	v.published[port] = true
}
