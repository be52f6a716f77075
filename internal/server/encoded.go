package server

import (
	"encoding/json"
	"maps"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// An encoded is a result that is JSON already, which saves the SDK reflecting over it.
type encoded struct {
	mcp.ResultBase
	body  []byte          // an object with at least one member, and no _meta
	meta  json.RawMessage // the tool's own _meta
	large *tool.Result    // if set, body is left for its stand-in
}

func (e *encoded) MarshalJSON() ([]byte, error) {
	if e.Meta == nil && e.meta == nil {
		return e.body, nil
	}
	return appendEnd(e.body[:len(e.body)-1], e.meta, e.Meta)
}

// appendEnd closes a result with the tool's own _meta and the server's.
// Only stateless requests get the server's, and their results also need a type.
func appendEnd(out []byte, own json.RawMessage, servers mcp.Meta) ([]byte, error) {
	meta := map[string]any{}
	for key, member := range value.Members(own) {
		meta[key] = member
	}
	maps.Copy(meta, servers)
	if servers != nil {
		out = append(out, `,"resultType":"complete"`...)
	}
	out, err := value.Append(append(out, `,"_meta":`...), meta)
	return append(out, '}'), err
}
