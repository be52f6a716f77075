package wire

import (
	"encoding/json"
	"errors"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcptool/mcptool/internal/value"
)

// Decode fails with one of these, or with value.ErrTooDeep.
var (
	ErrNotJSON    = errors.New("the message is not JSON")
	ErrNotJSONRPC = errors.New("the message is not JSON-RPC")
)

// An Envelope is a request, a notification or a response. A member that is absent is nil, and one that is null is not.
type Envelope struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result"`
	Error   json.RawMessage `json:"error"`
}

// Decode reads an object that names some version of JSON-RPC. The raw members share data's memory.
// The SDK's decoder is not used because it copies them, and refuses an error whose ID is null.
func Decode(data []byte) (Envelope, error) {
	if value.TooDeep(data) {
		return Envelope{}, value.ErrTooDeep
	}
	var envelope Envelope
	err := value.Unmarshal(data, &envelope)
	switch {
	case err != nil && !value.Valid(data):
		return Envelope{}, ErrNotJSON
	case err != nil || envelope.Version == "":
		return Envelope{}, ErrNotJSONRPC
	}
	return envelope, nil
}

// ParseID reads a string or an integer. Anything else gives an ID that is not valid.
func ParseID(raw []byte) (id jsonrpc.ID) {
	if _, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
		id, _ = jsonrpc.MakeID(json.Number(raw))
	} else if text, ok := value.Plain(json.RawMessage(raw)).(string); ok {
		id, _ = jsonrpc.MakeID(text)
	}
	return id
}
