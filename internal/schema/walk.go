package schema

import (
	"iter"
	"net/url"
	"strconv"
	"strings"

	"github.com/mcptool/mcptool/internal/value"
)

// A Walk follows $ref and allOf within one JSON Schema. It never follows a reference from inside
// that reference's own target, so recursive schemas end.
type Walk struct {
	Root value.Object
	// Once skips a reference that was followed anywhere before. Without it, the caller must bound the work.
	Once     bool
	followed map[string]bool
}

// Included yields the schemas that a value must also fit: the target of $ref, which is nil if there is
// no such part, and then each of allOf. The caller goes deeper from inside its loop.
func (w *Walk) Included(schema value.Object) iter.Seq[any] {
	return func(yield func(any) bool) {
		if ref, ok := schema.Get("$ref").(string); ok && ref != "#" && !w.followed[ref] {
			if w.followed == nil {
				w.followed = map[string]bool{}
			}
			w.followed[ref] = true
			more := yield(Pointer(w.Root, ref))
			w.followed[ref] = w.Once
			if !more {
				return
			}
		}
		allOf, _ := schema.Get("allOf").([]any)
		for _, part := range allOf {
			if !yield(part) {
				return
			}
		}
	}
}

// Pointer returns the part of root that a reference such as #/$defs/user names, or nil.
func Pointer(root value.Object, ref string) any {
	path, local := strings.CutPrefix(ref, "#")
	path, err := url.PathUnescape(path)
	if !local || err != nil || path != "" && path[0] != '/' {
		return nil
	}
	var at any = root
	for _, step := range strings.Split(path, "/")[1:] {
		switch parent := at.(type) {
		case value.Object:
			at = parent.Get(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		case []any:
			index, err := strconv.Atoi(step)
			if err != nil || index < 0 || index >= len(parent) {
				return nil
			}
			at = parent[index]
		default:
			return nil
		}
	}
	return at
}
