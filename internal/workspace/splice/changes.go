package splice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/value"
)

// Set makes the snippet the value at path, and creates the keys that lead there.
func Set(path []string, s Snippet) Change {
	return Change{
		path: path,
		plan: func(d *Document) (patch, error) { return d.set(path, s, false) },
		holds: func(_, d *Document) bool {
			return d.Node(path...) != nil && (len(s.Problems) > 0 || same(d.Node(path...), s.Node))
		},
	}
}

// SetValue is Set for a value as Format takes it. Comments around the old value stay.
func SetValue(path []string, v any) Change {
	s := NewSnippet(Format(v))
	change := Set(path, s)
	change.plan = func(d *Document) (patch, error) { return d.set(path, s, true) }
	return change
}

// Delete removes the key at path with its value. Comments above it stay.
func Delete(path []string) Change {
	return Change{
		path: path,
		plan: func(d *Document) (patch, error) {
			parent, e, err := d.written(path)
			if err != nil {
				return patch{}, err
			}
			return d.remove(parent, e), nil
		},
		holds: func(_, d *Document) bool { return d.Node(path...) == nil },
	}
}

// Rename changes the key at path.
func Rename(path []string, name string) Change {
	renamed := append(slices.Clone(path[:len(path)-1]), name)
	return Change{
		path:    path,
		renamed: name,
		plan: func(d *Document) (patch, error) {
			_, e, err := d.written(path)
			if err != nil {
				return patch{}, err
			}
			return patch{from: e.key, to: e.keyEnd, text: d.key(name)}, nil
		},
		holds: func(_, d *Document) bool { return d.Node(path...) == nil && d.Node(renamed...) != nil },
	}
}

// Add appends an item, as Format takes it, to the list at path. A lone value there counts as a list of one.
func Add(path []string, item any) Change {
	s := NewSnippet(Format(item))
	return Change{
		path: path,
		plan: func(d *Document) (patch, error) {
			list, err := d.list(path)
			switch {
			case err != nil:
				return patch{}, err
			case d.Node(path...).IsNull() && s.Node.Kind == config.Mapping:
				return d.set(path, NewSnippet("- "+s.text), true)
			case list == nil:
				items := listOf(itemsOf(d.Node(path...))).Value().([]any)
				return SetValue(path, append(items, item)).plan(d)
			case list.flow:
				text, err := s.inFlow(d)
				if err != nil {
					return patch{}, err
				}
				return d.appendToFlow(list, "", text), nil
			}
			last := list.entries[len(list.entries)-1]
			return patch{from: last.end, to: last.end, text: d.marginAt(last.key) + "- " + s.text}, nil
		},
		holds: func(before, after *Document) bool {
			return same(after.Node(path...), listOf(append(slices.Clone(itemsOf(before.Node(path...))), s.Node)))
		},
	}
}

// Remove takes a word out of the list at path.
func Remove(path []string, word string) Change {
	without := func(d *Document) []*config.Node {
		return slices.DeleteFunc(slices.Clone(itemsOf(d.Node(path...))), func(n *config.Node) bool { return n.Text == word })
	}
	return Change{
		path: path,
		plan: func(d *Document) (patch, error) {
			list, err := d.list(path)
			if err != nil {
				return patch{}, err
			}
			items, rest := itemsOf(d.Node(path...)), without(d)
			if list == nil || list.find(word) == nil || len(rest) != len(items)-1 || len(rest) == 0 && !list.flow {
				return SetValue(path, listOf(rest).Value()).plan(d)
			}
			return d.remove(list, list.find(word)), nil
		},
		holds: func(before, after *Document) bool { return same(after.Node(path...), listOf(without(before))) },
	}
}

func listOf(items []*config.Node) *config.Node { return &config.Node{Kind: config.List, Items: items} }

func itemsOf(n *config.Node) []*config.Node {
	switch {
	case n.IsNull():
		return nil
	case n.Kind == config.List:
		return n.Items
	}
	return []*config.Node{n}
}

