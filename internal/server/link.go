package server

import (
	"context"
	"math"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/tool"
)

// A link is what the requests of one client's connection share, whatever its transport.
type link struct {
	life context.Context // its calls are cancelled when this ends
	held heldResults
	// initialized, if set, is told of the SDK's session once the client has begun it.
	initialized func(*mcp.ServerSession)
}

type linkKey struct{}

// attach returns the context to connect with. The SDK shows its values to every handler.
func (l *link) attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, linkKey{}, l)
}

// followLinks is the middleware that ties each request to its link.
func followLinks(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		tool.GrowStack[[3 << 10]byte]() // The SDK gives each call a goroutine.
		l := ctx.Value(linkKey{}).(*link)
		limited := callUntil(ctx, l.life)
		defer limited.Stop()
		result, err := next(limited, method, request)
		switch r := result.(type) {
		case *encoded:
			l.held.hold(ctx, r)
		case *mcp.InitializeResult:
			if err == nil && l.initialized != nil {
				l.initialized(request.GetSession().(*mcp.ServerSession))
			}
		}
		return result, err
	}
}

// until returns a context that is ctx but also ends when limit does.
func until(ctx, limit context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(limit, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// callUntil is until for a call: it costs next to nothing unless the call waits.
func callUntil(ctx, limit context.Context) *tool.Deadline {
	return tool.WithDeadlineDuring(ctx, limit, math.MaxInt64/2)
}
