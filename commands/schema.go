package commands

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v3"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/script"
)

func (a *app) schemaCommand() *cli.Command {
	return &cli.Command{
		Name:  "schema",
		Usage: "print the JSON Schema of tools.yaml, for editors",
		Description: `mcptool schema > tools.schema.json
mcptool schema --sdk > tools/mcptool.d.ts`,
		Flags: []cli.Flag{&cli.BoolFlag{Name: "sdk", Usage: "print the TypeScript declarations for scripts"}},
		Action: func(_ context.Context, c *cli.Command) (err error) {
			if c.Bool("sdk") {
				_, err = fmt.Fprint(a.stdout, script.SDK)
			} else {
				_, err = a.stdout.Write(config.JSONSchema())
			}
			return err
		},
	}
}
