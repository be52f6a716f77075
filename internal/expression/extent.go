package expression

import (
	"slices"

	"github.com/expr-lang/expr/vm/runtime"

	"github.com/mcptool/mcptool/internal/value"
)

// An Extent is what an expression can read of a JSON value. Decoded whole, JSON takes up to
// forty times its size, most of that for maps.
type Extent struct {
	whole   bool
	names   []string
	members []*Extent // of each name
	// listed is set if the value is counted or indexed. An object that is used so must be decoded whole.
	listed bool
	items  *Extent // nil if only their number is read
}

// member, asList and item each note one use of the value. A nil Extent stands for a value that is
// no part of $result, and they return nil for it.
func (x *Extent) member(name string) *Extent {
	if x == nil {
		return nil
	}
	if !slices.Contains(x.names, name) {
		x.names, x.members = append(x.names, name), append(x.members, &Extent{})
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
		x.items = &Extent{}
	}
	return x.items
}

// Decode returns the parts of data that the expression reads. The value is only good as that
// expression's $result. data must pass [value.Valid], so reading it cannot fail.
func (x *Extent) Decode(data []byte) any {
	r := value.NewReader(data)
	r.Next()
	return x.read(r)
}

func (x *Extent) read(r value.Reader) any {
	switch first := r.Token()[0]; {
	case x == nil:
		r.Skip()
		return nil
	case first == '[' && !x.whole:
		items := []any{}
		_ = r.Items(func() error {
			items = append(items, x.items.read(r))
			return nil
		})
		return items
	case first == '{' && !x.whole && !x.listed:
		return x.readRecord(r)
	}
	whole, _ := r.Value()
	return whole
}

func (x *Extent) readRecord(r value.Reader) (object record) {
	_ = r.Members(func(key []byte, _ int) error {
		i := slices.IndexFunc(x.names, func(name string) bool { return name == string(key) })
		if i < 0 {
			r.Skip()
			return nil
		}
		found := object.find(x.names[i])
		if found == nil {
			found = &field{name: &x.names[i], next: object.first}
			object.first = found
		}
		found.value[0] = x.members[i].read(r)
		return nil
	})
	return object
}

// A record holds the members that an expression reads of an object. It is a linked list, which
// takes 32 bytes a member, where the smallest map takes over 300.
type record struct{ first *field }

type field struct {
	name  *string
	value [1]any
	next  *field
}

func (r record) find(name string) *field {
	f := r.first
	for f != nil && *f.name != name {
		f = f.next
	}
	return f
}

// readMember is the operator . for an object that may be a record. Its arguments are the object,
// the name, and whether the operator is ?. instead. It returns the member in an array of one, so
// that a member that is nil differs from the nil that ends a chain of ?. early.
func readMember(arguments ...any) (any, error) {
	object, isRecord := arguments[0].(record)
	switch {
	case isRecord:
		if found := object.find(arguments[1].(string)); found != nil {
			return &found.value, nil
		}
		return [1]any{}, nil
	case arguments[2] == true && runtime.IsNil(arguments[0]):
		return nil, nil
	}
	return [1]any{runtime.Fetch(arguments[0], arguments[1])}, nil
}
