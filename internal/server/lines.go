package server

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"runtime"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// A lineReader reads lines of a limited length, in memory that does not grow past the limit.
type lineReader struct {
	in    *bufio.Reader
	limit func() int
}

// A tooLongError stands for a line that was skipped.
type tooLongError struct {
	limit int
	id    jsonrpc.ID // of its request, if that could be found
}

func (e *tooLongError) Error() string {
	return fmt.Sprintf("the request is larger than the limit of %d bytes (limits.request)", e.limit)
}

// next returns a line that is the caller's to keep, without the space or byte order mark around it.
func (r lineReader) next() ([]byte, error) {
	var pieces [][]byte
	for size := 0; ; {
		piece, err := r.in.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		size += len(piece)
		if size-len("\r\n") > r.limit() {
			return nil, r.skip(append(pieces, bytes.Clone(piece)), more)
		}
		if more {
			pieces = append(pieces, bytes.Clone(piece))
			continue
		}
		line := bytes.Join(append(pieces, piece), nil)
		return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\xEF\xBB\xBF"))), err
	}
}

// hasLine reports whether next would return without waiting.
func (r lineReader) hasLine() bool {
	buffered, _ := r.in.Peek(r.in.Buffered())
	return bytes.IndexByte(buffered, '\n') >= 0
}

// skip discards the rest of a line. Clients put the id first or last, so both ends are searched for it.
func (r lineReader) skip(pieces [][]byte, more bool) error {
	tail := bytes.Join(pieces[max(0, len(pieces)-2):], nil)
	for more {
		piece, err := r.in.ReadSlice('\n')
		tail, more = append(append(tail[:0], tail[max(0, len(tail)-512):]...), piece...), errors.Is(err, bufio.ErrBufferFull)
	}
	id := findID(pieces[0])
	if !id.IsValid() {
		id = findLastID(tail)
	}
	return &tooLongError{r.limit(), id}
}

// A lineWriter joins the lines of concurrent writers into few system calls.
type lineWriter struct {
	out    io.Writer
	failed func()

	mu       sync.Mutex
	drained  sync.Cond
	waiting  []byte
	spare    []byte
	flushing bool
}

// maxWaiting is how much may queue for a client that is slow to read, before writers wait too.
const maxWaiting = 1 << 20

func newLineWriter(out io.Writer, failed func()) *lineWriter {
	w := &lineWriter{out: out, failed: failed}
	w.drained.L = &w.mu
	return w
}

// write sends the line that appendLine appends. One writer at a time stays to write for the others.
func (w *lineWriter) write(appendLine func([]byte) []byte, moreToCome bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.waiting) > maxWaiting {
		w.drained.Wait()
	}
	w.waiting = append(appendLine(w.waiting), '\n')
	if w.flushing {
		return
	}
	w.flushing = true
	if moreToCome {
		w.mu.Unlock()
		runtime.Gosched()
		w.mu.Lock()
	}
	w.flush()
}

// stream sends one large line piece by piece. Other lines wait behind it.
func (w *lineWriter) stream(start []byte, pieces iter.Seq[[]byte], end string) {
	w.mu.Lock()
	for w.flushing {
		w.drained.Wait()
	}
	w.flushing = true
	w.mu.Unlock()
	out := bufio.NewWriterSize(w.out, 64<<10) // it keeps its first error
	_, _ = out.Write(start)
	for piece := range pieces {
		_, _ = out.Write(piece)
	}
	_, _ = out.WriteString(end + "\n")
	if out.Flush() != nil {
		w.failed()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush()
}

func (w *lineWriter) flush() {
	for len(w.waiting) > 0 {
		lines := w.waiting
		w.waiting, w.spare = w.spare, nil
		w.drained.Broadcast()
		w.mu.Unlock()
		if _, err := w.out.Write(lines); err != nil {
			w.failed()
		}
		w.mu.Lock()
		if cap(lines) <= maxWaiting {
			w.spare = lines[:0]
		}
	}
	w.flushing = false
	w.drained.Broadcast()
}
