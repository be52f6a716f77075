package commands

import (
	"github.com/urfave/cli/v3"
)

func (a *app) importCommand() *cli.Command { return nil }
