//go:build unix && !linux && !darwin

package exec

import "syscall"

// Other Unix systems end a child's process group and trace nothing beyond it.

func childAttributes(Command) *syscall.SysProcAttr { return detachedAttributes() }

func listProcesses() []processEntry { return nil }

func hasMark(int, string) bool { return false }
