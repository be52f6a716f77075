package upstream

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"
)

// tooLarge is the refusal of a message.
type tooLarge struct {
	limit int
	ends  []byte // its start and its end, without the middle
}

func (e *tooLarge) Error() string {
	return fmt.Sprintf("its answer is larger than %d bytes (limits.response raises this)", e.limit)
}

// readLine returns the next line in memory of its own, without the line end.
// One that is too long is skipped, and reported as *tooLarge.
func readLine(in *bufio.Reader, limit int) ([]byte, error) {
	var parts [][]byte
	for size := 0; ; {
		part, err := in.ReadSlice('\n')
		size += len(part)
		if size > limit && len(parts) > 2 {
			parts = append(parts[:1], parts[len(parts)-1])
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			parts = append(parts, bytes.Clone(part))
			continue
		}
		if err != nil && size == 0 {
			return nil, err
		}
		line := bytes.TrimRight(bytes.Join(append(parts, part), nil), "\r\n")
		if size > limit {
			return nil, &tooLarge{limit, line}
		}
		return line, nil
	}
}

// An eventStream reads server-sent events.
type eventStream struct {
	limit  int
	lastID string
	retry  time.Duration
}

// read calls handle for each event that has data, until that returns false or body ends.
func (e *eventStream) read(body io.Reader, handle func(name string, data []byte) bool) error {
	in := bufio.NewReader(body)
	name, id, data := "", e.lastID, []byte(nil)
	for {
		line, err := readLine(in, e.limit)
		if err != nil {
			return err
		}
		field, text, _ := bytes.Cut(line, []byte(":"))
		text = bytes.TrimPrefix(text, []byte(" "))
		switch string(field) {
		case "event":
			name = string(text)
		case "id":
			id = string(text)
		case "retry":
			milliseconds, _ := strconv.ParseUint(string(text), 10, 31)
			e.retry = time.Duration(milliseconds) * time.Millisecond
		case "data":
			if data == nil {
				data = text
			} else {
				data = append(append(data, '\n'), text...)
			}
			if len(data) > e.limit {
				return &tooLarge{limit: e.limit}
			}
		}
		if len(line) == 0 {
			e.lastID = id
			if len(data) > 0 && !handle(name, data) {
				return nil
			}
			name, data = "", nil
		}
	}
}
