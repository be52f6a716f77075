package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/mcptool/mcptool/internal/tool"
)

// seesOneOf reports whether one of the tools is served to the caller.
func (s *Snapshot) seesOneOf(ctx context.Context, view tool.View, tools []*tool.Tool) bool {
	return slices.ContainsFunc(tools, func(t *tool.Tool) bool { return !t.Disabled && t.Broken == nil && s.sees(ctx, view, t) })
}

// forModel returns what a caller can use, without the tools that only an app may call.
func (s *Snapshot) forModel(ctx context.Context, view tool.View, class tool.Class) []*tool.Tool {
	return slices.DeleteFunc(s.Visible(ctx, view, class), func(t *tool.Tool) bool { return t.AppOnly })
}

// isByModel reports whether the call comes from code that a model wrote: in code mode, or at the control endpoint.
func isByModel(call *tool.Call) bool {
	return call.Parent != nil && (call.Parent.Tool.Kind == tool.Builtin || call.Parent.Tool.Confined)
}

// Folder returns the resources directly inside the folder at uri. It fails if the caller has no such folder.
func (s *Snapshot) Folder(ctx context.Context, view tool.View, uri string) (children []*tool.Tool, ok bool) {
	folder, _ := s.Find(ctx, view, tool.Resources, uri)
	if folder == nil || folder.MIMEType != tool.FolderType {
		return nil, false
	}
	return slices.DeleteFunc(s.Visible(ctx, view, tool.Resources), func(t *tool.Tool) bool {
		name, inside := strings.CutPrefix(t.URI, uri+"/")
		return !inside || strings.Contains(name, "/") || t.URITemplate != nil
	}), true
}
