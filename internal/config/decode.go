package config

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/value"
)

// Declarations are filled by reflection, from the same tags that make the JSON Schema:
//
//	key:"name,OPTIONS"  the key in the file
//	doc:"..."           its description for editors
//	enum:"a,b"          the only values of a String
//	shape:"name"        for a *Node, its definition in the JSON Schema
//	stray:"..."         on the Decl, the hint for a key that resembles none; the keys follow it
//
// The option "required" demands the key. "short" lets its value stand for the whole mapping.
// A slice takes one item for a list of one, unless it has the option "list".

// Decl is embedded in every declaration that the file spells as a mapping.
type Decl struct {
	Pos
	Node *Node
	// Flawed is set when a mistake inside has been reported. Later checks then skip the errors that follow from it.
	Flawed bool
}

// A Map is a mapping from names that the author chose, in the order written.
type Map[T any] []Entry[T]

// An Entry is one name in a Map.
type Entry[T any] struct {
	Name  String
	Value T
}

// Get returns the value under name.
func (m Map[T]) Get(name string) (found T, ok bool) {
	for _, entry := range m {
		if entry.Name.Value == name {
			return entry.Value, true
		}
	}
	return found, false
}

// Names returns the names in order.
func (m Map[T]) Names() []string {
	names := make([]string, len(m))
	for i, entry := range m {
		names[i] = entry.Name.Value
	}
	return names
}

func (Map[T]) isMap() {}

func isMap(t reflect.Type) bool { return t.Implements(reflect.TypeFor[interface{ isMap() }]()) }

type field struct {
	reflect.StructField
	key                   string
	required, short, list bool
}

var fieldsByType sync.Map

func fieldsOf(t reflect.Type) []field {
	if known, ok := fieldsByType.Load(t); ok {
		return known.([]field)
	}
	var fields []field
	for f := range t.Fields() {
		if key, options, _ := strings.Cut(f.Tag.Get("key"), ","); key != "" {
			has := func(option string) bool { return strings.Contains(options, option) }
			fields = append(fields, field{f, key, has("required"), has("short"), has("list")})
		} else if f.Type == reflect.TypeFor[Kinds]() {
			fields = append(fields, kindFieldsAt(f.Index)...)
		} else if f.Anonymous && f.Type != reflect.TypeFor[Decl]() {
			for _, inner := range fieldsOf(f.Type) {
				inner.Index = append([]int{f.Index[0]}, inner.Index...)
				fields = append(fields, inner)
			}
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}

type decoder struct {
	report *Report
	// outer are the keys of the enclosing declaration, and under is the one being read.
	outer []field
	under string
}

func (d decoder) decode(n *Node, into reflect.Value, f field) {
	if target, ok := into.Addr().Interface().(**Node); ok {
		*target = n
		return
	}
	if n.Kind == Invalid {
		return
	}
	if target, ok := into.Addr().Interface().(scalar); ok {
		d.scalar(n, target, f)
		return
	}
	switch {
	case into.Kind() == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.decode(n, into.Elem(), f)
	case into.Kind() == reflect.Struct:
		d.declaration(n, into)
	case isMap(into.Type()):
		d.names(n, into, f)
	default:
		d.list(n, into, f)
	}
}

func (d decoder) scalar(n *Node, target scalar, f field) {
	inList := f.Type.Kind() == reflect.Slice
	switch {
	case n.Kind == Scalar && (!n.IsNull() || inList && n.Text != ""): // Inside a list, "null" and "~" are words like any other.
	case n.Kind == Mapping && d.under == "headers" && slices.ContainsFunc(n.Pairs, isArgumentKeyword):
		d.report.Errorf(n.Pos, "expected a value for %s, got an argument's keywords", f.key).Fix(HeadersAreFixed)
		return
	case inList || f.key == "expr" || f.key == "select":
		n.ExpectText("a value for "+f.key, d.report)
		return
	case n.Kind == Mapping && f.key == "error" && slices.ContainsFunc(d.outer, func(beside field) bool { return beside.key == "fault" }):
		d.report.Errorf(n.Pos, "expected a message, got a mapping").Fix("for a JSON-RPC error, write fault: { rpc: -32603, message: ... }")
		return
	default:
		n.Expect(Scalar, "a value for "+f.key, d.report)
		return
	}
	if choices := f.Tag.Get("enum"); choices != "" && !slices.Contains(strings.Split(choices, ","), n.Text) {
		d.report.Errorf(n.Pos, "%s cannot be %s", f.key, n.describe()).Fix("%s", phrase.Suggest(n.Text, strings.Split(choices, ",")))
	} else if err := target.set(n); err != nil {
		d.report.Errorf(n.Pos, "%s must be %s, got %s", f.key, err, n.describe())
	}
}

// HeadersAreFixed is the hint for an argument that is declared under headers.
const HeadersAreFixed = "headers holds fixed values; an argument goes under an http tool's header, with no s"

func isArgumentKeyword(pair Pair) bool {
	return slices.Contains([]string{"type", "enum", "default", "optional", "description", "as"}, pair.Key.Text)
}

func (d decoder) names(n *Node, into reflect.Value, f field) {
	if n.IsNull() || !n.Expect(Mapping, "names and their values under "+f.key, d.report) {
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), len(n.Pairs), len(n.Pairs)))
	for i, pair := range n.Pairs {
		*into.Index(i).Field(0).Addr().Interface().(*String) = pair.Key.AsString()
		item := into.Index(i).Field(1)
		if item.Kind() == reflect.Pointer && item.Type() != reflect.TypeFor[*Node]() {
			item.Set(reflect.New(item.Type().Elem()))
			item = item.Elem()
		}
		f.key = pair.Key.Text
		d.decode(pair.Value, item, f)
	}
}

