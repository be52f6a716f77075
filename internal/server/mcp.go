// Package server serves an engine to MCP clients over stdio and HTTP, and tells them what changed.
package server

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/tool"
)

// firstStateless is the first revision of MCP without sessions.
const firstStateless = "2026-07-28"

// An endpoint is the MCP server of one view. The SDK runs the protocol; lists and calls are
// answered in front of its registry, from the engine.
type endpoint struct {
	life   context.Context
	engine *engine.Engine
	view   tool.View
	server *mcp.Server
	rounds rounds
	// checksHeaders is set once the SDK has a tool whose arguments it compares with headers.
	checksHeaders atomic.Bool

	mu          sync.Mutex
	seen        *engine.Snapshot // what its clients were last told of
	hasListed   bool
	subscribed  map[string][32]byte // the revision of each URI
	headerTools map[string]string   // nil on stdio
}

// newEndpoint serves one view on any number of links. It follows the engine until life ends.
func newEndpoint(life context.Context, e *engine.Engine, view tool.View, overHTTP bool) *endpoint {
	changes, stop := e.Changes()
	p := &endpoint{life: life, engine: e, view: view, seen: e.Now(), subscribed: map[string][32]byte{}}
	p.server = mcp.NewServer(identity(p.seen), &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{
			Tools:     &mcp.ToolCapabilities{ListChanged: true},
			Prompts:   &mcp.PromptCapabilities{ListChanged: true},
			Resources: &mcp.ResourceCapabilities{ListChanged: true, Subscribe: true},
			Logging:   &mcp.LoggingCapabilities{},
		},
		CompletionHandler:  p.complete,
		SubscribeHandler:   p.subscribe,
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
	})
	p.server.AddReceivingMiddleware(followLinks, p.intercept)
	if overHTTP {
		p.headerTools = map[string]string{}
		p.registerHeaderTools(p.seen)
	}
	go func() {
		defer stop()
		for {
			select {
			case <-changes:
				p.announce()
			case <-life.Done():
				return
			}
		}
	}()
	return p
}

func identity(w *engine.Snapshot) *mcp.Implementation {
	return &mcp.Implementation{Name: cmp.Or(w.File.Name.Value, "mcptool"), Version: cmp.Or(w.File.Version.Value, w.Version)}
}

func (p *endpoint) intercept(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		switch r := request.(type) {
		case *mcp.CallToolRequest:
			call := &tool.Call{Name: r.Params.Name, Raw: argumentsOf(r), Meta: r.Params.Meta}
			return p.answer(ctx, r, call, reply{r.Params.RequestState, r.Params.InputResponses})
		case *mcp.GetPromptRequest:
			arguments, _ := json.Marshal(r.Params.Arguments)
			call := &tool.Call{Class: tool.Prompts, Name: r.Params.Name, Raw: arguments, Meta: r.Params.Meta}
			return p.answer(ctx, r, call, reply{r.Params.RequestState, r.Params.InputResponses})
		case *mcp.ReadResourceRequest:
			call := &tool.Call{Class: tool.Resources, Name: r.Params.URI, Meta: r.Params.Meta}
			return p.answer(ctx, r, call, reply{r.Params.RequestState, r.Params.InputResponses})
		case *mcp.ListToolsRequest:
			return p.list(ctx, p.settledForListing(ctx), toolList), nil
		case *mcp.ListPromptsRequest:
			return p.list(ctx, p.engine.Now(), promptList), nil
		case *mcp.ListResourcesRequest:
			return p.list(ctx, p.engine.Now(), resourceList), nil
		case *mcp.ListResourceTemplatesRequest:
			return p.list(ctx, p.engine.Now(), templateList), nil
		}
		result, err := next(ctx, method, request)
		if err != nil {
			return nil, err
		}
		switch r := result.(type) {
		case *mcp.InitializeResult:
			r.Instructions, r.ServerInfo = p.engine.Now().File.Instructions.Value, identity(p.engine.Now())
		case *mcp.DiscoverResult:
			r.Instructions, r.CacheScope = p.engine.Now().File.Instructions.Value, "private"
			r.Meta = mcp.Meta{mcp.MetaKeyServerInfo: identity(p.engine.Now())}
		}
		return result, nil
	}
}

func (p *endpoint) answer(ctx context.Context, request clientRequest, call *tool.Call, given reply) (mcp.Result, error) {
	version, _ := call.Meta[mcp.MetaKeyProtocolVersion].(string)
	stateless := version >= firstStateless
	peer := &client{request: request, meta: call.Meta, stateless: stateless}
	call.View, call.Client = p.view, peer
	var result *tool.Result
	if stateless && (given.state != "" || p.mayAsk(ctx, call)) {
		step, err := p.converse(ctx, call, peer, given)
		if err != nil {
			return nil, err
		}
		if step.result == nil {
			return step.inputRequired()
		}
		call, result = step.call, step.result
	} else {
		result = p.engine.Call(ctx, call)
	}
	if failure := result.Err; failure != nil {
		if failure.Needs != nil && stateless {
			return nil, missingCapability(failure)
		}
		if failure.Code == tool.NotFound || call.Class != tool.Tools {
			return nil, protocolError(call, failure)
		}
	}
	return present(ctx, call, result), nil
}

func (p *endpoint) mayAsk(ctx context.Context, call *tool.Call) bool {
	t, _ := p.engine.Now().Find(ctx, p.view, call.Class, call.Name)
	return t != nil && (t.Interactive || t.Confirm)
}

// protocolError is for what has no result to fail in: an unknown name, a prompt or a resource.
func protocolError(call *tool.Call, failure *tool.Error) error {
	switch {
	case failure.Code == tool.NotFound && call.Class == tool.Resources:
		return mcp.ResourceNotFoundError(call.Name)
	case failure.Code == tool.NotFound, failure.Code == tool.BadArguments, failure.Code == tool.Refused:
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: failure.Message}
	}
	return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: failure.Message}
}
