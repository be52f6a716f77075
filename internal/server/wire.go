package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	fastjson "github.com/segmentio/encoding/json"

	"github.com/mcptool/mcptool/internal/value"
)

func invalid(message string) *jsonrpc.Error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: message}
}

func notJSON(data []byte) *jsonrpc.Error {
	message := "the line is not JSON: each message is one line"
	if bytes.HasPrefix(data, []byte("Content-Length")) {
		message += ", with no headers"
	}
	return &jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: message}
}

// splitLine returns the messages of a line, which holds one or a batch.
func splitLine(line []byte) (items []json.RawMessage, isBatch bool, _ *jsonrpc.Error) {
	switch {
	case value.TooDeep(line):
		return nil, false, invalid(value.ErrTooDeep.Error())
	case line[0] != '[':
		return []json.RawMessage{line}, false, nil
	}
	var first [maxInFlight + 1]json.RawMessage // what does not fit is not kept
	if json.Unmarshal(line, &first) != nil {
		return nil, true, notJSON(line)
	}
	switch count := slices.IndexFunc(first[:], func(item json.RawMessage) bool { return item == nil }); count {
	case 0:
		return nil, true, invalid("the batch is empty")
	case -1:
		return nil, true, invalid(fmt.Sprintf("a batch holds at most %d messages", maxInFlight))
	default:
		return first[:count], true, nil
	}
}

// decodeMessage reads requests without copying them, and leaves responses, which are rare, to the SDK.
func decodeMessage(data []byte) (jsonrpc.Message, *jsonrpc.Error) {
	var wire struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Method  string          `json:"method"`
		Params  json.RawMessage `json:"params"`
		Result  json.RawMessage `json:"result"`
		Error   json.RawMessage `json:"error"`
	}
	rest, err := fastjson.Parse(data, &wire, fastjson.ZeroCopy|fastjson.DontMatchCaseInsensitiveStructFields)
	if (err != nil || len(rest) > 0) && !json.Valid(data) {
		return nil, notJSON(data)
	}
	if err != nil || wire.Version != "2.0" {
		return nil, invalid(`a message is an object with "jsonrpc": "2.0" and a method`)
	}
	id := parseID(wire.ID)
	switch {
	case wire.Method == "" && (wire.Result != nil || wire.Error != nil):
		if response, err := jsonrpc.DecodeMessage(data); err == nil {
			return response, nil
		}
		return &jsonrpc.Response{}, nil // answering a bad answer could go on for ever
	case wire.Method == "":
		return nil, invalid("the message has no method")
	case wire.ID != nil && !id.IsValid():
		return nil, invalid("a request's id is a string or an integer")
	}
	return &jsonrpc.Request{ID: id, Method: wire.Method, Params: wire.Params}, nil
}

// parse reads JSON as the SDK does, except that raw members stay parts of data.
func parse(data []byte, into any) bool {
	_, err := fastjson.Parse(data, into, fastjson.DontCopyRawMessage|fastjson.DontMatchCaseInsensitiveStructFields)
	return err == nil
}

func parseID(raw []byte) (id jsonrpc.ID) {
	if _, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
		id, _ = jsonrpc.MakeID(json.Number(raw))
	} else if text, ok := value.Plain(json.RawMessage(raw)).(string); ok {
		id, _ = jsonrpc.MakeID(text)
	}
	return id
}

// findID looks for the id of a message that cannot be decoded, so that its sender is not left waiting.
func findID(data []byte) jsonrpc.ID {
	tokens := fastjson.NewTokenizer(data)
	for tokens.Next() {
		if tokens.Depth == 1 && tokens.IsKey && string(tokens.Value) == `"id"` && tokens.Next() && tokens.Next() && tokens.Remaining() > 0 {
			return parseID(tokens.Value)
		}
	}
	return jsonrpc.ID{}
}

func findLastID(tail []byte) jsonrpc.ID {
	last := regexp.MustCompile(`,\s*"id"\s*:\s*(-?\d+|"[^"]*")\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?}\s*$`)
	if found := last.FindSubmatch(tail[max(0, len(tail)-512):]); found != nil {
		return parseID(found[1])
	}
	return jsonrpc.ID{}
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

// openResponse appends all of a response but its result and the closing brace.
func openResponse(out []byte, id jsonrpc.ID) []byte {
	return append(appendID(append(out, `{"jsonrpc":"2.0","id":`...), id), `,"result":`...)
}

// appendMessage spares a result a second pass through the encoder, and gives an error without an id the null that JSON-RPC asks for.
func appendMessage(out []byte, message jsonrpc.Message) []byte {
	response, isResponse := message.(*jsonrpc.Response)
	if isResponse && response.Error == nil {
		return append(append(openResponse(out, response.ID), response.Result...), '}')
	}
	encoded, _ := jsonrpc.EncodeMessage(message)
	if isResponse && !response.ID.IsValid() {
		return append(append(out, `{"id":null,`...), encoded[1:]...)
	}
	return append(out, encoded...)
}
