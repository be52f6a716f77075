package exec

import "golang.org/x/sys/unix"

// olderCalls are the forms that newer processors were never given.
func olderCalls() []brokeredCall {
	return []brokeredCall{
		{number: unix.SYS_RENAMEAT, handle: func(r *request, a arguments) error { return r.rename(at(a[0], a[1]), at(a[2], a[3]), 0) }},
	}
}

const mmapCall = unix.SYS_MMAP
