package server

import (
	"encoding/json"
	"maps"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/value"
)

// An encoded is a result that is JSON already. The SDK's own result types would round large integers,
// and drop the members of an upstream's content that they do not know.
type encoded struct {
	mcp.ResultBase                 // its Meta is what the SDK adds
	body           []byte          // an object with at least one member, and no _meta or resultType
	toolMeta       json.RawMessage // the tool's own _meta
	resultType     string          // empty for the revisions that have none
}

// answering gives the result the type that revisions without sessions require, if the request is of one.
func (e *encoded) answering(requestMeta map[string]any) *encoded {
	if isStateless(requestMeta) {
		e.resultType = "complete"
	}
	return e
}

func (e *encoded) MarshalJSON() ([]byte, error) {
	var end []byte
	if e.resultType != "" {
		end = value.AppendString([]byte(`,"resultType":`), e.resultType)
	}
	if e.Meta != nil || e.toolMeta != nil {
		meta := map[string]any{}
		for key, member := range value.Members(e.toolMeta) {
			meta[key] = member
		}
		maps.Copy(meta, e.Meta)
		var err error
		if end, err = value.Append(append(end, `,"_meta":`...), meta); err != nil {
			return nil, err
		}
	}
	if end == nil {
		return e.body, nil
	}
	return append(append(e.body[:len(e.body)-1], end...), '}'), nil
}
