// Package splice edits the text of a tools.yaml in place. An edit touches only the bytes of the
// entry that it names, and is read back to prove that nothing else changed its meaning.
package splice

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/value"
)

// A Document is one version of the file. It does not change.
type Document struct {
	File   *config.File
	Report *config.Report

	form form
	text string // ends with a line break, unless empty
	json bool

	// What follows is worked out on first use, so that an edit of every tool takes linear time.
	lineStarts  func() []int
	unit        func() string // one step of the file's indentation
	keys        sync.Map      // of a large mapping's node to its pairs by key
	outlining   sync.Mutex
	collections map[string]*collection // by path
}

// Parse reads the bytes of a file, which need not be valid.
func Parse(location config.Location, data []byte) (*Document, error) {
	text, form, err := decode(data)
	if strings.HasPrefix(text, "\ufeff") { // the YAML parser misreads the lines that follow
		err = errors.New("it starts with two byte order marks: remove one")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot edit %s: %w", location.Name, err)
	}
	return newDocument(location, text, form), nil
}

func newDocument(location config.Location, text string, form form) *Document {
	d := &Document{form: form, text: text, collections: map[string]*collection{}}
	d.json = strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text))
	d.lineStarts = sync.OnceValue(func() []int { return lineStartsOf(text) })
	d.unit = sync.OnceValue(func() string { return unitOf(text) })
	d.File, d.Report = config.Parse(location, []byte(text))
	return d
}

// Bytes returns the file in the encoding that it was read in.
func (d *Document) Bytes() []byte { return d.form.encode(d.text) }

// Readable reports whether the file parses, whatever else is wrong with it.
func (d *Document) Readable() bool { return d.File.Node != nil || d.Report.Errors() == 0 }

// Node returns what the file means at path, or nil.
func (d *Document) Node(path ...string) *config.Node {
	node := d.File.Node
	for _, key := range path {
		if node == nil || len(node.Pairs) < 32 {
			node = node.Get(key)
			continue
		}
		pairs, known := d.keys.Load(node)
		if !known {
			pairs, _ = d.keys.LoadOrStore(node, pairsOf(node))
		}
		node = pairs.(map[string]*config.Node)[key]
	}
	return node
}

// Snippet returns the value at path as it is written, without the indentation of its place.
// A value that only an anchor brings there is returned as JSON.
func (d *Document) Snippet(path ...string) (string, bool) {
	node := d.Node(path...)
	if node == nil {
		return "", false
	}
	if parent, depth, err := d.descend(path); err == nil && depth == len(path)-1 {
		if e := parent.find(path[depth]); e != nil {
			return d.snippetOf(parent, e), true
		}
	}
	return indentedJSON(node, "  ") + "\n", true
}

func indentedJSON(node *config.Node, unit string) string {
	compact, _ := node.MarshalJSON()
	var out bytes.Buffer
	if json.Indent(&out, compact, "", unit) != nil {
		return string(compact)
	}
	return out.String()
}

// A Change is one edit, made by Set, SetValue, Delete, Rename, Add or Remove.
type Change struct {
	path  []string
	plan  func(*Document) (patch, error)
	holds func(before, after *Document) bool // whether the edit took effect
	// renamed is the entry's new key. shared lets aliases of its anchors follow the edit.
	renamed string
	shared  bool
}

// Shared lets the change also reach whatever is an alias of an anchor in the old text.
func (c Change) Shared() Change {
	c.shared = true
	return c
}

// A patch replaces text[from:to].
type patch struct {
	from, to int
	kept     string // the file's own bytes, put back before text
	text     string
	// body is where the snippet starts in text, and margin what its further lines are indented by.
	// body is negative when the snippet was not kept as typed.
	body   int
	margin string
	idle   bool // the text is there already, and keeps its bytes
}

// ErrUnreadable is the refusal to edit a part of a file that does not parse.
var ErrUnreadable = errors.New("the file cannot be read, and must be mended first")

// A SyntaxError says that an edit would leave the file unreadable. Its Report is of the edited text.
type SyntaxError struct{ *config.Report }

// Apply returns the file with the changes made. Each must be to a different mapping or list.
func (d *Document) Apply(changes ...Change) (*Document, error) {
	patches := make([]patch, len(changes))
	for i, change := range changes {
		var err error
		if patches[i], err = change.plan(d); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(patches, func(a, b patch) int { return cmp.Compare(a.from, b.from) })
	var text strings.Builder
	done := 0
	for _, p := range patches {
		if p.idle {
			continue
		}
		if p.from < done {
			return nil, errors.New("two edits are to the same text")
		}
		text.WriteString(d.text[done:p.from])
		text.WriteString(p.kept + d.form.withNewlines(p.text))
		done = p.to
	}
	text.WriteString(d.text[done:])
	edited := newDocument(d.File.Location, text.String(), d.form)
	if !edited.Readable() {
		return nil, SyntaxError{edited.Report}
	}
	// The last line break is part of a block scalar that the edit puts at the end of the file.
	if d.form.unterminated && done == len(d.text) {
		cut, _ := config.Parse(d.File.Location, edited.Bytes())
		edited.form.unterminated = same(cut.Node, edited.File.Node)
	}
	return edited, verify(d, edited, changes)
}

// DeleteFrom removes an entry of a top-level section, and with its last entry the section too,
// unless a comment or an anchor would go with that.
func (d *Document) DeleteFrom(section, name string) (*Document, error) {
	edited, err := d.Apply(Delete([]string{section, name}))
	if err != nil || len(edited.Node(section).Pairs) > 0 {
		return edited, err
	}
	path := []string{section}
	if _, e, err := edited.written(path); err != nil || strings.ContainsAny(edited.text[e.start:e.end], "#&") {
		return edited, err
	}
	if len(edited.File.Node.Pairs) == 1 {
		return edited.Apply(SetValue(path, value.Object{})) // an empty file is taken for one that is half saved
	}
	return edited.Apply(Delete(path))
}

// A Placement says where the lines of a snippet lie in the edited file.
type Placement struct{ line, lines, firstMargin, margin int }

// Place returns where change, made alone, puts its snippet.
func (d *Document) Place(change Change) Placement {
	p, err := change.plan(d)
	if err != nil || p.body < 0 {
		return Placement{}
	}
	before := splitLines(d.text[:p.from] + p.text[:p.body] + ".")
	return Placement{
		line:        len(before),
		lines:       len(splitLines(p.text[p.body:])),
		firstMargin: len([]rune(before[len(before)-1])) - 1,
		margin:      len(p.margin),
	}
}

// Within returns a place in the edited file as a place in the snippet, if it lies there.
func (p Placement) Within(at config.Pos) (config.Pos, bool) {
	margin := p.margin
	if at.Line == p.line {
		margin = p.firstMargin
	}
	inside := at.Line >= p.line && at.Line < p.line+p.lines
	return config.Pos{Line: at.Line - p.line + 1, Column: max(1, at.Column-margin)}, inside
}
