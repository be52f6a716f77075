//go:build !windows

package commands

import "os"

func showsColour(file *os.File) bool { return isTerminal(file) }
