package commands

import (
	"github.com/urfave/cli/v3"

	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/tool"
)

func controlFlags() []cli.Flag { return nil }

// stdioTarget returns what stdio serves: the file, or for the group _control the control endpoint.
func stdioTarget(o *opened) (*engine.Engine, tool.View, error) { return o.Engine, o.view, o.ready() }
