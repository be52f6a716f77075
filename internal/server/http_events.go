package server

import (
	"bytes"
	"io"
	"iter"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"

	fastjson "github.com/segmentio/encoding/json"
)

// heartbeatInterval is below the idle timeouts of common proxies.
const heartbeatInterval = 25 * time.Second

const eventStart, eventEnd = "event: message\ndata: ", "\n\n"

// An eventWriter takes the SDK's event stream to a client.
//
//   - A stream that would hold nothing but one result is sent as plain JSON, in one write.
//     The SDK can do that only for all of a handler's requests, and then loses their progress.
//   - A held result is written in place of its stand-in.
//   - A quiet stream has a heartbeat, which keeps proxies from closing it and finds out that its
//     reader has gone. The SDK's is for POST alone, and costs a goroutine for each.
type eventWriter struct {
	out       http.ResponseWriter
	held      *heldResults
	oneResult bool        // the request is a POST of one message
	header    http.Header // the SDK's, which it changes without our lock

	mu        sync.Mutex
	state     writerState
	heartbeat *time.Timer
}

type writerState int

const (
	unwritten writerState = iota
	streaming
	refusingLate // the SDK takes a stream that only had heartbeats for one whose status it can still choose
	plain
	finished
)

// Header starts the heartbeat of a call that has yet to write, since the SDK asks for it once it has read the request.
func (w *eventWriter) Header() http.Header {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.header == nil {
		w.header = http.Header{}
		w.startHeartbeat()
	}
	return w.header
}

func (w *eventWriter) startHeartbeat() {
	if w.heartbeat == nil {
		w.heartbeat = time.AfterFunc(heartbeatInterval, w.beat)
	}
}

func (w *eventWriter) WriteHeader(status int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case status == http.StatusOK:
	case w.state == unwritten:
		w.state = plain
		maps.Copy(w.out.Header(), w.header)
		w.out.WriteHeader(status)
	case w.state == streaming:
		w.state = refusingLate
	}
}

// Write takes one whole event, or the body of a refusal.
func (w *eventWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch w.state {
	case finished:
		return 0, io.ErrClosedPipe
	case plain:
		return w.out.Write(data)
	case refusingLate:
		return len(data), w.writeEvent(bytes.Join([][]byte{[]byte(eventStart), data, []byte(eventEnd)}, nil))
	}
	if id := w.header["Mcp-Session-Id"]; id != nil && w.state == unwritten {
		w.out.Header()["Mcp-Session-Id"] = id
	}
	if w.state == unwritten && w.oneResult {
		if head, result := cutResult(data); result != nil {
			return len(data), w.writePlain(head[len(eventStart):], bytes.TrimSuffix(result, []byte("\n")))
		}
	}
	return len(data), w.writeEvent(data)
}

func (w *eventWriter) writePlain(head, result []byte) error {
	w.state = plain
	header := w.out.Header()
	header["Content-Type"] = jsonContent
	whole, pieces := w.held.restore(result)
	if len(whole) > worthCarrying {
		header["Content-Length"] = []string{strconv.Itoa(len(head) + len(whole))} // net/http counts only a short body
	}
	return writeAll(w.out, head, whole, pieces)
}

func (w *eventWriter) writeEvent(event []byte) error {
	if w.state == unwritten {
		w.state = streaming
		defer w.startHeartbeat() // The SDK's SSE transport never asks for the header.
		w.out.Header().Set("Content-Type", "text/event-stream")
		w.out.Header().Set("Cache-Control", "no-cache, no-transform")
		w.out.Header().Set("X-Accel-Buffering", "no")
	}
	head, result := cutResult(event)
	whole, pieces := w.held.restore(result)
	if err := writeAll(w.out, head, whole, pieces); err != nil {
		return err
	}
	return http.NewResponseController(w.out).Flush()
}

// cutResult cuts an event where its result starts. Any other event is all head.
func cutResult(event []byte) (head, result []byte) {
	rest, hasID := bytes.CutPrefix(event, []byte(eventStart+`{"jsonrpc":"2.0","id":`))
	id, result, hasResult := bytes.Cut(rest, []byte(`,"result":`))
	if !hasID || !hasResult || !fastjson.Valid(id) {
		return event, nil
	}
	return event[:len(event)-len(result)], result
}

// writeAll writes head, and then either whole or pieces.
func writeAll(w io.Writer, head, whole []byte, pieces iter.Seq[[]byte]) error {
	if _, err := w.Write(head); err != nil {
		return err
	}
	if pieces != nil {
		return writePieces(w, pieces)
	}
	_, err := w.Write(whole)
	return err
}

func writePieces(w io.Writer, pieces iter.Seq[[]byte]) error {
	for piece := range pieces {
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

// Flush has nothing to do: events are flushed as they are written.
func (*eventWriter) Flush() {}

func (w *eventWriter) beat() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.state == unwritten || w.state == streaming {
		_ = w.writeEvent([]byte(":" + eventEnd)) // A failure cancels the request.
		w.heartbeat.Reset(heartbeatInterval)
	}
}

// finish must be called before the handler returns.
func (w *eventWriter) finish() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.state == unwritten {
		maps.Copy(w.out.Header(), w.header)
	}
	w.state = finished
	if w.heartbeat != nil {
		w.heartbeat.Stop()
	}
}