// written returns the entry at path, which must be spelled out there.
func (d *Document) written(path []string) (*collection, *entry, error) {
	parent, depth, err := d.descend(path)
	if err != nil {
		return nil, nil, err
	}
	if depth < len(path)-1 || parent.find(path[depth]) == nil {
		return nil, nil, fromAnchor(path)
	}
	return parent, parent.find(path[depth]), nil
}

func fromAnchor(path []string) error {
	return fmt.Errorf("%s comes from a YAML anchor elsewhere in the file: edit it there", strings.Join(path, "."))
}

// list returns the list that is spelled out at path, or nil.
func (d *Document) list(path []string) (*collection, error) {
	c, depth, err := d.descend(append(slices.Clone(path), ""))
	if err != nil || depth < len(path) || !c.list {
		return nil, err
	}
	return c, nil
}

func (d *Document) key(name string) string {
	if d.json {
		return string(value.AppendString(nil, name))
	}
	return Format(name)
}

func (d *Document) set(path []string, s Snippet, keepComment bool) (patch, error) {
	parent, depth, err := d.descend(path)
	if err != nil {
		return patch{}, err
	}
	// "tools: {}" gives way to a block.
	if depth > 0 && parent.flow && !d.json && strings.Trim(d.text[parent.open+1:parent.close], " \t") == "" {
		if outer, e, _ := d.written(path[:depth]); !outer.flow && e.value == parent.open {
			parent, depth = outer, depth-1
		}
	}
	if parent.list {
		return patch{}, fmt.Errorf("%s is a list, which has no keys", strings.Join(path[:depth], "."))
	}
	e, missing := parent.find(path[depth]), path[depth+1:]
	nested := s.under(missing, d.unit())
	var p patch
	switch old := d.Node(path[:depth+1]...); {
	case len(missing) > 0 && old != nil && len(old.Pairs) > 0:
		// An alias or a merge brings this mapping here: merge it again, under the new key.
		alias := ""
		if e != nil {
			alias = d.text[e.value:min(e.end, skipScalar(d.text[:nextLine(d.text, e.value)], e.value, true))]
		}
		if !strings.HasPrefix(alias, "*") || len(missing) > 1 && old.Get(missing[0]) != nil {
			return patch{}, fromAnchor(path[:depth+1])
		}
		nested = NewSnippet("<<: " + alias + "\n" + nested.text)
		if parent.flow {
			text, err := s.under(missing[1:], d.unit()).inFlow(d)
			if err != nil {
				return patch{}, err
			}
			return flowPatch(e.value, e.end, "{ <<: "+alias+", "+d.key(missing[0])+": ", " }", d.marginAt(e.key), text), nil
		}
		p = d.replaceInBlock(e, nested, true)
	case parent.flow:
		text, err := nested.inFlow(d)
		if err != nil {
			return patch{}, err
		}
		switch {
		case e == nil:
			p = d.appendToFlow(parent, d.key(path[depth])+": ", text)
		case e.value == e.end:
			p = flowPatch(e.keyEnd, e.end, ": ", "", d.marginAt(e.key), text)
		default:
			p = flowPatch(e.value, e.end, "", "", d.marginAt(e.key), text)
		}
	case e == nil:
		p = d.appendToBlock(parent, path[depth], nested, depth)
	default:
		p = d.replaceInBlock(e, nested, keepComment || len(missing) > 0)
	}
	if len(missing) > 0 && p.body >= 0 {
		p.narrow(nested, s, len(missing), d.unit())
	}
	p.idle = e != nil && len(missing) == 0 && NewSnippet(d.snippetOf(parent, e)).text == s.text
	return p, nil
}

// narrow moves body from outer to the snippet that ends it, which lies some keys deeper.
func (p *patch) narrow(outer, inner Snippet, keys int, unit string) {
	for range len(splitLines(outer.text)) - len(splitLines(inner.text)) {
		p.body = nextLine(p.text, p.body)
	}
	p.body = nextLine(p.text, p.body) - nextLine(inner.text, 0)
	if inner.inline() {
		keys--
	}
	p.margin += strings.Repeat(unit, keys)
}
