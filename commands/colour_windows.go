package commands

import (
	"os"

	"golang.org/x/sys/windows"
)

// showsColour asks a console to obey escape codes, which the classic one would otherwise print.
func showsColour(file *os.File) bool {
	console := windows.Handle(file.Fd())
	var mode uint32
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_PROCESSED_OUTPUT|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
