package exec

import (
	"sync"

	"golang.org/x/sys/unix"
)

// A brokeredCall is a system call that the filter sends to the broker.
type brokeredCall struct {
	number uint32
	handle func(r *request, a arguments) error
	// If bits is set, the call is sent only when the argument numbered flags has one of them.
	flags int
	bits  uint32
}

const writingFlags = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC

// The ways to name a file, for the table below.
func at(folder, path uint64) name { return name{folder: int32(folder), path: path} }
func byPath(path uint64) name     { return name{folder: unix.AT_FDCWD, path: path} }
func byDescriptor(fd uint64) name { return name{folder: int32(fd)}.with(unix.AT_EMPTY_PATH) }

const noFollow = unix.AT_SYMLINK_NOFOLLOW

// brokeredCalls has every call that makes, changes or removes a file by its name, or changes its metadata.
var brokeredCalls = sync.OnceValue(func() []brokeredCall {
	return append(olderCalls(), []brokeredCall{
		{number: unix.SYS_OPENAT, flags: 2, bits: writingFlags, handle: func(r *request, a arguments) error { return r.open(at(a[0], a[1]), a[2], a[3]) }},
		{number: unix.SYS_FACCESSAT, flags: 2, bits: unix.W_OK, handle: func(r *request, a arguments) error { return r.access(at(a[0], a[1]), a[2]) }},
		{number: unix.SYS_FACCESSAT2, flags: 2, bits: unix.W_OK, handle: func(r *request, a arguments) error { return r.access(at(a[0], a[1]).with(a[3]), a[2]) }},
		{number: unix.SYS_TRUNCATE, handle: func(r *request, a arguments) error { return r.truncate(byPath(a[0]), a[1]) }},

		{number: unix.SYS_MKDIRAT, handle: func(r *request, a arguments) error { return r.mkdir(at(a[0], a[1]), a[2]) }},
		{number: unix.SYS_MKNODAT, handle: func(r *request, a arguments) error { return r.mknod(at(a[0], a[1]), a[2]) }},
		{number: unix.SYS_SYMLINKAT, handle: func(r *request, a arguments) error { return r.symlink(a[0], at(a[1], a[2])) }},
		{number: unix.SYS_UNLINKAT, handle: func(r *request, a arguments) error { return r.remove(at(a[0], a[1]), a[2]) }},
		{number: unix.SYS_LINKAT, handle: func(r *request, a arguments) error { return r.link(at(a[0], a[1]), at(a[2], a[3]), a[4]) }},
		{number: unix.SYS_RENAMEAT2, handle: func(r *request, a arguments) error { return r.rename(at(a[0], a[1]), at(a[2], a[3]), a[4]) }},

		{number: unix.SYS_FCHMOD, handle: func(r *request, a arguments) error { return r.chmod(byDescriptor(a[0]), a[1]) }},
		{number: unix.SYS_FCHMODAT, handle: func(r *request, a arguments) error { return r.chmod(at(a[0], a[1]), a[2]) }},
		{number: unix.SYS_FCHMODAT2, handle: func(r *request, a arguments) error { return r.chmod(at(a[0], a[1]).with(a[3]), a[2]) }},
		{number: unix.SYS_FCHOWN, handle: func(r *request, a arguments) error { return r.chown(byDescriptor(a[0]), a[1], a[2]) }},
		{number: unix.SYS_FCHOWNAT, handle: func(r *request, a arguments) error { return r.chown(at(a[0], a[1]).with(a[4]), a[2], a[3]) }},
		{number: unix.SYS_UTIMENSAT, handle: func(r *request, a arguments) error { return r.setTimes(at(a[0], a[1]).with(a[3]), a[2], nanoseconds) }},
		{number: unix.SYS_SETXATTR, handle: func(r *request, a arguments) error { return r.setAttribute(byPath(a[0]), a) }},
		{number: unix.SYS_LSETXATTR, handle: func(r *request, a arguments) error { return r.setAttribute(byPath(a[0]).with(noFollow), a) }},
		{number: unix.SYS_FSETXATTR, handle: func(r *request, a arguments) error { return r.setAttribute(byDescriptor(a[0]), a) }},
		{number: unix.SYS_REMOVEXATTR, handle: func(r *request, a arguments) error { return r.removeAttribute(byPath(a[0]), a[1]) }},
		{number: unix.SYS_LREMOVEXATTR, handle: func(r *request, a arguments) error { return r.removeAttribute(byPath(a[0]).with(noFollow), a[1]) }},
		{number: unix.SYS_FREMOVEXATTR, handle: func(r *request, a arguments) error { return r.removeAttribute(byDescriptor(a[0]), a[1]) }},

		{number: unix.SYS_SOCKET, handle: (*request).socket},
		{number: unix.SYS_BIND, handle: (*request).bind},
		{number: unix.SYS_CONNECT, handle: (*request).connect},
		// A program waits here until the broker has closed its own copy of the file, which would be "busy".
		{number: unix.SYS_EXECVE, handle: func(*request, arguments) error { return errLeftToKernel }},
	}...)
})
