package upstream

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/mcptool/mcptool/internal/wire"
)

// An eventStream reads server-sent events.
type eventStream struct {
	limit  int
	lastID string
	retry  time.Duration
}

// read calls handle for each event that has data, until that returns false or body ends.
func (e *eventStream) read(body io.Reader, handle func(name string, data []byte) bool) error {
	in := wire.NewLineReader(body, 4096, func() int { return e.limit })
	name, id, data := "", e.lastID, []byte(nil)
	for {
		line, err := in.Next()
		if _, skipped := errors.AsType[*wire.TooLongError](err); skipped {
			return tooLargeError{e.limit}
		} else if err != nil {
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
				return tooLargeError{e.limit}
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
