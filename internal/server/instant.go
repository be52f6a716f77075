package server

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	fastjson "github.com/segmentio/encoding/json"

	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/tool"
)

// instantCalls answers, on the goroutine that reads stdio, a session's calls of tools that never wait.
// Such a call cannot be cancelled, report progress or ask anything, so the SDK has nothing to add to it
// but two goroutines and the threads that they wake, which cost more than the call.
type instantCalls struct {
	life    context.Context
	engine  *engine.Engine
	view    tool.View
	out     *lineWriter
	client  tool.Client // nil until a session has begun
	answers []byte      // lines that are not written yet
}

// answer reports whether it took the request. Whatever is unusual about one is left to the SDK.
func (c *instantCalls) answer(request *jsonrpc.Request, session *mcp.ServerSession) bool {
	if request.Method != "tools/call" || !c.inSession(session) {
		return false
	}
	var params struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
		Meta      map[string]any  `json:"_meta"`
	}
	_, err := fastjson.Parse(request.Params, &params, fastjson.DontCopyRawMessage|fastjson.DontMatchCaseInsensitiveStructFields)
	if err != nil || params.Meta[mcp.MetaKeyProtocolVersion] != nil || !c.engine.Now().IsInstant(params.Name) {
		return false
	}
	call := &tool.Call{View: c.view, Name: params.Name, Raw: params.Arguments, Meta: params.Meta, Client: c.client}
	if result := c.engine.Call(c.life, call); result.IsError && result.Err.Code == tool.NotFound {
		c.answers = appendMessage(c.answers, &jsonrpc.Response{ID: request.ID, Error: protocolError(call, result.Err)})
	} else if result.Size() > tool.Large {
		c.flush()
		c.out.stream(openResponse(nil, request.ID), result.Pieces, "}")
		return true
	} else {
		c.answers = append(result.Append(openResponse(c.answers, request.ID)), '}')
	}
	c.answers = append(c.answers, '\n')
	return true
}

func (c *instantCalls) inSession(session *mcp.ServerSession) bool {
	if c.client == nil && session != nil {
		if began := session.InitializeParams(); began != nil && began.ProtocolVersion < firstStateless && began.ClientInfo != nil {
			c.client = tool.Silent(began.ClientInfo.Name)
		}
	}
	return c.client != nil
}

func (c *instantCalls) flush() {
	if len(c.answers) == 0 {
		return
	}
	c.out.write(func(waiting []byte) []byte { return append(waiting, c.answers[:len(c.answers)-1]...) }, false)
	if c.answers = c.answers[:0]; cap(c.answers) > maxWaiting {
		c.answers = nil
	}
}
