package commands

import (
	"os"
	"path/filepath"

	"github.com/urfave/cli/v3"

	"github.com/mcptool/mcptool/exec"
	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/kinds/command"
)

func scopeFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "include", TakesFile: true, Usage: "add run_command, and let it work in `DIR`"},
		&cli.StringSliceFlag{Name: "exclude", TakesFile: true, Usage: "keep `PATH` out of run_command's reach"},
		&cli.StringSliceFlag{Name: "allow", Usage: "let run_command start only `PROGRAM` ('*' is any)"},
		&cli.StringSliceFlag{Name: "disallow", Usage: "do not let run_command start `PROGRAM`"},
		&cli.BoolFlag{Name: "no-sandbox", Usage: "let run_command's programs reach all that you can"},
	}
}

// scopeOptions reads the flags of run_command. Their paths start from the working directory.
func scopeOptions(c *cli.Command) (flags command.Flags, err error) {
	flags.NoSandbox = c.Bool("no-sandbox")
	for _, flag := range []struct {
		name      string
		into      *[]string
		isProgram bool
	}{
		{"include", &flags.Include, false}, {"exclude", &flags.Exclude, false},
		{"allow", &flags.Allow, true}, {"disallow", &flags.Disallow, true},
	} {
		for _, given := range c.StringSlice(flag.name) {
			// An unset shell variable must not come to mean the working directory.
			if given == "" {
				return flags, usageError(c, "--%s was given an empty value", flag.name)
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
			return flags, usageError(c, "--include takes one folder each time, and %s is not a folder", dir)
		}
	}
	flags.Scope, err = flags.Resolved()
	return flags, err
}
