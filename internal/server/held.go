package server

import (
	"bytes"
	"iter"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/mcptool/mcptool/internal/tool"
)

// heldResults carries large results past the SDK, which would copy each several times.
// The SDK gets a stand-in, and the connection writes the result in its place.
type heldResults struct {
	last    atomic.Uint64
	results sync.Map
}

type heldKey struct{}

// No real result starts so: the first key of each is ours or the SDK's.
const standInStart = `{"mcptool/held":`

// standIn returns the JSON for the SDK. Call hold once that is sure to be written.
func (h *heldResults) standIn(result *tool.Result) (body []byte, hold func()) {
	number := strconv.FormatUint(h.last.Add(1), 10)
	return []byte(standInStart + number + "}"), func() { h.results.Store(number, result) }
}

// take returns the pieces of the result that body stands for, with what was added to body; or nil.
func (h *heldResults) take(body []byte) iter.Seq[[]byte] {
	rest, isStandIn := bytes.CutPrefix(body, []byte(standInStart))
	if !isStandIn {
		return nil
	}
	end := bytes.IndexAny(rest, ",}")
	result, _ := h.results.LoadAndDelete(string(rest[:end]))
	return func(yield func([]byte) bool) {
		// Each piece's last byte goes with the next, so that the closing brace can be left off.
		var carried []byte
		for piece := range result.(*tool.Result).Pieces {
			if !yield(carried) || !yield(piece[:len(piece)-1]) {
				return
			}
			carried = append(carried[:0], piece[len(piece)-1])
		}
		yield(rest[end:])
	}
}
