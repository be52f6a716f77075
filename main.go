// Mcptool turns a tools.yaml into an MCP server.
package main

import (
	"context"
	_ "embed"
	"os"
	"os/signal"
	"syscall"

	"github.com/mcptool/mcptool/commands"
	"github.com/mcptool/mcptool/exec"
)

// version is set by release builds.
var version string

//go:embed tools.yaml.example
var example string

func main() { os.Exit(run()) }

func run() int {
	if code, handled := exec.Main(); handled {
		return code
	}
	if code, handled := commands.Worker(os.Args); handled {
		return code
	}
	defer exec.Shutdown()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	return commands.Main(ctx, os.Args, commands.Build{Version: version, Example: example})
}
