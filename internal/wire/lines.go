// Package wire reads JSON-RPC from a peer that may send anything: lines of a bounded length, their
// envelopes, and the ID of a message that cannot be read. The server and the upstream client share it.
package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// A LineReader reads lines in memory that does not grow past a limit.
type LineReader struct {
	in    *bufio.Reader
	limit func() int
}

// NewLineReader reads in through a buffer of bufferSize bytes. It calls limit as each line arrives,
// so a limit that changes while it waits applies to the next line.
func NewLineReader(in io.Reader, bufferSize int, limit func() int) *LineReader {
	return &LineReader{bufio.NewReaderSize(in, bufferSize), limit}
}

// A TooLongError stands for a line that was skipped. The lines after it can still be read.
type TooLongError struct {
	Limit int
	Identity
}

func (e *TooLongError) Error() string {
	return fmt.Sprintf("the line is longer than %d bytes", e.Limit)
}

// Next returns a line in memory of its own, without its line end or a byte order mark.
// A last line that has no line end is returned like any other, and the error follows it.
func (r *LineReader) Next() ([]byte, error) {
	var pieces [][]byte
	for size := 0; ; {
		piece, err := r.in.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		size += len(piece)
		limit := r.limit()
		switch {
		case size == 0:
			return nil, err
		case size-len("\r\n") > limit:
			return nil, &TooLongError{limit, r.skip(append(pieces, bytes.Clone(piece)), more)}
		case !more:
			line := bytes.Join(append(pieces, piece), nil)
			return bytes.TrimRight(bytes.TrimPrefix(line, []byte("\uFEFF")), "\r\n"), nil
		}
		pieces = append(pieces, bytes.Clone(piece))
	}
}

// skip discards the rest of a line, and identifies its message by its two ends.
func (r *LineReader) skip(pieces [][]byte, more bool) Identity {
	end := bytes.Join(pieces[max(0, len(pieces)-2):], nil)
	for more {
		piece, err := r.in.ReadSlice('\n')
		more = errors.Is(err, bufio.ErrBufferFull)
		end = append(append(end[:0], lastBytes(end)...), piece...)
	}
	var found members
	found.readStart(pieces[0])
	found.readEnd(end)
	return found.identity()
}
