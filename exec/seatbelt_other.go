//go:build !linux

package exec

import (
	"context"
	"slices"
)

const seatbeltProgram = "/usr/bin/sandbox-exec"

// seatbelt confines a command on macOS.
type seatbelt struct{}

func (seatbelt) name() string { return "sandbox-exec" }

func (seatbelt) caveats(*layout) []string { return nil }

func (seatbelt) run(ctx context.Context, c Command, opts RunOptions, l *layout) (Result, error) {
	c.Argv = slices.Concat([]string{seatbeltProgram}, seatbeltArguments(l), []string{"--", c.Program}, c.Argv[1:])
	c.Program, opts.Sandbox = seatbeltProgram, nil
	return Run(ctx, c, opts)
}
