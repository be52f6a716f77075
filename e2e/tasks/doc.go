// Package tasks tests the tasks extension through the binary.
package tasks
