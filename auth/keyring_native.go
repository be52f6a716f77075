//go:build (darwin || windows) && !buskeyring

package auth

func keyringPresent() bool { return true }
