// Package core tests the loader, the call path, stdio and the verbs that use them, through the binary.
package core
