package coverage

import (
	"bytes"
	"slices"
)

const (
	// The summary must stay short enough to survive a client's cut.
	maxPaths      = 64
	maxPathLength = 200
	// encoding/json refuses anything deeper.
	maxDepth = 10000
)

// array is the arrays at one path. Those inside another array share a path,
// with * for the index, and their lengths add up.
type array struct {
	path   string // as it is spelt inside a JSON string
	depth  int
	length int
}

// tally holds the shallowest maxPaths paths in order of appearance.
type tally struct {
	listed  []*array
	byPath  map[string]*array
	deepest int // of listed, once that is full
	omitted bool
}

// at returns the entry of a path, or nil if there is no room for it. A path that
// was refused or replaced is never listed later, so no listed length misses an array.
func (t *tally) at(path []byte, depth int) *array {
	if len(path) > maxPathLength {
		t.omitted = true
		return nil
	}
	if a := t.byPath[string(path)]; a != nil {
		return a
	}
	if len(t.listed) == maxPaths {
		t.omitted = true
		if depth >= t.deepest {
			return nil
		}
		last := maxPaths - 1
		for t.listed[last].depth != t.deepest {
			last--
		}
		delete(t.byPath, t.listed[last].path)
		t.listed = slices.Delete(t.listed, last, last+1)
	}
	a := &array{path: string(path), depth: depth}
	if t.byPath == nil {
		t.byPath = map[string]*array{}
	}
	t.byPath[a.path] = a
	t.listed = append(t.listed, a)
	if len(t.listed) == maxPaths {
		t.deepest = slices.MaxFunc(t.listed, func(a, b *array) int { return a.depth - b.depth }).depth
	}
	return a
}

// container is an open object or array.
type container struct {
	isArray bool
	inArray bool // it is an array, or lies within one
	pathEnd int
	entry   *array
	commas  int
}

// measure returns the compact size of a JSON text and its arrays, in one pass.
// It survives text that is not JSON, but what it returns then means nothing.
func measure(text []byte) (size int, arrays tally) {
	var (
		open     = make([]container, 0, 16)
		path     = make([]byte, 0, 64)
		key      []byte // the latest string: the key, when an object's member opens
		previous byte
	)
	size = len(text)
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch c {
		case ' ', '\t', '\r', '\n':
			size--
			continue
		case '"':
			end := stringEnd(text, i+1)
			key, i = text[i+1:end], end
		case ',':
			if len(open) > 0 {
				open[len(open)-1].commas++
			}
		case '{', '[':
			if len(open) == maxDepth {
				return size, arrays
			}
			next := container{isArray: c == '['}
			if len(open) > 0 {
				parent := &open[len(open)-1]
				next.inArray = parent.inArray
				path = path[:parent.pathEnd]
				if parent.isArray || len(open) > 1 {
					path = append(path, '.')
				}
				if parent.isArray {
					path = append(path, '*')
				} else {
					path = appendKey(path, key)
				}
			} else if next.isArray {
				path = append(path[:0], "result"...)
			}
			next.pathEnd = len(path)
			if next.isArray {
				next.entry = arrays.at(path, len(open))
				if next.entry != nil && !next.inArray {
					next.entry.length = 0 // of a repeated key, parsers keep the last
				}
				next.inArray = true
			}
			open = append(open, next)
		case '}', ']':
			if len(open) == 0 {
				return size, arrays
			}
			if closed := open[len(open)-1]; closed.entry != nil && previous != '[' {
				closed.entry.length += closed.commas + 1
			}
			open = open[:len(open)-1]
		}
		previous = c
	}
	return size, arrays
}

// stringEnd returns the index of the quote that ends the string whose content starts at start.
func stringEnd(text []byte, start int) int {
	for i := start; ; i++ {
		n := bytes.IndexByte(text[i:], '"')
		if n < 0 {
			return len(text)
		}
		i += n
		backslashes := 0
		for i-backslashes > start && text[i-backslashes-1] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i
		}
	}
}

// appendKey puts a backslash before a key's own dots and stars, so that the key
// "a.b" is not taken for b inside a.
func appendKey(path, key []byte) []byte {
	for _, c := range key[:min(len(key), maxPathLength+1)] {
		if c == '.' || c == '*' {
			path = append(path, `\\`...)
		}
		path = append(path, c)
	}
	return path
}
