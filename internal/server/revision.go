package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/value"
	"github.com/mcptool/mcptool/internal/wire"
)

// These revisions of MCP changed what a transport must do. Revisions are dates, so they compare as strings.
const (
	FirstWithoutBatches = "2025-06-18"
	FirstStateless      = "2026-07-28"
)

// MethodListen is the request that stays open for notices, in the revisions without sessions.
const MethodListen = "subscriptions/listen"

// isStateless reports whether a request's _meta names a revision without sessions.
func isStateless(meta map[string]any) bool {
	version, _ := meta[mcp.MetaKeyProtocolVersion].(string)
	return version >= FirstStateless
}

// maxBatch bounds a batch, because the SDK starts all of its calls at once.
const maxBatch = 1024

// SplitBatch returns the messages of a JSON array. It fails with wire.ErrNotJSON, or with what to tell the client.
func SplitBatch(data []byte) ([]json.RawMessage, error) {
	if value.TooDeep(data) {
		return nil, value.ErrTooDeep
	}
	var first [maxBatch + 1]json.RawMessage // The decoder discards what does not fit.
	if json.Unmarshal(data, &first) != nil {
		return nil, wire.ErrNotJSON
	}
	count := slices.IndexFunc(first[:], func(item json.RawMessage) bool { return item == nil })
	switch count {
	case 0:
		return nil, errors.New("the batch is empty")
	case -1:
		return nil, fmt.Errorf("a batch holds at most %d messages", maxBatch)
	}
	return first[:count], nil
}
