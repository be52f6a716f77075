// Package calllog keeps the latest tool calls in a SQLite file that several processes share.
package calllog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

const (
	// MaxEntries is how many calls the log holds.
	MaxEntries = 2000

	// A payload is kept whole up to maxPayload bytes. Of a larger one, cutPayload bytes remain.
	maxPayload = 64 << 10
	cutPayload = 2 << 10
	maxName    = 256
)

// An ID names one call among those of all processes. Zero is no call.
type ID uint64

func (id ID) String() string { return fmt.Sprintf("%012x", uint64(id)) }

// ParseID reads what [ID.String] wrote.
func ParseID(text string) (ID, error) {
	n, err := strconv.ParseUint(text, 16, 64)
	if err != nil || n == 0 {
		return 0, fmt.Errorf("%q is not the id of a call", text)
	}
	return ID(n), nil
}

// An Entry is one finished call.
type Entry struct {
	ID       ID // from Log.NewID; Add gives one if it is zero
	Parent   ID // the call that made this one, if any
	Time     time.Time
	Duration time.Duration
	Group    string
	Caller   string
	Client   string
	Tool     string
	Error    bool
	Code     tool.Code // why it failed

	// Arguments are as the client sent them, valid JSON or not. Result is the MCP result as JSON.
	Arguments, Result []byte
	// Private drops both, and records that it did.
	Private bool

	// ArgumentsCut and ResultCut are the full size of a payload that was cut, and else zero. Add sets them.
	ArgumentsCut, ResultCut int
	// Seq is the entry's place in the file, which only grows. Reading sets it.
	Seq int64
}

// IsTool reports whether the entry is a tool's. Others are named prompt:NAME or resource:NAME.
func (e *Entry) IsTool() bool {
	return !strings.HasPrefix(e.Tool, "prompt:") && !strings.HasPrefix(e.Tool, "resource:")
}

// Cut reports whether only the start of a payload was kept.
func (e *Entry) Cut() bool { return e.ArgumentsCut > 0 || e.ResultCut > 0 }

func (e *Entry) payloadSize() int { return len(e.Arguments) + len(e.Result) }

// copyFrom makes e a copy of from that has a bounded size and memory of its own.
func (e *Entry) copyFrom(from *Entry, limit int) {
	arguments, result := e.Arguments, e.Result
	*e = *from
	if e.Private {
		e.Arguments, e.Result = nil, nil
	}
	e.Arguments = copyPayload(arguments, e.Arguments, limit, &e.ArgumentsCut)
	e.Result = copyPayload(result, e.Result, limit, &e.ResultCut)
	e.Group, e.Caller, e.Client, e.Tool = shortName(e.Group), shortName(e.Caller), shortName(e.Client), shortName(e.Tool)
}

// copyPayload copies payload, or only its start if it is over limit. It reuses the memory of spare
// only if that is small, because the backlog does not count unused capacity.
func copyPayload(spare, payload []byte, limit int, cut *int) []byte {
	if len(payload) > limit && *cut == 0 {
		*cut = len(payload)
		return []byte(phrase.Shorten(string(payload[:cutPayload+1]), cutPayload))
	}
	if cap(spare) > cutPayload {
		spare = nil
	}
	return append(spare[:0], payload...)
}

// SetResult keeps the start of a result that is too large to be kept whole, and its size.
func (e *Entry) SetResult(pieces iter.Seq[[]byte]) {
	var start []byte
	for piece := range pieces {
		start = append(start, piece[:min(len(piece), cutPayload+1-len(start))]...)
		e.ResultCut += len(piece)
	}
	e.Result = []byte(phrase.Shorten(string(start), cutPayload))
}

func shortName(name string) string { return phrase.Shorten(name, maxName) }

// MarshalJSON writes the entry as `logs --json` prints it. A payload that was cut,
// or never was JSON, is a string.
func (e Entry) MarshalJSON() ([]byte, error) {
	var parent any
	if e.Parent != 0 {
		parent = e.Parent.String()
	}
	object := value.Object{
		{Key: "id", Value: e.ID.String()},
		{Key: "time", Value: e.Time.UTC().Format("2006-01-02T15:04:05.000000Z")},
		{Key: "group", Value: e.Group},
		{Key: "caller", Value: e.Caller},
		{Key: "client", Value: e.Client},
		{Key: "tool", Value: e.Tool},
		{Key: "arguments", Value: payloadValue(e.Arguments)},
		{Key: "result", Value: payloadValue(e.Result)},
		{Key: "error", Value: e.Error},
		{Key: "duration_ms", Value: float64(e.Duration.Microseconds()) / 1000},
		{Key: "parent", Value: parent},
	}
	if e.Code != "" {
		object = append(object, value.Member{Key: "code", Value: string(e.Code)})
	}
	if e.Private {
		object = append(object, value.Member{Key: "private", Value: true})
	}
	if e.Cut() {
		cut := map[string]any{}
		if e.ArgumentsCut > 0 {
			cut["arguments"] = e.ArgumentsCut
		}
		if e.ResultCut > 0 {
			cut["result"] = e.ResultCut
		}
		object = append(object, value.Member{Key: "cut", Value: cut})
	}
	return value.Encode(object)
}

func payloadValue(payload []byte) any {
	if !utf8.Valid(payload) {
		payload = bytes.ToValidUTF8(payload, []byte("\uFFFD"))
	}
	if len(payload) == 0 || !value.TooDeep(payload) && json.Valid(payload) {
		return json.RawMessage(payload)
	}
	return string(payload)
}

// Text returns what the result says: its text blocks, and a label for each other block.
// Of a cut result it returns the JSON that remains.
func (e *Entry) Text() string {
	var result struct {
		Content []struct{ Type, Text, MIMEType, URI string }
	}
	if json.Unmarshal(e.Result, &result) != nil || len(result.Content) == 0 {
		return string(e.Result)
	}
	parts := make([]string, len(result.Content))
	for i, block := range result.Content {
		parts[i] = block.Text
		if block.Type != "text" {
			parts[i] = "[" + strings.Join(strings.Fields(block.Type+" "+block.MIMEType+" "+block.URI), " ") + "]"
		}
	}
	return strings.Join(parts, "\n")
}
