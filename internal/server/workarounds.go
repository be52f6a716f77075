package server

// This file holds all that the SDK offers no documented way to do. Each part has a test in
// workarounds_test.go that fails if the SDK changes, so look here first after an upgrade.

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/tool"
)

// notifyListChanged tells every client that a list has changed, by replacing a dummy in the SDK's registry.
// No client sees the dummy, because lists and calls are answered from the engine.
// The SDK's own NotifyToolListChanged and its like send nothing to clients that have a session.
func notifyListChanged(sdk *mcp.Server, class tool.Class) {
	switch class {
	case tool.Tools:
		sdk.AddTool(&mcp.Tool{Name: "_", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
	case tool.Prompts:
		sdk.AddPrompt(&mcp.Prompt{Name: "_"}, nil)
	case tool.Resources:
		sdk.AddResource(&mcp.Resource{Name: "_", URI: "mcptool:_"}, nil)
	}
}

// addHeaderTool has the SDK compare a tool's Mcp-Param headers with its arguments. The SDK does that only for
// tools in its registry, so this adds one with no handler. It reports a bad x-mcp-header only by panicking.
func addHeaderTool(sdk *mcp.Server, name string, inputSchema json.RawMessage) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	sdk.AddTool(&mcp.Tool{Name: name, InputSchema: inputSchema}, nil)
	return nil
}

type linkKey struct{}

// Attach returns the context with which a transport must connect, or pass on the HTTP request that connects.
// The SDK has no place for a session's own data, but its handlers see the values of that context.
func (l *Link) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, linkKey{}, l)
}

func linkOf(ctx context.Context) *Link { return ctx.Value(linkKey{}).(*Link) }
