package splice

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/mcptool/mcptool/internal/pattern"
)

// A collection is a mapping or a list as it is written: aliases and merges are not followed.
type collection struct {
	entries []*entry
	byName  map[string]*entry
	list    bool
	flow    bool
	// open and close are a flow collection's brackets. A block's close is where its text ends.
	open, close int
}

// An entry is one key with its value, or one item. Its fields are offsets into the text.
type entry struct {
	name   string
	start  int // of the key; in a block, of the key's line
	key    int
	keyEnd int
	colon  int // just after it, or after the anchor that follows it: an anchor outlives its value
	value  int // in a block, the start of the next line when the value begins below the key
	end    int // of the value; in a block, the start of the line after it
	below  bool
	node   *yaml.Node // the value, in a block
}

func (c *collection) add(e *entry) {
	if c.byName == nil {
		c.byName = map[string]*entry{}
	}
	c.entries = append(c.entries, e)
	if c.byName[e.name] == nil {
		c.byName[e.name] = e
	}
}

func (c *collection) find(name string) *entry { return c.byName[name] }

// descend returns the deepest collection along path, short of path's own value, and its depth.
func (d *Document) descend(path []string) (*collection, int, error) {
	d.outlining.Lock()
	defer d.outlining.Unlock()
	current, err := d.cached(nil, d.root)
	depth := 0
	for ; err == nil && depth < len(path)-1; depth++ {
		e := current.find(path[depth])
		if e == nil {
			break
		}
		var inner *collection
		if inner, err = d.cached(path[:depth+1], func() (*collection, error) { return d.inside(e) }); inner == nil {
			break
		}
		current = inner
	}
	return current, depth, err
}

func (d *Document) cached(path []string, build func() (*collection, error)) (*collection, error) {
	id := fmt.Sprintf("%q", path)
	if known := d.collections[id]; known != nil {
		return known, nil
	}
	built, err := build()
	d.collections[id] = built
	return built, err
}

func (d *Document) root() (*collection, error) {
	if d.json {
		return scanFlow(d.text, strings.IndexByte(d.text, '{'))
	}
	var document yaml.Node
	if !d.Readable() || yaml.Unmarshal([]byte(d.text), &document) != nil {
		return nil, ErrUnreadable
	}
	if d.File.Node == nil {
		return &collection{close: len(d.text)}, nil
	}
	root := document.Content[0]
	if root.Kind != yaml.MappingNode {
		return nil, ErrUnreadable
	}
	if root.Style&yaml.FlowStyle != 0 {
		return scanFlow(d.text, skipProperties(d.text, d.offset(root)))
	}
	end := nextLine(d.text, d.offset(root.Content[len(root.Content)-2]))
	for end < len(d.text) && !strings.HasPrefix(d.text[end:], "...") && !strings.HasPrefix(d.text[end:], "---") {
		end = nextLine(d.text, end)
	}
	return d.block(root, end)
}

func (d *Document) offset(n *yaml.Node) int {
	starts := d.lineStarts()
	at := starts[min(n.Line, len(starts))-1]
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(d.text[at:])
		at += size
	}
	return at
}

// inside returns the collection that is e's value, or nil if it is anything else.
func (d *Document) inside(e *entry) (*collection, error) {
	if n := e.node; n != nil && n.Style&yaml.FlowStyle == 0 && (n.Kind == yaml.MappingNode || n.Kind == yaml.SequenceNode) {
		return d.block(n, e.end)
	}
	if at := skipProperties(d.text, e.value); at < e.end && (d.text[at] == '{' || d.text[at] == '[') {
		return scanFlow(d.text, at)
	}
	return nil, nil
}

var (
	// valueBelow matches what may follow a key whose value starts on a later line.
	valueBelow = pattern.Lazy(`^\s*([&!]\S*\s*)*(#.*\s*)?$`)
	// keepsBlanks matches the header of a block scalar that includes the blank lines after it.
	keepsBlanks = pattern.Lazy(`(?m)(^|\s)[|>]\d?\+\d?\s*(#.*)?$`)
)

// block outlines a block mapping or list whose text ends by limit. The parser gives only where
// nodes start, so each entry runs up to the next.
func (d *Document) block(n *yaml.Node, limit int) (*collection, error) {
	c := &collection{list: n.Kind == yaml.SequenceNode, close: limit}
	step := 2
	if c.list {
		step = 1
	}
	for i := 0; i < len(n.Content); i += step {
		key := n.Content[i]
		e := &entry{name: key.Value, key: d.offset(key), node: n.Content[i+step-1]}
		e.start = d.lineStart(e.key)
		if lead := strings.TrimSpace(d.text[e.start:e.key]); !c.list && lead != "" || c.list && lead != "-" {
			return nil, unusual(key.Line)
		}
		e.value = e.key
		if !c.list {
			e.keyEnd = skipScalar(d.text, skipProperties(d.text, e.key), false)
			e.colon = e.keyEnd + len(marginOf(d.text[e.keyEnd:])) + 1
			if e.colon >= nextLine(d.text, e.key) || d.text[e.colon-1] != ':' {
				return nil, unusual(key.Line)
			}
			e.value = e.colon + len(marginOf(d.text[e.colon:]))
			if next := nextLine(d.text, e.colon); valueBelow().MatchString(d.text[e.colon:next]) {
				e.value, e.below = next, true
			} else if d.text[e.value] == '&' {
				e.value = skipProperties(d.text, e.value)
				if e.value >= next {
					return nil, unusual(key.Line) // the line ends with one of Unicode's breaks
				}
				e.colon = len(strings.TrimRight(d.text[:e.value], " \t"))
			}
		}
		c.add(e)
	}
	for i, e := range c.entries {
		e.end = limit
		if i+1 < len(c.entries) {
			e.end = c.entries[i+1].start
		}
		e.end = e.start + ownLength(d.text[e.start:e.end])
	}
	return c, nil
}

func unusual(line int) error {
	return fmt.Errorf("line %d is written in a form of YAML that cannot be edited in place: edit the whole file", line)
}

// ownLength says how much of the text up to the next entry belongs to this one: not the blank
// lines at its end, nor comments there that are no deeper than its key.
func ownLength(text string) int {
	depth, own, foreign := len(marginOf(text)), 0, false
	keeps := strings.Contains(text, "+") && keepsBlanks().MatchString(text)
	for start := 0; start < len(text); {
		end := nextLine(text, start)
		switch line := text[start:end]; {
		case isBlank(line) || breakAt(line, len(marginOf(line))) > 0: // a blank line, whichever break ends it
			if keeps && !foreign {
				own = end
			}
		case !isComment(line):
			own, foreign = end, false
		case foreign || len(marginOf(line)) <= depth:
			foreign = true
		default:
			own = end
		}
		start = end
	}
	return own
}

func (d *Document) snippetOf(parent *collection, e *entry) string {
	text := withLineFeeds(d.text[e.value:e.end])
	if e.below {
		return dedent(text, len(contentMargin(text)))
	}
	text = dedent(text, len(d.marginAt(e.key)))
	if parent.flow {
		text += "\n"
	}
	return text
}

// marginAt returns the margin of the line that holds an offset.
func (d *Document) marginAt(at int) string { return marginOf(d.text[d.lineStart(at):]) }

// lineStart returns the start of the line that holds an offset.
func (d *Document) lineStart(at int) int {
	next, _ := slices.BinarySearch(d.lineStarts(), at+1)
	return d.lineStarts()[next-1]
}
