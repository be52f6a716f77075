// Package sandbox tests what the Linux sandboxes promise, through the binary. Each test runs under
// bubblewrap and under Landlock, and when it is run by root, also as an ordinary user.
package sandbox
