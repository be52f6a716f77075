package exec

import "golang.org/x/sys/unix"

// olderCalls are the forms that newer processors were never given.
func olderCalls() []brokeredCall {
	return []brokeredCall{
		{number: unix.SYS_OPEN, flags: 1, bits: writingFlags, handle: func(r *request, a arguments) error { return r.open(byPath(a[0]), a[1], a[2]) }},
		{number: unix.SYS_CREAT, handle: func(r *request, a arguments) error {
			return r.open(byPath(a[0]), unix.O_CREAT|unix.O_WRONLY|unix.O_TRUNC, a[1])
		}},
		{number: unix.SYS_ACCESS, flags: 1, bits: unix.W_OK, handle: func(r *request, a arguments) error { return r.access(byPath(a[0]), a[1]) }},
		{number: unix.SYS_MKDIR, handle: func(r *request, a arguments) error { return r.mkdir(byPath(a[0]), a[1]) }},
		{number: unix.SYS_MKNOD, handle: func(r *request, a arguments) error { return r.mknod(byPath(a[0]), a[1]) }},
		{number: unix.SYS_SYMLINK, handle: func(r *request, a arguments) error { return r.symlink(a[0], byPath(a[1])) }},
		{number: unix.SYS_UNLINK, handle: func(r *request, a arguments) error { return r.remove(byPath(a[0]), 0) }},
		{number: unix.SYS_RMDIR, handle: func(r *request, a arguments) error { return r.remove(byPath(a[0]), unix.AT_REMOVEDIR) }},
		{number: unix.SYS_LINK, handle: func(r *request, a arguments) error { return r.link(byPath(a[0]), byPath(a[1]), 0) }},
		{number: unix.SYS_RENAME, handle: func(r *request, a arguments) error { return r.rename(byPath(a[0]), byPath(a[1]), 0) }},
		{number: unix.SYS_RENAMEAT, handle: func(r *request, a arguments) error { return r.rename(at(a[0], a[1]), at(a[2], a[3]), 0) }},
		{number: unix.SYS_CHMOD, handle: func(r *request, a arguments) error { return r.chmod(byPath(a[0]), a[1]) }},
		{number: unix.SYS_CHOWN, handle: func(r *request, a arguments) error { return r.chown(byPath(a[0]), a[1], a[2]) }},
		{number: unix.SYS_LCHOWN, handle: func(r *request, a arguments) error { return r.chown(byPath(a[0]).with(noFollow), a[1], a[2]) }},
		{number: unix.SYS_UTIME, handle: func(r *request, a arguments) error { return r.setTimes(byPath(a[0]), a[1], seconds) }},
		{number: unix.SYS_UTIMES, handle: func(r *request, a arguments) error { return r.setTimes(byPath(a[0]), a[1], microseconds) }},
		{number: unix.SYS_FUTIMESAT, handle: func(r *request, a arguments) error { return r.setTimes(at(a[0], a[1]), a[2], microseconds) }},
	}
}

const mmapCall = unix.SYS_MMAP
