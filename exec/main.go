package exec

// Main must be the first call of main, and of TestMain where tests use a sandbox.
// When this process was started to supervise a sandboxed command, Main does that
// and returns true, and the caller exits with code.
func Main() (code int, handled bool) { return 0, false }
