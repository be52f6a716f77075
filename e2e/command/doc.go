// Package command tests the command kind, run_command's rules and get_server_metadata through the binary.
// The sandbox has tests of its own.
package command
