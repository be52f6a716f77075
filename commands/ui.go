package commands

import (
	"github.com/urfave/cli/v3"
)

func (a *app) uiCommand() *cli.Command { return nil }
