package schema

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/mcptool/mcptool/internal/value"
)

// Respell returns a checked plain value with the order of keys and the digits of written, which is what
// it was decoded from. Every key and value comes from checked, so nothing that the checks did not see,
// such as the first of two values under one key, can be in the result. f may be nil.
func (f *Field) Respell(checked, written any) any {
	if value.HasOneSpelling(checked) {
		return checked
	}
	if f == nil {
		f = &undeclared
	}
	if text, wasText := written.(string); wasText {
		written, _ = value.DecodeWritten([]byte(text))
	}
	switch checked := checked.(type) {
	case map[string]any:
		members, _ := written.(value.Object)
		return f.respellMembers(checked, members)
	case []any:
		items := make([]any, len(checked))
		writtenItems, _ := written.([]any)
		copy(items, writtenItems)
		for i, item := range checked {
			items[i] = f.Items.Respell(item, items[i])
		}
		return items
	case int:
		if slices.Contains(f.Types, "integer") {
			return checked
		}
	}
	if digits, ok := written.(json.Number); ok && value.Plain(digits) == checked {
		return digits
	}
	return checked
}

var undeclared Field

func (f *Field) respellMembers(checked map[string]any, written value.Object) value.Object {
	members := make(value.Object, 0, len(checked))
	places := map[string]int{}
	for _, member := range written {
		if place, repeated := places[member.Key]; repeated {
			members[place] = member
		} else if _, kept := checked[member.Key]; kept {
			places[member.Key] = len(members)
			members = append(members, member)
		}
	}
	if len(members) < len(checked) {
		var declared []string
		for _, property := range f.propertiesFor(checked) {
			declared = append(declared, property.Name)
		}
		for _, name := range append(declared, slices.Sorted(maps.Keys(checked))...) {
			_, placed := places[name]
			if _, added := checked[name]; added && !placed {
				places[name] = len(members)
				members = append(members, value.Member{Key: name})
			}
		}
	}
	for i, member := range members {
		property := f.Property(member.Key)
		if member.Value == nil && property != nil && property.HasDefault {
			member.Value = property.Node.Get("default").Value()
		}
		members[i].Value = property.Respell(checked[member.Key], member.Value)
	}
	return members
}
