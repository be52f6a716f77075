//go:build unix

package metadata

import "golang.org/x/sys/unix"

func operatingSystem() (name, release, version string) {
	var system unix.Utsname
	_ = unix.Uname(&system)
	return unix.ByteSliceToString(system.Sysname[:]), unix.ByteSliceToString(system.Release[:]), unix.ByteSliceToString(system.Version[:])
}
