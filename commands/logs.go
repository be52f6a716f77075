package commands

import (
	"github.com/urfave/cli/v3"
)

func (a *app) logsCommand() *cli.Command { return nil }
