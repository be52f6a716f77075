package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v3"

	"github.com/mcptool/mcptool/internal/config"
)

func (a *app) initCommand() *cli.Command {
	var opts fileOptions
	return &cli.Command{
		Name:  "init",
		Usage: "write a starter tools.yaml, and a schema for your editor",
		Description: `mcptool init
mcptool init -c mocks/shop.yaml`,
		Flags:  []cli.Flag{opts.configFlag()},
		Action: func(context.Context, *cli.Command) error { return a.writeStarter(opts.config) },
	}
}

func (a *app) writeStarter(named string) error {
	path := config.ExpandHome(cmp.Or(named, "tools.yaml"))
	if _, err := os.Lstat("tools.yml"); err == nil && named == "" {
		path = "tools.yml" // a new tools.yaml would hide it
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := createFile(path, []byte(a.Example)); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already, and is left as it is", path)
	} else if err != nil {
		return err
	}
	if err := createFile(filepath.Join(filepath.Dir(path), "tools.schema.json"), config.JSONSchema()); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	flag := ""
	if named != "" {
		flag = " -c " + named
	}
	a.say("Wrote %s. Next:\n  mcptool list%[2]s\n  mcptool call%[2]s add a=2 b=3\n  mcptool install%[2]s CLIENT", path, flag)
	return nil
}

func createFile(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
