package exec

import "os"

// helpersWork is set once this binary is known to call Main, and so can be started as a helper.
var helpersWork bool

// Main must be the first call of main, and of TestMain where tests use a sandbox.
// When this process was started as one of the package's helpers, Main does that
// job and returns true, and the caller exits with code.
func Main() (code int, handled bool) {
	helpersWork = true
	if len(os.Args) != 2 {
		return 0, false
	}
	if runWatchdog(os.Args[1]) {
		return 0, true
	}
	return runSandboxHelper(os.Args[1])
}
