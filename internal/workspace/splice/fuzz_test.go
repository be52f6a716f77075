package splice

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/mcptool/mcptool/internal/config"
)

var fuzzFiles = []string{
	"# top\nname: x # n\n\ntools:\n  # about a\n  a:\n    mock: |\n      x\n\n      # y\n    groups: [g, h] # gs\n    # a's\n\n  # b's\n  b: { expr: 1 }\n# end\n",
	"x-b: &b\n  expr: 1\ntools:\n  a: *b # c\n  b:\n    <<: *b\n    groups:\n    - g # one\n    # two\n    - h\n",
	"tools: # none\n  # a: {}\n\ngroups: {} # none\n  # g: {}\ntables: {\n  # none\n}\nx-a: { b: , c: [ # d\n] }\nx-b: ~ # e\n",
	"---\r\ntools: {\r\n  a: { mock: 'it''s', groups: g }, # c\r\n  # d\r\n  \"b\": {}\r\n}\r\ngroups: {}\r\n...\r\n",
	"{\n\t\"tools\": {\n\t\t\"a\": {\"mock\": \"x\", \"groups\": [\"g\", \"h\"]},\n\t\t\"b\": null\n\t}\n}",
	"tools:\n    a:\n        description: two\n            lines\n        mock: >2+\n            x\n\n    b:\n        mock: \"x\n          y\"",
	"tools: { a: 1, ? # why\n  b: 2 }\n",
	"tools: &t \xc6\n\n",
}

var fuzzTexts = []string{"g", "expr: 1 # why\n", "mock: |\n  x\n", "{ a: [1, 'b'] }", "- a\n- b: c\n", `{"a": "b"}`}

// spell turns each byte that could not stand in a file into a piece of YAML, so that few mutations are wasted.
func spell(raw string) string {
	pieces := []string{"\n", "\n\n", "\n  ", "\n    ", "\n      ", "\r\n", " # c", "\n# c", "\n  # c", "\n     # c", "k: ", "k: v", ": ", "- ", "? ", "<<: ",
		"&b ", "*b", "!!str ", "!!map ", "|", "|+", ">-", "|2", "{", "}", "[", "]", "{}", ", ", "'", `"`, "---", "...", "é", "😀", "\u00a0", "\u0085", "\u2028", "\ufeff"}
	var text strings.Builder
	for _, c := range []byte(raw) {
		if c > '~' || c < ' ' && !strings.ContainsRune("\t\r\n", rune(c)) {
			text.WriteString(pieces[int(c)%len(pieces)])
		} else {
			text.WriteByte(c)
		}
	}
	return text.String()
}

// FuzzEdit makes one edit at one key of any file. Unless it is refused, the loader must read the
// intended tree from the result, and the text around the entry must be as it was.
func FuzzEdit(f *testing.F) {
	for _, file := range fuzzFiles {
		for i := range uint8(84) {
			f.Add(file, i/6, i%6, fuzzTexts[int(i+i/6)%len(fuzzTexts)])
		}
	}
	f.Fuzz(func(t *testing.T, file string, key, verb uint8, text string) {
		file, text = spell(file), spell(text)
		d, err := Parse(config.Location{}, []byte(file))
		if err != nil || d.File.Node == nil || d.File.Node.Kind != config.Mapping || string(d.Bytes()) != file {
			return
		}
		paths := pathsIn(d.File.Node, nil)
		path := paths[int(key)%len(paths)]
		e, ok := intend(d, path, verb, text)
		if !ok {
			return
		}
		d.Place(e.change)
		edited, err := d.Apply(e.change)
		if err != nil || !readWhole(edited) { // which is an error, so it is never saved
			return
		}
		after := string(edited.Bytes())
		// A block scalar that ends the file gains its line break once something follows it.
		if got := load(after); !reflect.DeepEqual(got, e.want(load(file))) && !reflect.DeepEqual(got, e.want(load(d.text))) {
			t.Fatalf("%s %q with %q reads as %#v:\n%q\nfrom\n%q", e.verb, path, text, got, after, file)
		}
		if lost := lostText(d.text, edited.text, path, e.keepsComments); lost != "" && readWhole(d) {
			t.Fatalf("%s %q with %q changed %q:\n%q\nfrom\n%q", e.verb, path, text, lost, after, file)
		}
	})
}

// FuzzSnippet checks that the text shown for a mapping, such as a tool, means what the file means there.
func FuzzSnippet(f *testing.F) {
	for _, file := range fuzzFiles {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		file = spell(file)
		d, err := Parse(config.Location{}, []byte(file))
		if err != nil || d.File.Node == nil || !readWhole(d) {
			return
		}
		for _, path := range pathsIn(d.File.Node, nil) {
			text, exists := d.Snippet(path...)
			if !exists || d.Node(path...).Kind != config.Mapping || strings.HasPrefix(text, "\ufeff") { // typed text loses that mark
				continue
			}
			if s := NewSnippet(text); len(s.Problems) == 0 && !reflect.DeepEqual(s.Node.Plain(), d.Node(path...).Plain()) {
				t.Fatalf("%q is shown as %q in\n%q", path, text, file)
			}
		}
	})
}

