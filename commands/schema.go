package commands

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v3"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/script"
)

func (a *app) schemaCommand() *cli.Command {
	var sdk bool
	return &cli.Command{
		Name:  "schema",
		Usage: "print the JSON Schema of tools.yaml, for editors",
		Description: `mcptool schema > tools.schema.json
mcptool schema --sdk > tools/mcptool.d.ts`,
		Flags: []cli.Flag{&cli.BoolFlag{Name: "sdk", Destination: &sdk, Usage: "print the TypeScript declarations for scripts"}},
		Action: func(context.Context, *cli.Command) (err error) {
			if sdk {
				_, err = fmt.Fprint(a.stdout, script.SDK)
			} else {
				_, err = a.stdout.Write(config.JSONSchema())
			}
			return err
		},
	}
}
