package value

import (
	"bytes"
	"errors"
	"fmt"

	fastjson "github.com/segmentio/encoding/json"
)

// MaxDepth is how deeply the JSON of a request may nest.
const MaxDepth = 200

// ErrTooDeep is the refusal of JSON nested past MaxDepth.
var ErrTooDeep = errors.New("the JSON is nested more than 200 deep")

var errTrailing = errors.New("there is more after the JSON value")

// Decode parses one JSON value into a plain value, in one pass.
func Decode(data []byte) (any, error) { return decode(data, Reader.Value) }

// DecodeWritten is Decode that keeps the order of keys and the spelling of numbers: see [Reader.Written].
func DecodeWritten(data []byte) (any, error) { return decode(data, Reader.Written) }

func decode(data []byte, read func(Reader) (any, error)) (any, error) {
	r := NewReader(data)
	defer r.tokens.Reset(nil)
	if !r.Next() {
		return nil, r.unexpected()
	}
	v, err := read(r)
	if err != nil {
		return nil, err
	}
	if r.Next() || r.Err() != nil {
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
	if len(data) == 0 {
		return nil
	}
	members := map[string]fastjson.RawMessage{} // The library would make room for 64.
	if _, err := fastjson.Parse(data, &members, fastjson.DontCopyRawMessage); err != nil {
		return nil
	}
	return members
}

var errFound = errors.New("found")

// HasMember reports whether valid JSON is an object with this key. It reads no further than the key.
func HasMember(data []byte, name string) bool {
	r := NewReader(data)
	defer r.tokens.Reset(nil)
	return r.Next() && r.tokens.Delim == '{' && errors.Is(r.Members(func(key []byte, _ int) error {
		if string(key) == name {
			return errFound
		}
		r.Skip()
		return nil
	}), errFound)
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
