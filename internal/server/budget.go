package server

import (
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/inflight"
	"github.com/mcptool/mcptool/internal/value"
	"github.com/mcptool/mcptool/internal/wire"
)

// IsAnswer reports whether a message answers what a waiting call has asked. A response has no method.
func IsAnswer(method string, params []byte) bool {
	switch method {
	case "", "tasks/update":
		return true
	case "tools/call", "prompts/get", "resources/read":
		members := value.Members(params)
		version, _ := value.Plain(value.Members(members["_meta"])[mcp.MetaKeyProtocolVersion]).(string)
		state, _ := value.Plain(members["requestState"]).(string)
		return version >= FirstStateless && state != ""
	}
	return false
}

// HoldsAnswer is IsAnswer for a message that has not been read.
func HoldsAnswer(data []byte) bool {
	envelope, err := wire.Decode(data)
	return err == nil && IsAnswer(envelope.Method, envelope.Params)
}

// Unavailable returns the JSON-RPC error for work that the budget did not take.
func Unavailable(why error) *jsonrpc.Error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: why.Error()}
}

func sizeOf(result mcp.Result) int {
	if answer, ok := result.(*encoded); ok && answer != nil {
		return answer.size()
	}
	return 0
}

func sourceOf(method string, request mcp.Request) inflight.Source {
	if costOf(request) > 0 {
		return inflight.Source{} // A large result may only repeat a large request, which is counted already.
	}
	switch r := request.(type) {
	case *mcp.CallToolRequest:
		return inflight.Source{Method: method, Name: r.Params.Name}
	case *mcp.GetPromptRequest:
		return inflight.Source{Method: method, Name: r.Params.Name}
	}
	return inflight.Source{Method: method}
}
