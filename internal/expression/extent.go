package expression

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/mcptool/mcptool/internal/value"
)

// An Extent is what an expression can read of a JSON value. Decoded whole, JSON takes up to
// forty times its size, most of that for maps.
type Extent struct {
	whole   bool
	names   []string
	members []*Extent // of each name
	// listed is set if it is counted or indexed, which can tell of any member of an object.
	listed bool
	items  *Extent // nil if only their number is read
	// record is a struct with a field for each name, which an expression reads as it does a map.
	record func() reflect.Type
}

const fieldPrefix = "Member_"

func newExtent() *Extent {
	x := &Extent{}
	x.record = sync.OnceValue(func() reflect.Type {
		fields := make([]reflect.StructField, len(x.names))
		for i, name := range x.names {
			fields[i] = reflect.StructField{Name: fmt.Sprint(fieldPrefix, i), Type: reflect.TypeFor[any](), Tag: reflect.StructTag(fmt.Sprintf("expr:%q", name))}
		}
		return reflect.StructOf(fields)
	})
	return x
}

// member, asList and item note a use. Of nil, which is no part of the value, they return nil.
func (x *Extent) member(name string) *Extent {
	if x == nil {
		return nil
	}
	if name == "" || name == "-" || strings.HasPrefix(name, fieldPrefix) {
		x.whole = true // no tag can give a field this name
	}
	if !slices.Contains(x.names, name) {
		x.names, x.members = append(x.names, name), append(x.members, newExtent())
	}
	return x.members[slices.Index(x.names, name)]
}

func (x *Extent) asList() *Extent {
	if x != nil {
		x.listed = true
	}
	return x
}

func (x *Extent) item() *Extent {
	if x.asList() == nil {
		return nil
	}
	if x.items == nil {
		x.items = newExtent()
	}
	return x.items
}

// Decode returns a value that the expression cannot tell from the whole of data, and that is fit
// for nothing else. data must be valid JSON.
func (x *Extent) Decode(data []byte) any {
	d := extentDecoder{data, fastjson.NewTokenizer(data)}
	defer d.tokens.Reset(nil)
	d.tokens.Next()
	return d.value(x)
}

// An extentDecoder's methods start at the first token of a value, and stop at its last.
type extentDecoder struct {
	data   []byte
	tokens *fastjson.Tokenizer
}

func (d extentDecoder) value(x *Extent) any {
	switch {
	case x == nil:
		d.skip()
		return nil
	case d.tokens.Delim == '[' && !x.whole:
		return d.array(x)
	case d.tokens.Delim == '{' && !x.whole && !x.listed:
		return d.object(x)
	}
	start := d.position() - len(d.tokens.Value)
	d.skip()
	whole, _ := value.Decode(d.data[start:d.position()])
	return whole
}

func (d extentDecoder) array(x *Extent) []any {
	items := []any{}
	for d.tokens.Next() && d.tokens.Delim != ']' {
		if d.tokens.Delim != ',' {
			items = append(items, d.value(x.items))
		}
	}
	return items
}

func (d extentDecoder) object(x *Extent) any {
	record := reflect.New(x.record())
	for d.tokens.Next() && d.tokens.Delim != '}' {
		if d.tokens.Delim == ',' {
			continue
		}
		i := slices.Index(x.names, string(d.tokens.String()))
		d.tokens.Next() // the colon
		d.tokens.Next()
		if i < 0 {
			d.skip()
		} else {
			*record.Elem().Field(i).Addr().Interface().(*any) = d.value(x.members[i])
		}
	}
	return record.Interface()
}

func (d extentDecoder) skip() {
	if d.tokens.Delim == 0 {
		return
	}
	for depth := d.tokens.Depth; d.tokens.Next(); {
		if d.tokens.Depth == depth {
			return
		}
	}
}

func (d extentDecoder) position() int { return len(d.data) - d.tokens.Remaining() }
