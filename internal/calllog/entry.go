// Package calllog keeps tool calls and changes to the server, in a SQLite file or the store, which several processes share.
package calllog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

const (
	// MaxEntries is how many entries the log holds, apart from those that a [Retention] keeps.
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

// An Entry is one finished call, or an event.
type Entry struct {
	ID       ID // from Log.NewID; Add gives one if it is zero
	Parent   ID // the call that made this one, if any
	Time     time.Time
	Duration time.Duration
	Group    string
	Caller   string
	Identity string // tells apart callers of one name; empty if the name is all there is
	Holder   string // whose share of a full log it takes; Caller if empty
	Client   string
	Tool     string
	Event    string // such as token.create. An event has no Tool, and its Arguments are its details.
	Error    bool
	Code     tool.Code // why it failed

	// Arguments are as the client sent them, valid JSON or not. Result is the MCP result as JSON.
	// Meta is the request's _meta.
	Arguments, Result, Meta []byte
	// Private drops all three, and records that it did.
	Private bool

	// These are the full size of a payload that was cut, and else zero. Add sets them.
	ArgumentsCut, ResultCut, MetaCut int
	// Seq is the entry's place in the log, which only grows. Reading sets it.
	Seq int64
}

// SetCaller says who made the entry. A person's identity is their issuer and subject, since they may choose their name.
func (e *Entry) SetCaller(who *tool.Caller) {
	e.Caller, e.Identity = who.Name, who.ID
	if who.Subject != "" {
		e.Identity = phrase.Shorten(who.Issuer+"#"+who.Subject, 4*maxName)
		e.Holder = e.Identity
	}
}

// IsTool reports whether the entry is a tool's. Others are events, or are named prompt:NAME or resource:NAME.
func (e *Entry) IsTool() bool {
	return e.Event == "" && !strings.HasPrefix(e.Tool, "prompt:") && !strings.HasPrefix(e.Tool, "resource:")
}

// Cut reports whether only the start of the arguments or the result was kept.
func (e *Entry) Cut() bool { return e.ArgumentsCut > 0 || e.ResultCut > 0 }

func (e *Entry) payloadSize() int { return len(e.Arguments) + len(e.Result) + len(e.Meta) }

func (e *Entry) holder() string { return cmp.Or(e.Holder, e.Caller) }

// copyFrom makes e a copy of from that has a bounded size and memory of its own.
func (e *Entry) copyFrom(from *Entry, limit int) {
	arguments, result, meta := e.Arguments, e.Result, e.Meta
	*e = *from
	if e.Private {
		e.Arguments, e.Result, e.Meta = nil, nil, nil
	}
	e.Arguments = copyPayload(arguments, e.Arguments, limit, &e.ArgumentsCut)
	e.Result = copyPayload(result, e.Result, limit, &e.ResultCut)
	e.Meta = copyPayload(meta, e.Meta, limit, &e.MetaCut)
	e.Group, e.Caller, e.Client, e.Tool = shortName(e.Group), shortName(e.Caller), shortName(e.Client), shortName(e.Tool)
}

// copyPayload copies payload, or only its start if it is over limit. It reuses the memory of spare
// only if that is small, because the backlog does not count unused capacity.
func copyPayload(spare, payload []byte, limit int, cut *int) []byte {
	if len(payload) > limit && (*cut == 0 || limit < cutPayload) {
		*cut, limit = cmp.Or(*cut, len(payload)), min(limit, cutPayload)
		return []byte(phrase.Shorten(string(payload[:limit+1]), limit))
	}
	if cap(spare) > cutPayload {
		spare = nil
	}
	return append(spare[:0], payload...)
}

// SetResult keeps the start of a result that is too large to be kept whole, and its size.
func (e *Entry) SetResult(pieces iter.Seq[[]byte]) {
	var start []byte
	size := 0
	for piece := range pieces {
		start = append(start, piece[:min(len(piece), cutPayload+1-len(start))]...)
		size += len(piece)
	}
	e.Result, e.ResultCut = []byte(phrase.Shorten(string(start), cutPayload)), size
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
		{Key: "identity", Value: cmp.Or(e.Identity, e.Caller)},
		{Key: "client", Value: e.Client},
		{Key: "tool", Value: e.Tool},
		{Key: "arguments", Value: payloadValue(e.Arguments)},
		{Key: "result", Value: payloadValue(e.Result)},
		{Key: "error", Value: e.Error},
		{Key: "duration_ms", Value: float64(e.Duration.Microseconds()) / 1000},
		{Key: "parent", Value: parent},
	}
	if e.Event != "" {
		object = append(object, value.Member{Key: "event", Value: e.Event})
	}
	if len(e.Meta) > 0 {
		object = append(object, value.Member{Key: "_meta", Value: payloadValue(e.Meta)})
	}
	if e.Code != "" {
		object = append(object, value.Member{Key: "code", Value: string(e.Code)})
	}
	if e.Private {
		object = append(object, value.Member{Key: "private", Value: true})
	}
	if e.Cut() || e.MetaCut > 0 {
		cut := map[string]any{"arguments": e.ArgumentsCut, "result": e.ResultCut, "_meta": e.MetaCut}
		maps.DeleteFunc(cut, func(_ string, size any) bool { return size == 0 })
		object = append(object, value.Member{Key: "cut", Value: cut})
	}
	return value.Encode(object)
}

// Line is MarshalJSON for a stream that a terminal may show.
func (e *Entry) Line() (string, error) {
	line, err := e.MarshalJSON()
	// JSON leaves some control characters unescaped. Printable escapes them in valid JSON, except for DEL.
	return phrase.Printable(string(bytes.ReplaceAll(line, []byte{0x7f}, []byte(`\u007f`)))) + "\n", err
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
