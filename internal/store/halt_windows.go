package store

// revoke does nothing on Windows, where the statement runs on until its function returns.
func revoke([]byte) bool { return false }
