package commands

import (
	"github.com/urfave/cli/v3"
)

func (a *app) tokenCommand() *cli.Command { return nil }
