package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	fastjson "github.com/segmentio/encoding/json"
)

// An expression can build a value that shares its parts, and so is far larger written out than in memory.
const (
	maxEncodedBytes = 256 << 20
	maxEncodedDepth = 1000
)

var errTooLarge = errors.New("the value is too large or too deeply nested to send")

// Encode returns v as compact JSON. The keys of a map are sorted.
func Encode(v any) ([]byte, error) { return Append(make([]byte, 0, 64), v) }

// Append appends v to out as compact JSON. A json.RawMessage must be valid.
func Append(out []byte, v any) ([]byte, error) { return appendValue(out, v, 0) }

// AppendString appends text as a JSON string.
func AppendString(out []byte, text string) []byte {
	return fastjson.AppendEscape(slices.Grow(out, len(text)+2), text, 0)
}

func appendValue(out []byte, v any, depth int) (_ []byte, err error) {
	if depth > maxEncodedDepth || len(out) > maxEncodedBytes {
		return nil, errTooLarge
	}
	switch v := v.(type) {
	case nil:
		return append(out, "null"...), nil
	case string:
		return AppendString(out, v), nil
	case int:
		return strconv.AppendInt(out, int64(v), 10), nil
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return nil, fmt.Errorf("the value is %v, which JSON cannot hold (a division by zero?)", v)
		}
	case json.Number:
		return append(out, v...), nil
	case json.RawMessage:
		return appendCompact(out, v)
	case time.Duration:
		return AppendString(out, v.String()), nil
	case []any:
		out = append(out, '[')
		for i, item := range v {
			if out, err = appendValue(comma(out, i), item, depth+1); err != nil {
				return nil, err
			}
		}
		return append(out, ']'), nil
	case Object:
		return appendObject(out, v, depth)
	case map[string]any:
		return appendMap(out, v, depth)
	}
	return appendOther(out, v, depth)
}

func appendObject(out []byte, object Object, depth int) (_ []byte, err error) {
	out = append(out, '{')
	for i, member := range object {
		out = append(AppendString(comma(out, i), member.Key), ':')
		if out, err = appendValue(out, member.Value, depth+1); err != nil {
			return nil, err
		}
	}
	return append(out, '}'), nil
}

func appendMap(out []byte, members map[string]any, depth int) ([]byte, error) {
	object := make(Object, 0, len(members))
	for key, member := range members {
		object = append(object, Member{key, member})
	}
	slices.SortFunc(object, func(a, b Member) int { return strings.Compare(a.Key, b.Key) })
	return appendObject(out, object, depth)
}

// appendOther also writes a map with keys of any type, as an expression's groupBy and fromPairs return.
func appendOther(out []byte, v any, depth int) ([]byte, error) {
	m := reflect.ValueOf(v)
	if m.Kind() != reflect.Map || m.Type().Key().Kind() != reflect.Interface {
		return fastjson.Append(out, v, fastjson.SortMapKeys)
	}
	object := make(map[string]any, m.Len())
	for key, item := range m.Seq2() {
		text, err := Text(key.Interface())
		if err != nil {
			return nil, err
		}
		object[text] = item.Interface()
	}
	return appendMap(out, object, depth)
}

func appendCompact(out []byte, raw json.RawMessage) ([]byte, error) {
	if len(raw) == 0 {
		return append(out, "null"...), nil
	}
	if !bytes.ContainsAny(raw, "\n\r\t") && !bytes.Contains(raw, []byte(`": `)) && !bytes.Contains(raw, []byte(", ")) && raw[0] != ' ' {
		return append(out, raw...), nil
	}
	return AppendTokens(slices.Grow(out, len(raw)), raw)
}

// AppendTokens appends data without any of the space between its tokens.
func AppendTokens(out, data []byte) ([]byte, error) {
	tokens := fastjson.NewTokenizer(data)
	for tokens.Next() {
		out = append(out, tokens.Value...)
	}
	return out, tokens.Err
}

func comma(out []byte, index int) []byte {
	if index == 0 {
		return out
	}
	return append(out, ',')
}
