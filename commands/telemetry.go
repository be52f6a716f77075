package commands

import (
	"context"

	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/server"
	"github.com/mcptool/mcptool/internal/telemetry"
	"github.com/mcptool/mcptool/internal/tool"
)

var methods = [...]string{tool.Tools: telemetry.CallTool, tool.Prompts: telemetry.GetPrompt, tool.Resources: telemetry.ReadResource}

// startTelemetry has every call recorded, if the environment asks for that.
func (a *app) startTelemetry(ctx context.Context, options *engine.Options) (stop func()) {
	recorder := telemetry.Start(ctx, a.Version, options.Logger)
	if recorder == nil {
		return func() {}
	}
	options.Trace = func(ctx context.Context, call *tool.Call) (context.Context, func(*tool.Result)) {
		ctx, end := recorder.Begin(ctx, methods[call.Class], call.Meta)
		return ctx, func(result *tool.Result) { end(server.Outcome(call, result)) }
	}
	return recorder.Close
}
