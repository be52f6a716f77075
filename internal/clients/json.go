package clients

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/mcptool/mcptool/internal/value"
)

// jsonFormat is JSON that may have comments and trailing commas.
type jsonFormat struct{}

// parseJSON takes a file with nothing but comments for an empty object.
func parseJSON(text string) (hujson.Value, error) {
	if !strings.HasSuffix(text, "\n") && text != "" {
		text += lineEnd(text) // which also ends a last comment
	}
	if hujson.Extra(text).IsValid() {
		text += "{}" + lineEnd(text)
	}
	root, err := hujson.Parse([]byte(text))
	if err != nil {
		return root, errors.New("not valid JSON: " + strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return root, nil
}

func (jsonFormat) decode(text string) (map[string]any, error) {
	root, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	data, err := plain(root)
	object, isObject := data.(map[string]any)
	if err == nil && !isObject {
		err = errors.New("the file must hold a JSON object")
	}
	return object, err
}

func plain(v hujson.Value) (any, error) {
	v = v.Clone()
	v.Minimize()
	return value.Decode(v.Pack())
}

func (jsonFormat) edit(text, section, name string, e entry) (string, error) {
	root, err := parseJSON(text)
	if err != nil {
		return "", err
	}
	top := root.Value.(*hujson.Object)
	l := layout{newline: lineEnd(text), step: "  "}
	if len(top.Members) > 0 {
		l.step = cmp.Or(indentOf(top.Members[0].Name.BeforeExtra), l.step)
	}
	switch held := member(top, section); {
	case held == nil || held.Value.Kind() != '{':
		err = l.set(top, section, entry{name: e})
	case e == nil:
		removeMember(held.Value.(*hujson.Object), name)
	default:
		err = l.inside(top).set(held.Value.(*hujson.Object), name, e)
	}
	edited := root.String()
	if strings.HasSuffix(text, "}") && !hujson.Extra(text+"\n").IsValid() {
		edited = strings.TrimSuffix(edited, l.newline) // which parseJSON added
	}
	return edited, err
}

// A layout is how the lines around an object are written.
type layout struct{ newline, step, indent string }

// inside is the layout of an object's members.
func (l layout) inside(object *hujson.Object) layout {
	l.indent += l.step
	if n := len(object.Members); n > 0 {
		l.indent = cmp.Or(indentOf(object.Members[n-1].Name.BeforeExtra), l.indent)
	}
	return l
}

// set gives key a value, and touches only the parts of an old value that differ.
func (l layout) set(object *hujson.Object, key string, want any) error {
	inner := l.inside(object)
	old := member(object, key)
	if old != nil {
		if have, err := plain(*old); err != nil || reflect.DeepEqual(have, want) {
			return err
		}
		oldObject, wasObject := old.Value.(*hujson.Object)
		if wantObject, isObject := want.(entry); wasObject && isObject {
			return inner.update(oldObject, wantObject)
		}
	}
	encoded, err := value.Encode(ordered(want))
	var text bytes.Buffer
	if err = cmp.Or(err, json.Indent(&text, encoded, inner.indent, l.step)); err != nil {
		return err
	}
	fresh, err := hujson.Parse(bytes.ReplaceAll(text.Bytes(), []byte("\n"), []byte(l.newline)))
	if old != nil {
		old.Value = fresh.Value
	} else {
		l.add(object, key, fresh)
	}
	return err
}

func (l layout) update(object *hujson.Object, want entry) error {
	for _, m := range slices.Clone(object.Members) {
		if _, kept := want[nameOf(m)]; !kept {
			removeMember(object, nameOf(m))
		}
	}
	for _, key := range orderedKeys(want) {
		if err := l.set(object, key, want[key]); err != nil {
			return err
		}
	}
	return nil
}

// add appends a member below the comments that end the object.
func (l layout) add(object *hujson.Object, key string, v hujson.Value) {
	tail := string(object.AfterExtra)
	if n := len(object.Members); n > 0 && object.Members[n-1].Value.AfterExtra != nil {
		v.AfterExtra = hujson.Extra{} // keeps the trailing comma
	}
	comments := strings.TrimRight(tail, " \t\r\n")
	before, closing := comments+l.newline+l.inside(object).indent, tail[len(comments):]
	if len(object.Members) == 0 && !strings.Contains(closing, "\n") {
		closing = l.newline + l.indent
	}
	v.BeforeExtra = hujson.Extra(" ")
	object.Members = append(object.Members,
		hujson.ObjectMember{Name: hujson.Value{BeforeExtra: hujson.Extra(before), Value: hujson.String(key)}, Value: v})
	object.AfterExtra = hujson.Extra(closing)
}

// removeMember keeps the comments around a member, since they may be about its neighbour.
func removeMember(object *hujson.Object, key string) {
	for i, m := range slices.Backward(object.Members) {
		if nameOf(m) != key {
			continue
		}
		object.Members = slices.Delete(object.Members, i, i+1)
		next := &object.AfterExtra
		if i < len(object.Members) {
			next = &object.Members[i].Name.BeforeExtra
		} else if i > 0 && m.Value.AfterExtra == nil {
			// The new last member must not gain a trailing comma, which strict parsers refuse.
			last := &object.Members[i-1].Value
			m.Name.BeforeExtra = slices.Concat(last.AfterExtra, m.Name.BeforeExtra)
			last.AfterExtra = nil
		}
		above := m.Name.BeforeExtra
		if !m.Value.AfterExtra.IsStandard() {
			above = slices.Concat(above, m.Value.AfterExtra)
		}
		if bytes.ContainsRune(*next, '\n') && !bytes.Contains(*next, []byte("/*")) || i == len(object.Members) && above.IsStandard() {
			above = bytes.TrimRight(above, " \t\r\n")
		}
		*next = slices.Concat(above, *next)
	}
	if len(object.Members) == 0 && object.AfterExtra.IsStandard() {
		object.AfterExtra = nil
	}
}

// member returns the value of key. Of duplicates, the last counts.
func member(object *hujson.Object, key string) *hujson.Value {
	for i, m := range slices.Backward(object.Members) {
		if nameOf(m) == key {
			return &object.Members[i].Value
		}
	}
	return nil
}

func nameOf(m hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() }

// indentOf returns the blanks that start the last line of extra, or "" if it has no line of its own.
func indentOf(extra hujson.Extra) string {
	start := bytes.LastIndexByte(extra, '\n')
	if start < 0 {
		return ""
	}
	line := string(extra[start+1:])
	return strings.TrimSuffix(line, strings.TrimLeft(line, " \t"))
}

func ordered(v any) any {
	e, isEntry := v.(entry)
	if !isEntry {
		return v
	}
	object := value.Object{}
	for _, key := range orderedKeys(e) {
		object = append(object, value.Member{Key: key, Value: ordered(e[key])})
	}
	return object
}
