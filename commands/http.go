package commands

import (
	"context"
	"errors"

	"github.com/urfave/cli/v3"
)

func httpFlags() []cli.Flag { return nil }

func wantsHTTP(*cli.Command) (bool, error) { return false, nil }

func (a *app) serveHTTP(context.Context, *cli.Command) error {
	return errors.New("this build does not serve HTTP")
}
