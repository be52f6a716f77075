package commands

import (
	"os"
	"path/filepath"

	"github.com/urfave/cli/v3"

	"github.com/mcptool/mcptool/exec"
	"github.com/mcptool/mcptool/exec/egress"
	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/kinds/command"
)

// scopeOptions are the flags of run_command.
type scopeOptions struct {
	include, exclude []string
	allow, disallow  []string
	network          []string
	noSandbox        bool
}

func (opts *scopeOptions) flags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "include", Destination: &opts.include, TakesFile: true, Usage: "add run_command, and let it work in `DIR`"},
		&cli.StringSliceFlag{Name: "exclude", Destination: &opts.exclude, TakesFile: true, Usage: "keep `PATH` out of run_command's reach"},
		&cli.StringSliceFlag{Name: "allow", Destination: &opts.allow, Usage: "let run_command start only `PROGRAM` ('*' is any)"},
		&cli.StringSliceFlag{Name: "disallow", Destination: &opts.disallow, Usage: "do not let run_command start `PROGRAM`"},
		&cli.StringSliceFlag{Name: "network", Destination: &opts.network, Usage: "let sandboxed commands reach only `HOST`"},
		&cli.BoolFlag{Name: "no-sandbox", Destination: &opts.noSandbox, Usage: "let run_command's programs reach all that you can"},
	}
}

// resolve checks the flags and makes their paths absolute, starting from the working directory.
func (opts *scopeOptions) resolve() (flags command.Flags, err error) {
	flags.NoSandbox = opts.noSandbox
	for _, flag := range []struct {
		name      string
		values    []string
		into      *[]string
		isProgram bool
	}{
		{"include", opts.include, &flags.Include, false},
		{"exclude", opts.exclude, &flags.Exclude, false},
		{"allow", opts.allow, &flags.Allow, true},
		{"disallow", opts.disallow, &flags.Disallow, true},
	} {
		for _, given := range flag.values {
			// An unset shell variable must not come to mean the working directory.
			if given == "" {
				return flags, usageErrorf("--%s was given an empty value", flag.name)
			}
			if !flag.isProgram || !exec.IsBare(given) {
				if given, err = filepath.Abs(config.ExpandHome(given)); err != nil {
					return flags, err
				}
			}
			*flag.into = append(*flag.into, given)
		}
	}
	for _, dir := range flags.Include {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return flags, usageErrorf("--include takes one folder each time, and %s is not a folder", dir)
		}
	}
	for _, given := range opts.network {
		host, err := egress.ParseHost(given)
		if err != nil {
			return flags, usageErrorf("--network takes one host each time, and %q is not one: %v", given, err)
		}
		flags.Network = append(flags.Network, host)
	}
	flags.Scope, err = flags.Resolved()
	return flags, err
}
