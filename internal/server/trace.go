package server

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/telemetry"
	"github.com/mcptool/mcptool/internal/tool"
)

// Outcome describes the end of a call for telemetry.
func Outcome(call *tool.Call, result *tool.Result) (outcome telemetry.Outcome) {
	if t := call.Tool; t != nil {
		outcome.Name = t.Name
		// A template's URI holds the caller's arguments.
		if t.URITemplate == nil {
			outcome.URI = t.URI
		}
	}
	if result.Err == nil {
		return outcome
	}
	outcome.Failure = string(result.Err.Code)
	if refusal := result.Err.AsProtocolError(call, isStateless(call.Meta)); refusal != nil {
		outcome.RPCCode = refusal.Code
	}
	return outcome
}

// describeCalls is the middleware that tells telemetry of the request behind each call.
func describeCalls(next mcp.MethodHandler) mcp.MethodHandler {
	revisions := mcp.SupportedProtocolVersions()
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		var described telemetry.Request
		switch r := request.(type) {
		case *mcp.CallToolRequest:
			described = describeRequest(r)
		case *mcp.GetPromptRequest:
			described = describeRequest(r)
		case *mcp.ReadResourceRequest:
			described = describeRequest(r)
		default:
			return next(ctx, method, request)
		}
		// A client may ask for any revision, and each would be a new series of the metric.
		if !slices.Contains(revisions, described.Revision) {
			described.Revision = ""
		}
		described.OverHTTP = ctx.Value(http.ServerContextKey) != nil
		return next(telemetry.WithRequest(ctx, described), method, request)
	}
}

func describeRequest[P mcp.Params](r *mcp.ServerRequest[P]) telemetry.Request {
	return telemetry.Request{ID: phrase.Shorten(fmt.Sprint(r.ID.Raw()), 128), Revision: r.ProtocolVersion(), Session: r.Session.ID()}
}
