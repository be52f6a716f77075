package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcptool/mcptool/internal/pattern"
)

// An Identity is what can be told of a message that cannot be decoded, so that nobody is left waiting for it.
type Identity struct {
	ID jsonrpc.ID // not valid if none was found
	// IsResponse tells a response with an ID from a request, and from a line of a log that has an "id".
	IsResponse bool
}

// Identify looks for the ID of a broken message, before the damage and at the very end.
func Identify(data []byte) Identity {
	var found members
	// A message that is merely cut short may end in an inner object, whose "id" is not its own.
	if damaged := found.readStart(data); damaged {
		found.readEnd(data)
	}
	return found.identity()
}

// members holds what could be read of a message's outermost object.
type members struct {
	id   jsonrpc.ID
	keys []any
}

func (m *members) identity() Identity {
	has := func(key any) bool { return slices.Contains(m.keys, key) }
	bare := len(m.keys) == 2 && (has("result") || has("error"))
	return Identity{ID: m.id, IsResponse: m.id.IsValid() && !has("method") && !has("params") && (has("jsonrpc") || bare)}
}

// readStart reads members for as long as it can, and reports whether bad JSON stopped it before data ended.
func (m *members) readStart(data []byte) (damaged bool) {
	in := json.NewDecoder(bytes.NewReader(data))
	if opening, _ := in.Token(); opening != json.Delim('{') {
		return false
	}
	for in.More() {
		key, err := in.Token()
		if err != nil {
			return isDamage(err)
		}
		m.keys = append(m.keys, key)
		var raw json.RawMessage
		if err := in.Decode(&raw); err != nil {
			return isDamage(err)
		}
		// A number at the very end may have lost digits.
		if key == "id" && !m.id.IsValid() && in.InputOffset() < int64(len(data)) {
			m.id = ParseID(raw)
		}
	}
	return false
}

func isDamage(err error) bool {
	return !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF)
}

var closingMembers = pattern.Lazy(`(?:,\s*"(?:id|jsonrpc|method)"\s*:\s*(?:-?\d+|"[^"]*")\s*)+}\s*$`)

// readEnd reads the short members that close an object. Peers that do not put the ID first put it there.
func (m *members) readEnd(data []byte) {
	if closing := closingMembers().Find(lastBytes(data)); closing != nil && m.keys != nil {
		m.readStart(append([]byte("{"), closing[1:]...))
	}
}

func lastBytes(data []byte) []byte { return data[max(0, len(data)-512):] }
