package server

import (
	"bytes"
	"context"
	"iter"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/mcptool/mcptool/internal/tool"
)

// worthCarrying is the size above which JSON is better carried past the SDK, which scans and copies it several times.
const worthCarrying = 512

// heldResults carries results past the SDK. That gets a stand-in, and the connection writes the result in its place.
type heldResults struct {
	last    atomic.Uint64
	results sync.Map // the stand-in's number to its *held
}

type held struct {
	body   []byte
	large  *tool.Result // if there is no body
	unlink func() bool
}

// No real result starts so: the first key of each is ours or the SDK's.
const standInStart = `{"mcptool/held":`

// hold puts a stand-in in the place of a sizeable result. The result is let go when
// request ends, which the SDK sees to once it has tried to write the answer.
func (h *heldResults) hold(request context.Context, result *encoded) {
	if result.large == nil && len(result.body) <= worthCarrying {
		return
	}
	number := strconv.FormatUint(h.last.Add(1), 10)
	entry := &held{body: result.body, large: result.large}
	h.results.Store(number, entry)
	entry.unlink = context.AfterFunc(request, func() { h.results.Delete(number) })
	result.body = []byte(standInStart + number + "}")
}

// restore takes a result as the SDK wrote it, and whatever follows that. It returns the same with no stand-in:
// whole, or else in pieces if it is large.
func (h *heldResults) restore(written []byte) (whole []byte, pieces iter.Seq[[]byte]) {
	rest, isStandIn := bytes.CutPrefix(written, []byte(standInStart))
	if !isStandIn {
		return written, nil
	}
	cut := bytes.IndexAny(rest, ",}")
	found, _ := h.results.LoadAndDelete(string(rest[:cut]))
	entry, ok := found.(*held)
	if !ok {
		return nil, piecesWithEnd(tool.Failure(tool.Errorf(tool.Cancelled, "the request was cancelled after it had run")), rest[cut:])
	}
	entry.unlink()
	if entry.large != nil {
		return nil, piecesWithEnd(entry.large, rest[cut:])
	}
	if len(entry.body) > maxWaiting { // a long listing
		return nil, slices.Values([][]byte{entry.body[:len(entry.body)-1], rest[cut:]})
	}
	if string(rest[cut:]) == "}" {
		return entry.body, nil
	}
	return slices.Concat(entry.body[:len(entry.body)-1], rest[cut:]), nil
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
