package stdio

import (
	"bytes"
	"errors"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcptool/mcptool/internal/server"
	"github.com/mcptool/mcptool/internal/value"
	"github.com/mcptool/mcptool/internal/wire"
)

const methodCancelled = "notifications/cancelled"

// decodeMessage reads requests without copying them, and leaves responses, which are rare, to the SDK.
func decodeMessage(data []byte) (jsonrpc.Message, error) {
	envelope, err := wire.Decode(data)
	if errors.Is(err, wire.ErrNotJSONRPC) || err == nil && envelope.Version != "2.0" {
		return nil, errors.New(`a message is an object with "jsonrpc": "2.0" and a method`)
	}
	if err != nil {
		return nil, err
	}
	id := wire.ParseID(envelope.ID)
	switch {
	case envelope.Method == "" && (envelope.Result != nil || envelope.Error != nil):
		if response, err := jsonrpc.DecodeMessage(data); err == nil {
			return response, nil
		}
		return &jsonrpc.Response{}, nil // Answering a bad answer could go on for ever.
	case envelope.Method == "":
		return nil, errors.New("the message has no method")
	case envelope.ID != nil && !id.IsValid():
		return nil, errors.New("a request's id is a string or an integer")
	}
	if envelope.Method == server.MethodListen {
		if carried := server.CarryTaskIDs(envelope.Params); carried != nil {
			envelope.Params = carried
		}
	}
	return &jsonrpc.Request{ID: id, Method: envelope.Method, Params: envelope.Params}, nil
}

func invalidRequest(id jsonrpc.ID, why string) *jsonrpc.Response {
	return &jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: why}}
}

// unreadable answers data that could not be decoded, under its ID if that can be found.
func unreadable(data []byte, cause error) *jsonrpc.Response {
	id := wire.Identify(data).ID
	if !errors.Is(cause, wire.ErrNotJSON) {
		return invalidRequest(id, cause.Error())
	}
	why := "the line is not JSON: each message is one line"
	if bytes.HasPrefix(data, []byte("Content-Length")) {
		why += ", with no headers"
	}
	return &jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: why}}
}

// encodeMessage returns a message in parts, so that a large result is not copied.
// An error without an ID gets the null that JSON-RPC asks for.
func encodeMessage(message jsonrpc.Message) [][]byte {
	response, isResponse := message.(*jsonrpc.Response)
	if isResponse && response.Error == nil {
		start := append(make([]byte, 0, 64), `{"jsonrpc":"2.0","id":`...)
		start = append(appendID(start, response.ID), `,"result":`...)
		return [][]byte{start, response.Result, []byte("}")}
	}
	encoded, _ := jsonrpc.EncodeMessage(message)
	if isResponse && !response.ID.IsValid() {
		return [][]byte{[]byte(`{"id":null,`), encoded[1:]}
	}
	return [][]byte{encoded}
}

func appendID(out []byte, id jsonrpc.ID) []byte {
	switch raw := id.Raw().(type) {
	case int64:
		return strconv.AppendInt(out, raw, 10)
	case string:
		return value.AppendString(out, raw)
	}
	return append(out, "null"...)
}
