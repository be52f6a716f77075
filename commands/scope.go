package commands

import (
	"github.com/urfave/cli/v3"

	"github.com/mcptool/mcptool/internal/kinds"
)

func scopeFlags() []cli.Flag { return nil }

func scopeOptions(*cli.Command) (kinds.ScopeFlags, error) { return kinds.ScopeFlags{}, nil }
