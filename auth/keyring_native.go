//go:build darwin || windows

package auth

func keyringPresent() bool { return true }
