package server

import (
	"encoding/json"
	"maps"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// An encoded is a result that is JSON already. The SDK's own result types would round large integers,
// and drop the members of an upstream's content that they do not know.
type encoded struct {
	mcp.ResultBase                 // its Meta is what the SDK adds
	body           []byte          // an object with at least one member, and no _meta or resultType
	result         *tool.Result    // stands for body until it is written, so that one which waits its turn is held only once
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

func (e *encoded) size() int {
	if e.result != nil {
		return e.result.Size()
	}
	return len(e.body)
}

func (e *encoded) MarshalJSON() ([]byte, error) {
	body := e.body
	if e.result != nil {
		body = e.result.Append(make([]byte, 0, roomFor(e.result)))
	}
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
		return body, nil
	}
	return append(append(body[:len(body)-1], end...), '}'), nil
}
