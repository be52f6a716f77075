package server

import (
	"context"
	"math"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/tool"
)

// A Link is what a transport tells an Endpoint about one client's connection.
type Link struct {
	// Life ends when the client's calls must be cancelled.
	Life context.Context
	// Listening, if set, ends when the server takes no more messages, so that no question can be answered.
	Listening context.Context
	// Notify, if set, writes a notification on the stream of a subscription. The SDK sends only the kinds that it knows.
	Notify func(*jsonrpc.Request)
	// Initialized, if set, is given the SDK's session once the client has begun it.
	Initialized func(*mcp.ServerSession)
}

// followLinks is the middleware that ties each request to its link.
func followLinks(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		link := linkOf(ctx)
		limited := CallContext(ctx, link.Life)
		defer limited.Stop()
		result, err := next(limited, method, request)
		_, isInitialize := result.(*mcp.InitializeResult)
		if isInitialize && err == nil && link.Initialized != nil {
			link.Initialized(request.GetSession().(*mcp.ServerSession))
		}
		return result, err
	}
}

// CallContext returns a context that is ctx but also ends with life. It costs next to nothing unless
// the call waits. The caller must Stop it.
func CallContext(ctx, life context.Context) *tool.Deadline {
	return tool.WithDeadlineDuring(ctx, life, math.MaxInt64/2)
}
