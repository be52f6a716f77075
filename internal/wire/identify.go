package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcptool/mcptool/internal/pattern"
)

// An Identity is what can be told of a message that cannot be decoded, so that nobody is left waiting for it.
type Identity struct {
	ID jsonrpc.ID // not valid if none was found
	// IsResponse is set if the message has an ID and only the keys of a response. A request has others,
	// and so has a line of a log.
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

// members sums up the outermost members that could be read.
type members struct {
	isObject     bool
	id           jsonrpc.ID
	responseKeys bool
	otherKeys    bool
}

func (m *members) identity() Identity {
	return Identity{ID: m.id, IsResponse: m.id.IsValid() && m.responseKeys && !m.otherKeys}
}

// readStart reads members for as long as it can, and reports whether bad JSON stopped it before data ended.
func (m *members) readStart(data []byte) (damaged bool) {
	in := json.NewDecoder(bytes.NewReader(data))
	if opening, _ := in.Token(); opening != json.Delim('{') {
		return false
	}
	m.isObject = true
	for in.More() {
		key, err := in.Token()
		if err != nil {
			return isDamage(err)
		}
		if key == "jsonrpc" || key == "result" || key == "error" {
			m.responseKeys = true
		} else if key != "id" {
			m.otherKeys = true
		}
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
	if closing := closingMembers().Find(lastBytes(data)); closing != nil && m.isObject {
		m.readStart(append([]byte("{"), closing[1:]...))
	}
}

func lastBytes(data []byte) []byte { return data[max(0, len(data)-512):] }
