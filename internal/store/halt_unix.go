//go:build unix

package store

import "golang.org/x/sys/unix"

// revoke closes memory to all access, and reports whether any of it may now be closed.
func revoke(memory []byte) bool {
	_ = unix.Mprotect(memory, unix.PROT_NONE) // a failure may have changed a part
	return true
}
