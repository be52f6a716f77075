package server

import (
	"encoding/json"
	"net/http"
	"slices"
	"unsafe"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// asideHeader carries a call's sizeable arguments past the SDK, which shows a handler the headers of its request.
// No client can send it: a header's name holds no space.
const asideHeader = "arguments set aside"

type callArguments struct {
	Arguments json.RawMessage `json:"arguments"`
}

// setAside returns data with an empty object in place of the arguments, which are a part of it.
func (c callArguments) setAside(data []byte, header http.Header) []byte {
	if len(c.Arguments) <= worthCarrying || c.Arguments[0] != '{' {
		return data
	}
	header[asideHeader] = []string{unsafe.String(&c.Arguments[0], len(c.Arguments))} // A message is never changed.
	// Slices of one array have their capacity up to the same end.
	start := cap(data) - cap(c.Arguments)
	return slices.Concat(data[:start], []byte("{}"), data[start+len(c.Arguments):])
}

// setAsideInBody leaves a body that is unusual in any way for the SDK to judge. readMessage has checked its depth.
func setAsideInBody(body []byte, header http.Header) []byte {
	var message struct {
		Method string        `json:"method"`
		Params callArguments `json:"params"`
	}
	if len(body) <= worthCarrying || !parse(body, &message) || message.Method != "tools/call" {
		return body
	}
	return message.Params.setAside(body, header)
}

func setAsideInRequest(request *jsonrpc.Request) {
	var params callArguments
	if request.Method == "tools/call" && len(request.Params) > worthCarrying && parse(request.Params, &params) {
		extra := &mcp.RequestExtra{Header: http.Header{}}
		request.Params, request.Extra = params.setAside(request.Params, extra.Header), extra
	}
}

func argumentsOf(request *mcp.CallToolRequest) json.RawMessage {
	if request.Extra != nil {
		if aside := request.Extra.Header[asideHeader]; aside != nil {
			return unsafe.Slice(unsafe.StringData(aside[0]), len(aside[0]))
		}
	}
	return request.Params.Arguments
}
