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

func (e *encoded) MarshalJSON() (out []byte, err error) {
	out = e.body
	if e.result != nil {
		out = e.result.Append(make([]byte, 0, roomFor(e.result)))
	}
	out = out[:len(out)-len("}")]
	if e.resultType != "" {
		out = value.AppendString(append(out, `,"resultType":`...), e.resultType)
	}
	if meta := e.meta(); meta != nil {
		out, err = value.Append(append(out, `,"_meta":`...), meta)
	}
	return append(out, '}'), err
}

// meta lays what the SDK adds over the tool's own.
func (e *encoded) meta() map[string]any {
	if e.toolMeta == nil {
		return e.Meta
	}
	meta := map[string]any{}
	for key, member := range value.Members(e.toolMeta) {
		meta[key] = member
	}
	maps.Copy(meta, e.Meta)
	return meta
}
