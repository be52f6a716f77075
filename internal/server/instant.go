package server

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/tool"
)

// instantCalls answers, on the goroutine that reads stdio, calls of tools that never wait.
// Such a call cannot be cancelled, report progress or ask anything, so the SDK has nothing to add to it
// but two goroutines and the threads that they wake, which cost more than the call.
type instantCalls struct {
	life    context.Context
	engine  *engine.Engine
	view    tool.View
	out     *lineWriter
	answers []byte // lines that are not written yet

	serverMeta   mcp.Meta
	statelessEnd []byte // of a result with no _meta of its own
}

func newInstantCalls(life context.Context, e *engine.Engine, view tool.View, out *lineWriter) *instantCalls {
	return &instantCalls{life: life, engine: e, view: view, out: out, serverMeta: mcp.Meta{mcp.MetaKeyServerInfo: identity(e.Now())}}
}

// answer reports whether it took the request. Whatever is unusual about one is left to the SDK.
func (c *instantCalls) answer(request *jsonrpc.Request, began *mcp.InitializeParams) bool {
	if request.Method != "tools/call" || began == nil {
		return false
	}
	var params struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
		Meta      json.RawMessage `json:"_meta"`
		State     json.RawMessage `json:"requestState"`
		Answers   json.RawMessage `json:"inputResponses"`
	}
	if !parse(request.Params, &params) || params.State != nil || params.Answers != nil || !c.engine.Now().IsInstant(params.Name) {
		return false
	}
	call := &tool.Call{View: c.view, Name: params.Name, Raw: params.Arguments}
	if params.Meta != nil && !parse(params.Meta, &call.Meta) {
		return false
	}
	var sender *mcp.Implementation
	stateless := call.Meta[mcp.MetaKeyProtocolVersion] != nil
	if stateless {
		sender = statelessSender(params.Meta)
	} else if began.ProtocolVersion < firstStateless {
		sender = began.ClientInfo
	}
	if sender == nil {
		return false
	}
	call.Client = tool.Silent(sender.Name)
	c.appendAnswer(request.ID, call, c.engine.Call(c.life, call), stateless)
	return true
}

// statelessSender returns nil unless meta has all that a stateless request carries, and in its proper shape.
func statelessSender(meta json.RawMessage) *mcp.Implementation {
	var declared struct {
		Version      string                  `json:"io.modelcontextprotocol/protocolVersion"`
		Sender       *mcp.Implementation     `json:"io.modelcontextprotocol/clientInfo"`
		Capabilities *mcp.ClientCapabilities `json:"io.modelcontextprotocol/clientCapabilities"`
	}
	if !parse(meta, &declared) || declared.Version != firstStateless || declared.Capabilities == nil {
		return nil
	}
	return declared.Sender
}

func (c *instantCalls) appendAnswer(id jsonrpc.ID, call *tool.Call, result *tool.Result, stateless bool) {
	if result.IsError && result.Err.Code == tool.NotFound {
		c.answers = append(appendMessage(c.answers, &jsonrpc.Response{ID: id, Error: protocolError(call, result.Err)}), '\n')
		return
	}
	end := []byte("}")
	if stateless {
		result, end = c.splitEnd(result)
	}
	if result.Size() > tool.Large {
		c.flush()
		c.out.stream(openResponse(nil, id), piecesWithEnd(result, end), "}")
		return
	}
	line := result.Append(openResponse(c.answers, id))
	c.answers = append(append(line[:len(line)-1], end...), "}\n"...)
}

// splitEnd returns a result without its _meta, and the end that it has in a stateless answer.
func (c *instantCalls) splitEnd(result *tool.Result) (_ *tool.Result, end []byte) {
	if result.Meta != nil {
		end, _ = appendEnd(nil, result.Meta, c.serverMeta) // Neither holds anything that JSON cannot.
		return withoutMeta(result), end
	}
	if c.statelessEnd == nil {
		c.statelessEnd, _ = appendEnd(nil, nil, c.serverMeta)
	}
	return result, c.statelessEnd
}

func (c *instantCalls) flush() {
	if len(c.answers) == 0 {
		return
	}
	c.out.write(func(waiting []byte) []byte { return append(waiting, c.answers[:len(c.answers)-1]...) }, false)
	c.answers = c.answers[:0]
	if cap(c.answers) > maxWaiting {
		c.answers = nil
	}
}
