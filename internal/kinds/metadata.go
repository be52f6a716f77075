package kinds

import (
	"context"
	"os"
	"runtime"
	"slices"

	"github.com/mcptool/mcptool/exec"
	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

func (e *Env) addBuiltins() {
	if e.commands.on {
		e.addRunCommand()
	}
	if e.File.Metadata.Or(true) {
		e.Add(&tool.Tool{
			Name: "get_server_metadata",
			Definition: tool.Definition{
				Title:       "Describe this server",
				Hints:       selfContained(),
				Description: "Returns this server's version and tools, and for those who may run commands its host and their scope.",
				Input:       schema.Object(nil),
			},
			Visibility: tool.Visibility{EveryGroup: true},
			Behaviour:  tool.Behaviour{Run: e.metadata},
			Origin:     tool.Origin{Reach: "this server's version, host and scope"},
		}, config.Controls{})
	}
}

func (e *Env) metadata(ctx context.Context, call *tool.Call) (any, error) {
	tools, trusted := []string{}, call.Caller.Owner
	for _, t := range call.Host.Callable(ctx, call) {
		tools = append(tools, t.Name)
		trusted = trusted || t.Name == runCommandName && t.Kind == tool.Builtin
	}
	public := value.Object{{Key: "serverVersion", Value: e.Version}, {Key: "authEnabled", Value: e.AuthEnabled}, {Key: "tools", Value: tools}}
	if !trusted {
		return public, nil
	}
	// What the system will not say stays empty.
	hostname, _ := os.Hostname()
	cwd, _ := os.Getwd()
	system, release, version := operatingSystem()
	c := &e.commands
	allowed := c.scope.Allow
	if allowed == nil && c.on && !c.unconfined {
		allowed = []string{exec.AnyProgram}
	}
	list := func(items []string) []string { return append([]string{}, items...) }
	return slices.Concat(value.Object{
		{Key: "platform", Value: runtime.GOOS}, {Key: "type", Value: system}, {Key: "release", Value: release}, {Key: "version", Value: version},
		{Key: "arch", Value: runtime.GOARCH}, {Key: "hostname", Value: hostname}, {Key: "goVersion", Value: runtime.Version()}, {Key: "cwd", Value: cwd},
		{Key: "scopes", Value: list(c.scope.Include)}, {Key: "excludedScopes", Value: list(c.scope.Exclude)},
		{Key: "allowedCommands", Value: list(allowed)}, {Key: "disallowedCommands", Value: list(c.scope.Disallow)},
		{Key: "sandbox", Value: e.sandboxName()},
	}, public), nil
}
