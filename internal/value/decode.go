package value

import (
	"bytes"
	"errors"
	"fmt"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/mcptool/mcptool/internal/phrase"
)

// MaxDepth is how deeply the JSON of a request may nest.
const MaxDepth = 200

// ErrTooDeep is the refusal of JSON nested past MaxDepth.
var ErrTooDeep = errors.New("the JSON is nested more than 200 deep")

var (
	errCutShort = errors.New("the JSON ends too early")
	errTrailing = errors.New("there is more after the JSON value")
)

// Decode parses one JSON value into a plain value, in one pass.
func Decode(data []byte) (any, error) {
	d := decoder{tokens: fastjson.NewTokenizer(data)}
	defer d.tokens.Reset(nil)
	if err := d.next(); err != nil {
		return nil, err
	}
	v, err := d.value(0)
	if err != nil {
		return nil, err
	}
	if d.tokens.Next() || d.tokens.Err != nil {
		return nil, errTrailing
	}
	return v, nil
}

// DecodeObject is Decode for what must be an object. No input, or null, is an empty object.
func DecodeObject(data []byte) (map[string]any, error) {
	if len(data) == 0 {
		return map[string]any{}, nil
	}
	v, err := Decode(data)
	if err != nil {
		return nil, err
	}
	switch v := v.(type) {
	case nil:
		return map[string]any{}, nil
	case map[string]any:
		return v, nil
	}
	return nil, fmt.Errorf("%s is not an object", Brief(v))
}

// Unmarshal reads one JSON value into a struct, slice or map. Keys match in their exact case, and raw members
// share data's memory. data must not be TooDeep.
func Unmarshal(data []byte, into any) error {
	rest, err := fastjson.Parse(data, into, fastjson.DontCopyRawMessage|fastjson.DontMatchCaseInsensitiveStructFields)
	if err == nil && len(rest) > 0 {
		return errTrailing
	}
	return err
}

// Valid reports whether data is one JSON value that is not TooDeep.
func Valid(data []byte) bool { return !TooDeep(data) && fastjson.Valid(data) }

// Members splits a JSON object into its raw members, which share data's memory.
// It returns nil for anything but an object.
func Members(data []byte) map[string]fastjson.RawMessage {
	var members map[string]fastjson.RawMessage
	if _, err := fastjson.Parse(data, &members, fastjson.DontCopyRawMessage); err != nil {
		return nil
	}
	return members
}

// TooDeep reports whether data nests past MaxDepth. Parsers that recurse must not see such data.
func TooDeep(data []byte) bool {
	if len(data) <= MaxDepth || bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= MaxDepth {
		return false
	}
	tokens := fastjson.NewTokenizer(data)
	defer tokens.Reset(nil)
	for tokens.Next() {
		if (tokens.Delim == '{' || tokens.Delim == '[') && tokens.Depth >= MaxDepth {
			return true
		}
	}
	return false
}

type decoder struct{ tokens *fastjson.Tokenizer }

func (d decoder) next() error {
	if d.tokens.Next() {
		return nil
	}
	if d.tokens.Err != nil {
		return d.tokens.Err
	}
	return errCutShort
}

func (d decoder) unexpected() error {
	return fmt.Errorf("unexpected %s in the JSON", phrase.Shorten(string(d.tokens.Value), 20))
}

func (d decoder) value(depth int) (any, error) {
	switch d.tokens.Kind().Class() {
	case fastjson.Null:
		return nil, nil
	case fastjson.Bool:
		return d.tokens.Bool(), nil
	case fastjson.Num:
		return number(string(d.tokens.Value)), nil
	case fastjson.String:
		return string(d.tokens.String()), nil
	case fastjson.Array:
		items := []any{}
		err := d.each(']', depth, func() error {
			item, err := d.value(depth + 1)
			items = append(items, item)
			return err
		})
		return items, err
	case fastjson.Object:
		members := map[string]any{}
		return members, d.each('}', depth, func() error { return d.member(members, depth+1) })
	}
	return nil, d.unexpected()
}

func (d decoder) member(into map[string]any, depth int) (err error) {
	if !d.tokens.Value.String() {
		return d.unexpected()
	}
	key := string(d.tokens.String())
	if err := d.next(); err != nil {
		return err
	}
	if d.tokens.Delim != ':' {
		return d.unexpected()
	}
	if err := d.next(); err != nil {
		return err
	}
	into[key], err = d.value(depth)
	return err
}

// each calls read at the first token of every element, up to the closing delimiter.
func (d decoder) each(end fastjson.Delim, depth int, read func() error) error {
	if depth >= MaxDepth {
		return ErrTooDeep
	}
	if err := d.next(); err != nil || d.tokens.Delim == end {
		return err
	}
	for {
		if err := read(); err != nil {
			return err
		}
		if err := d.next(); err != nil || d.tokens.Delim == end {
			return err
		}
		if d.tokens.Delim != ',' {
			return d.unexpected()
		}
		if err := d.next(); err != nil {
			return err
		}
	}
}
