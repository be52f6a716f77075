// Package metadata is the built-in tool get_server_metadata.
package metadata

import (
	"context"
	"os"
	"runtime"
	"slices"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/kinds"
	"github.com/mcptool/mcptool/internal/kinds/command"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

type server struct {
	version     string
	authEnabled bool
	commands    func() command.Summary
}

// Add adds get_server_metadata, unless the file turns it off.
func Add(b *kinds.Build, authEnabled bool, commands func() command.Summary) {
	if !b.File.Metadata.Or(true) {
		return
	}
	t := &tool.Tool{Name: "get_server_metadata"}
	t.Title, t.Hints, t.Input = "Describe this server", tool.SelfContained(), schema.Object(nil)
	t.Description = "Returns this server's version and tools, and for those who may run commands its host and their scope."
	t.EveryGroup, t.Reach = true, "this server's version, host and scope"
	t.Run = server{b.Version, authEnabled, commands}.describe
	b.AddBuiltin(t, config.Controls{})
}

func (s server) describe(ctx context.Context, call *tool.Call) (any, error) {
	tools, trusted := []string{}, call.Caller.Owner
	for _, t := range call.Host.Callable(ctx, call) {
		tools = append(tools, t.Name)
		trusted = trusted || t.Name == command.RunCommandName && t.Kind == tool.Builtin
	}
	public := value.Object{{Key: "serverVersion", Value: s.version}, {Key: "authEnabled", Value: s.authEnabled}, {Key: "tools", Value: tools}}
	var down []any
	for _, outage := range call.Host.Outages(ctx, call) {
		down = append(down, value.Object{{Key: "name", Value: outage.Name}, {Key: "error", Value: outage.Why}})
	}
	if down != nil {
		public = append(public, value.Member{Key: "upstreamsDown", Value: down})
	}
	if !trusted {
		return public, nil
	}
	// What the system will not say stays empty.
	hostname, _ := os.Hostname()
	cwd, _ := os.Getwd()
	system, release, version := operatingSystem()
	scope := s.commands()
	list := func(items []string) []string { return append([]string{}, items...) }
	return slices.Concat(value.Object{
		{Key: "platform", Value: runtime.GOOS}, {Key: "type", Value: system}, {Key: "release", Value: release}, {Key: "version", Value: version},
		{Key: "arch", Value: runtime.GOARCH}, {Key: "hostname", Value: hostname}, {Key: "goVersion", Value: runtime.Version()}, {Key: "cwd", Value: cwd},
		{Key: "scopes", Value: list(scope.Include)}, {Key: "excludedScopes", Value: list(scope.Exclude)},
		{Key: "allowedCommands", Value: list(scope.Allow)}, {Key: "disallowedCommands", Value: list(scope.Disallow)},
		{Key: "sandbox", Value: scope.Sandbox},
	}, public), nil
}