// readWhole reports whether the loader left nothing out. Where it did, text cannot be told from a comment by its effect.
func readWhole(d *Document) bool {
	return !slices.ContainsFunc([]string{"given twice", "read by YAML as a mapping", "YAML tag", "to merge"}, func(complaint string) bool {
		return strings.Contains(d.Report.Error(), complaint)
	})
}

func load(text string) any {
	file, _ := config.Parse(config.Location{}, []byte(text))
	if file.Node.IsNull() {
		return map[string]any{}
	}
	return file.Node.Plain()
}

// pathsIn returns the keys of the first three levels, and a new one in each mapping.
func pathsIn(n *config.Node, above []string) (paths [][]string) {
	if len(above) == 3 || n.Kind != config.Mapping && !n.IsNull() {
		return nil
	}
	for _, pair := range n.Pairs {
		path := append(slices.Clone(above), pair.Key.Text)
		paths = append(append(paths, path), pathsIn(pair.Value, path)...)
	}
	return append(paths, append(slices.Clone(above), "new"))
}

// An intent is a change beside the same edit made to plain values.
type intent struct {
	verb          string
	change        Change
	want          func(tree any) any
	keepsComments bool // those of the entry too
}

func intend(d *Document, path []string, verb uint8, text string) (intent, bool) {
	key, old := path[len(path)-1], d.Node(path...)
	at := func(edit func(parent map[string]any)) func(any) any {
		return func(tree any) any {
			parent := tree.(map[string]any)
			for _, step := range path[:len(path)-1] {
				if parent[step] == nil {
					parent[step] = map[string]any{}
				}
				parent = parent[step].(map[string]any)
			}
			edit(parent)
			return tree
		}
	}
	items := listOf(itemsOf(old)).Plain().([]any)
	switch verb % 6 {
	case 0:
		s := NewSnippet(text)
		return intent{"set", Set(path, s), at(func(m map[string]any) { m[key] = s.Node.Plain() }), old == nil}, len(s.Problems) == 0
	case 1:
		return intent{"set the value of", SetValue(path, text), at(func(m map[string]any) { m[key] = text }), old.IsNull()}, true
	case 2:
		return intent{"delete", Delete(path), at(func(m map[string]any) { delete(m, key) }), false}, old != nil && len(d.Node(path[:len(path)-1]...).Pairs) > 1
	case 3:
		return intent{"rename", Rename(path, text), at(func(m map[string]any) { m[text] = m[key]; delete(m, key) }), true},
			d.Node(path[:len(path)-1]...).Get(text) == nil
	case 4:
		return intent{"add to", Add(path, text), at(func(m map[string]any) { m[key] = append(items, text) }), old.IsNull() || old.Kind == config.List}, true
	}
	rest := slices.DeleteFunc(slices.Clone(itemsOf(old)), func(n *config.Node) bool { return n.Text == text })
	return intent{"remove from", Remove(path, text), at(func(m map[string]any) { m[key] = listOf(rest).Plain() }), false}, text != ""
}

// lostText returns what an edit at path should have left alone and did not. It takes the entry's
// bounds from the YAML parser, and nothing from the outline that the edit used.
func lostText(before, after string, path []string, keepsComments bool) string {
	var document yaml.Node
	if yaml.Unmarshal([]byte(before), &document) != nil || len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return ""
	}
	lines := splitLines(before)
	first, next, column, depth := 0, len(lines), 0, 0 // the entry starts on lines[first], and the one after it on lines[next]
	sharesLine := false                               // in { }, the entry may end on lines[next]
	for n := document.Content[0]; depth < len(path) && n.Kind == yaml.MappingNode; depth++ {
		i := 0
		for i < len(n.Content) && n.Content[i].Value != path[depth] {
			i += 2
		}
		if i == len(n.Content) {
			break
		}
		first, column = n.Content[i].Line-1, n.Content[i].Column
		if i+2 < len(n.Content) {
			next, sharesLine = n.Content[i+2].Line-1, n.Style&yaml.FlowStyle != 0 && len(marginOf(lines[n.Content[i+2].Line-1])) < n.Content[i+2].Column-1
		}
		n = n.Content[i+1]
	}
	tree := load(before)
	comment := func(i int) string {
		for at, c := range lines[i] {
			if c == '#' && reflect.DeepEqual(tree, load(strings.Join(lines[:i], "")+lines[i][:at]+"#\"]'"+strings.Join(lines[i:], "")[at:])) {
				return strings.TrimSpace(lines[i][at:])
			}
		}
		return ""
	}
	for !sharesLine && next > first+1 && (isBlank(lines[next-1]) || len(marginOf(lines[next-1])) < column && comment(next-1) == strings.TrimSpace(lines[next-1])) {
		next--
	}
	// A neighbour may gain or lose a comma, and a blank line goes with its entry.
	rest := strings.ReplaceAll(after, ",", "")
	for i, line := range lines {
		kept := line
		switch own := i >= first && i < max(next, first+1); {
		case own && !keepsComments, strings.TrimSpace(line) == "":
			continue
		case own, i == next && sharesLine:
			kept = comment(i)
		case i < first && isBlank(strings.Join(lines[i+1:first], "")) && !keepsComments && strings.Contains(before, "{"):
			kept = strings.TrimRight(line, " \t\r\n") // in { }, so does the line break before it
		}
		var found bool
		_, rest, found = strings.Cut(rest, strings.ReplaceAll(kept, ",", ""))
		if !found {
			return kept
		}
	}
	return ""
}
