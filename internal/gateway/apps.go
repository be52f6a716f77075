package gateway

import (
	"slices"

	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/upstream"
	"github.com/mcptool/mcptool/internal/value"
)

// admitApps lets the upstream's apps call its tools by the only names that they know: its own.
// The name of a tool that the file gives to another upstream is never taken.
func (s *source) admitApps(o *offer) {
	if !slices.ContainsFunc(o.listing.Tools, func(t *upstream.Tool) bool { return o.byOwnName[t.Name] != nil && t.Pages() != nil }) {
		return
	}
	for own, t := range o.byOwnName {
		audience, limited := value.Plain(value.Members(value.Members(t.Meta)[tool.AppKey])["visibility"]).([]any)
		taken := slices.ContainsFunc(s.sources, func(other *source) bool { return other.claim(own) > 0 })
		if !taken && (!limited || slices.Contains(audience, any("app"))) {
			t.Aliases = append(t.Aliases, own)
		}
	}
}

// toolsNamed returns those of the upstream's tools that are served. It is never nil.
func (o *offer) toolsNamed(own ...string) []*tool.Tool {
	tools := []*tool.Tool{}
	for _, name := range own {
		if t := o.byOwnName[name]; t != nil {
			tools = append(tools, t)
		}
	}
	return tools
}
