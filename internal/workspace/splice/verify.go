package splice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
)

// A reach is the part of the file that a set of changes may alter.
type reach struct {
	whole bool
	keys  map[string]*reach
}

func (r *reach) include(path []string) {
	for _, key := range path {
		if r.keys == nil {
			r.keys = map[string]*reach{}
		}
		if r.keys[key] == nil {
			r.keys[key] = &reach{}
		}
		r = r.keys[key]
	}
	r.whole = true
}

// verify proves that the changes took effect, and altered the meaning of nothing else.
func verify(before, after *Document, changes []Change) error {
	var allowed reach
	shared := false
	for _, change := range changes {
		allowed.include(change.path)
		if change.renamed != "" {
			allowed.include(append(slices.Clone(change.path[:len(change.path)-1]), change.renamed))
		}
		shared = shared || change.shared
	}
	if strayed := allowed.exceeded(before.File.Node, after.File.Node, shared); strayed != nil {
		return fmt.Errorf("this edit would also change %s, through a YAML anchor or text that reaches outside its own block", strings.Join(strayed, "."))
	}
	for _, change := range changes {
		if !change.holds(before, after) {
			return fmt.Errorf("%s would not read back as written, perhaps because of a YAML anchor: edit the whole file", strings.Join(change.path, "."))
		}
	}
	return nil
}

// exceeded returns the path of a difference outside r, or nil. With keysOnly, values beside the
// way to a change may differ, but none may come or go.
func (r *reach) exceeded(before, after *config.Node, keysOnly bool) []string {
	if r.whole {
		return nil
	}
	old, current := pairsOf(before), pairsOf(after)
	for key, inner := range r.keys {
		if strayed := inner.exceeded(old[key], current[key], keysOnly); strayed != nil {
			return append([]string{key}, strayed...)
		}
	}
	for key, node := range old {
		if r.keys[key] == nil && (current[key] == nil || !keysOnly && !same(node, current[key])) {
			return []string{key}
		}
	}
	for key := range current {
		if r.keys[key] == nil && old[key] == nil {
			return []string{key}
		}
	}
	return nil
}

func pairsOf(n *config.Node) map[string]*config.Node {
	if n == nil {
		return nil
	}
	pairs := make(map[string]*config.Node, len(n.Pairs))
	for _, pair := range n.Pairs {
		pairs[pair.Key.Text] = pair.Value
	}
	return pairs
}

// same reports whether two nodes mean the same, wherever they stand and however they are quoted.
func same(a, b *config.Node) bool {
	if a == nil || b == nil || a.Kind != b.Kind {
		return a == b
	}
	if a.Kind == config.Scalar {
		return a.Text == b.Text && a.Quoted == b.Quoted || a.Value() == b.Value()
	}
	return slices.EqualFunc(a.Items, b.Items, same) &&
		slices.EqualFunc(a.Pairs, b.Pairs, func(p, q config.Pair) bool { return p.Key.Text == q.Key.Text && same(p.Value, q.Value) })
}
