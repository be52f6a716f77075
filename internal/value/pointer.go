package value

import (
	"net/url"
	"strconv"
	"strings"
)

// Pointer returns the part of root that a reference such as #/$defs/user names, or nil.
func Pointer(root Object, ref string) any {
	path, local := strings.CutPrefix(ref, "#")
	path, err := url.PathUnescape(path)
	if !local || err != nil || path != "" && path[0] != '/' {
		return nil
	}
	var at any = root
	for _, step := range strings.Split(path, "/")[1:] {
		switch parent := at.(type) {
		case Object:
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
