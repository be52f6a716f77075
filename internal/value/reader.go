package value

import (
	"encoding/json"
	"errors"
	"fmt"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/mcptool/mcptool/internal/phrase"
)

var errCutShort = errors.New("the JSON ends too early")

// A Reader walks JSON in the order in which it is written, and builds only what it is asked for.
// Next moves to the first token. Value, Skip, Items and Members each read one value: they start
// at its first token and stop at its last.
type Reader struct {
	tokens *fastjson.Tokenizer
	size   int
}

// NewReader returns a reader that stands before the first token of data.
func NewReader(data []byte) Reader { return Reader{fastjson.NewTokenizer(data), len(data)} }

// Next moves to the next token. It returns false at the end of the data, or when Err is set.
func (r Reader) Next() bool { return r.tokens.Next() }

// Err returns what is wrong with the token at which Next stopped, if anything.
func (r Reader) Err() error { return r.tokens.Err }

// Token returns the token as it is written: a mark such as { or a comma, or a whole scalar.
func (r Reader) Token() []byte { return r.tokens.Value }

// Text returns the content of a string token, and any other token as it is written.
// It may share the data's memory.
func (r Reader) Text() []byte {
	if r.tokens.Value.String() {
		return r.tokens.String()
	}
	return r.tokens.Value
}

// Offset returns where the token starts in the data.
func (r Reader) Offset() int { return r.size - r.tokens.Remaining() - len(r.tokens.Value) }

// Value reads a plain value.
func (r Reader) Value() (any, error) {
	switch r.tokens.Kind().Class() {
	case fastjson.Null:
		return nil, nil
	case fastjson.Bool:
		return r.tokens.Bool(), nil
	case fastjson.Num:
		return number(string(r.tokens.Value)), nil
	case fastjson.String:
		return string(r.tokens.String()), nil
	case fastjson.Array:
		items := []any{}
		err := r.Items(func() error {
			item, err := r.Value()
			items = append(items, item)
			return err
		})
		return items, err
	case fastjson.Object:
		members := map[string]any{}
		return members, r.Members(func(key []byte, _ int) (err error) {
			members[string(key)], err = r.Value()
			return err
		})
	}
	return nil, r.unexpected()
}

// Written reads a value as it is written: each object as an Object, which may repeat a key, and each number as a json.Number.
func (r Reader) Written() (any, error) {
	switch r.tokens.Kind().Class() {
	case fastjson.Num:
		return json.Number(r.tokens.Value), nil
	case fastjson.Array:
		items := []any{}
		err := r.Items(func() error {
			item, err := r.Written()
			items = append(items, item)
			return err
		})
		return items, err
	case fastjson.Object:
		members := Object{}
		err := r.Members(func(key []byte, _ int) error {
			member, err := r.Written()
			members = append(members, Member{string(key), member})
			return err
		})
		return members, err
	}
	return r.Value()
}

// Skip passes over a value, which must be valid.
func (r Reader) Skip() {
	if r.tokens.Delim == 0 {
		return
	}
	for depth := r.tokens.Depth; r.Next(); {
		if r.tokens.Depth == depth {
			return
		}
	}
}

// Items reads an array. It calls read at the first token of each item, and read must read that value.
func (r Reader) Items(read func() error) error { return r.each(']', read) }

// Members reads an object as Items does an array. It also gives read each key, and that key's Offset.
func (r Reader) Members(read func(key []byte, offset int) error) error {
	return r.each('}', func() error {
		if !r.tokens.Value.String() {
			return r.unexpected()
		}
		key, offset := r.tokens.String(), r.Offset()
		if !r.Next() || r.tokens.Delim != ':' || !r.Next() {
			return r.unexpected()
		}
		return read(key, offset)
	})
}

// each calls read at the first token of every element, up to the closing mark.
func (r Reader) each(end fastjson.Delim, read func() error) error {
	if r.tokens.Depth >= MaxDepth {
		return ErrTooDeep
	}
	for first := true; r.Next(); first = false {
		if r.tokens.Delim == end {
			return nil
		}
		if !first && (r.tokens.Delim != ',' || !r.Next()) {
			break
		}
		if err := read(); err != nil {
			return err
		}
	}
	return r.unexpected()
}

// unexpected says why the reader cannot go on from where it stands.
func (r Reader) unexpected() error {
	switch {
	case r.Err() != nil:
		return r.Err()
	case len(r.Token()) == 0:
		return errCutShort
	}
	return fmt.Errorf("unexpected %s in the JSON", phrase.Shorten(string(r.Token()), 20))
}
