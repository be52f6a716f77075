package server

import (
	"bytes"
	"context"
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

// No real result starts so: the first key of each is ours or the SDK's.
const standInStart = `{"mcptool/held":`

// hold returns the JSON for the SDK. The result is let go when request ends,
// which the SDK sees to once it has tried to write the answer.
func (h *heldResults) hold(request context.Context, result *tool.Result) (standIn []byte) {
	number := strconv.FormatUint(h.last.Add(1), 10)
	h.results.Store(number, result)
	context.AfterFunc(request, func() { h.results.Delete(number) })
	return []byte(standInStart + number + "}")
}

// take returns the pieces of the result that body stands for, with what was added to body; or nil.
func (h *heldResults) take(body []byte) iter.Seq[[]byte] {
	rest, isStandIn := bytes.CutPrefix(body, []byte(standInStart))
	if !isStandIn {
		return nil
	}
	end := bytes.IndexAny(rest, ",}")
	found, _ := h.results.LoadAndDelete(string(rest[:end]))
	result, ok := found.(*tool.Result)
	if !ok {
		result = tool.Failure(tool.Errorf(tool.Cancelled, "the call was cancelled after it had run"))
	}
	return piecesWithEnd(result, rest[end:])
}

// piecesWithEnd yields a result with end in place of its closing brace.
func piecesWithEnd(result *tool.Result, end []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		// Each piece's last byte goes with the next, so that the closing brace can be left off.
		var carried []byte
		for piece := range result.Pieces {
			if !yield(carried) || !yield(piece[:len(piece)-1]) {
				return
			}
			carried = append(carried[:0], piece[len(piece)-1])
		}
		yield(end)
	}
}