func (d decoder) list(n *Node, into reflect.Value, f field) {
	items := n.Items
	switch {
	case n.Kind == List:
	case f.list && n.Kind == Scalar && !n.IsNull():
		words := strings.Fields(n.Text)
		for i, word := range words {
			if strings.ContainsAny(word, "@*&!%#`,[]{}|>?") {
				words[i] = strconv.Quote(word)
			}
		}
		d.report.Errorf(n.Pos, "expected a list, got %s", n.describe()).
			Fix("no shell splits it into words: write [%s]", phrase.Shorten(strings.Join(words, ", "), 80))
		return
	case f.list || n.IsNull():
		n.Expect(List, "a list for "+f.key, d.report)
		return
	default:
		items = []*Node{n}
	}
	list := reflect.MakeSlice(into.Type(), len(items), len(items))
	kept := 0
	for _, item := range items {
		if item.Kind != Invalid {
			d.decode(item, list.Index(kept), f)
			kept++
		}
	}
	into.Set(list.Slice(0, kept))
}

func (d decoder) declaration(n *Node, into reflect.Value) {
	decl := into.Field(0).Addr().Interface().(*Decl)
	decl.Pos, decl.Node = n.Pos, n
	before := d.report.errors
	defer func() { decl.Flawed = decl.Flawed || d.report.errors > before }()

	fields := fieldsOf(into.Type())
	if short := slices.IndexFunc(fields, func(f field) bool { return f.short }); short >= 0 && n.Kind != Mapping && !n.IsNull() {
		d.decode(n, into.FieldByIndex(fields[short].Index), fields[short])
		return
	}
	if !n.IsNull() && !n.Expect(Mapping, "keys and values", d.report) {
		return
	}
	for _, pair := range n.Pairs {
		decl.Flawed = decl.Flawed || pair.Value.Kind == Invalid
		if i := slices.IndexFunc(fields, func(f field) bool { return f.key == pair.Key.Text }); i >= 0 {
			decoder{d.report, fields, pair.Key.Text}.decode(pair.Value, fields[i].placeIn(into), fields[i])
		} else if into.Type() != reflect.TypeFor[File]() || !isExtension(pair.Key.Text) {
			keys := make([]string, len(fields))
			for i, f := range fields {
				keys[i] = f.key
			}
			problem := ReportUnknownKey(pair, keys, d.report)
			switch key, stray := pair.Key.Text, into.Type().Field(0).Tag.Get("stray"); {
			case stray != "" && phrase.Nearest(key, keys) == "" && !pair.Value.IsNull():
				problem.Fix("%s %s", stray, strings.Join(keys, ", "))
			case slices.Contains(keys, "input") && slices.Contains([]string{"arguments", "args", "parameters", "params"}, key):
				problem.Fix("arguments are declared under input, as in input: { city: string }")
			case phrase.Nearest(key, keys) == "" && d.placeOf(key, n, fields) != "":
				problem.Fix("%s belongs %s", key, d.placeOf(key, n, fields))
			}
		}
	}
	if d.report.errors > before {
		return // the missing key is probably the misspelt one
	}
	for _, f := range fields {
		if f.required && n.Get(f.key) == nil {
			d.report.Errorf(n.Pos, "the key %q is missing here", f.key).Fix("%s: %s", f.key, f.Tag.Get("doc"))
		}
	}
}

// placeOf says where a key of n is known, if that is one level in or out.
func (d decoder) placeOf(key string, n *Node, fields []field) string {
	isKey := func(f field) bool { return f.key == key }
	for _, f := range fields {
		if t := f.Type; n.Get(f.key) != nil && t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct && slices.ContainsFunc(fieldsOf(t.Elem()), isKey) {
			return "under " + f.key
		}
	}
	if slices.ContainsFunc(d.outer, isKey) {
		return "beside " + d.under
	}
	return ""
}

func isExtension(key string) bool { return strings.HasPrefix(key, "x-") || key == "$schema" }

// ReportUnknownKey records a key that is not one of known, with its likeliest cause.
func ReportUnknownKey(pair Pair, known []string, report *Report) *Problem {
	key := pair.Key.Text
	problem := report.Errorf(pair.Key.Pos, "unknown key %s", value.Brief(key))
	switch valueless := pair.Value.IsNull() && pair.Value.Line == pair.Key.Line; {
	case strings.HasPrefix(key, "\u00a0"):
		problem.Fix("it is indented with a no-break space, as text pasted from a web page often is")
	case valueless && strings.Contains(key, ":"):
		problem.Fix("a colon needs a space after it")
	case valueless && phrase.Nearest(key, known) == "":
		problem.Fix("inside { }, a comma ends a value: put the value before this in quotes")
	default:
		problem.Fix("%s", phrase.Suggest(key, known))
	}
	return problem
}
