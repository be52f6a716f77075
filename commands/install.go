package commands

import (
	"github.com/urfave/cli/v3"
)

func (a *app) installCommand() *cli.Command { return nil }
