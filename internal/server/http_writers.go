package server

import (
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"net/http"
	"sync"
	"time"
)

// heartbeatInterval is below the idle timeouts of common proxies.
const heartbeatInterval = 25 * time.Second

// A replyWriter answers one POST. It writes large results in place of their stand-ins, and skips the flush
// after a result: the response ends there anyway, so headers, result and end of body leave in one write.
type replyWriter struct {
	http.ResponseWriter
	held        heldResults
	heartbeat   *heartbeatWriter // under it, in a session
	wroteResult bool
}

func (w *replyWriter) Write(event []byte) (int, error) {
	rest, hasID := bytes.CutPrefix(event, []byte("event: message\ndata: {\"jsonrpc\":\"2.0\",\"id\":"))
	id, result, hasResult := bytes.Cut(rest, []byte(`,"result":`))
	if w.wroteResult = hasID && hasResult && json.Valid(id); w.wroteResult {
		// What follows the stand-in, the end of the event too, comes back as the last piece.
		if pieces := w.held.take(result); pieces != nil {
			if _, err := w.ResponseWriter.Write(event[:len(event)-len(result)]); err != nil {
				return 0, err
			}
			return len(event), writePieces(w.ResponseWriter, pieces)
		}
	}
	return w.ResponseWriter.Write(event)
}

func writePieces(w io.Writer, pieces iter.Seq[[]byte]) error {
	for piece := range pieces {
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

func (w *replyWriter) Flush() {
	if !w.wroteResult {
		w.ResponseWriter.(http.Flusher).Flush()
	}
}

// A heartbeatWriter keeps a quiet event stream of a session open through proxies, and finds out when
// its reader has vanished. The SDK does that only for POST, and at the price of a goroutine for each.
type heartbeatWriter struct {
	http.ResponseWriter
	mu      sync.Mutex
	timer   *time.Timer
	stopped bool
}

func (w *heartbeatWriter) Write(event []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.ResponseWriter.Write(event)
}

// Flush also starts the heartbeat, since only a stream is ever flushed.
func (w *heartbeatWriter) Flush() {
	defer w.start()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ResponseWriter.(http.Flusher).Flush()
}

// start must wait until the SDK has set the stream's headers.
func (w *heartbeatWriter) start() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer == nil && !w.stopped {
		w.timer = time.AfterFunc(heartbeatInterval, w.beat)
	}
}

func (w *heartbeatWriter) beat() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped {
		return
	}
	_, _ = io.WriteString(w.ResponseWriter, ":\n\n") // A failure cancels the request.
	w.ResponseWriter.(http.Flusher).Flush()
	w.timer.Reset(heartbeatInterval)
}

func (w *heartbeatWriter) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	if w.timer != nil {
		w.timer.Stop()
	}
}
