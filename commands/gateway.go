package commands

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/mcptool/mcptool/internal/kinds"
)

func gatewayFlags() []cli.Flag { return nil }

// gatewayOptions reads the flags. standalone turns off the search for a file.
func gatewayOptions(*cli.Command) (flags kinds.GatewayFlags, standalone bool, err error) {
	return flags, false, nil
}

// checkUpstreams is lint --connect. It adds what it finds to o.Report().
func checkUpstreams(context.Context, *opened) {}
