package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/mcptool/mcptool/internal/kinds/script"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/store"
	"github.com/mcptool/mcptool/internal/tool"
)

// An Overview is what is being served, in brief.
type Overview struct {
	Name string `json:"name"`
	File string `json:"file"`
	// Included names the other files, as problems do.
	Included []string `json:"included,omitempty"`
	// Error says why the file on disk is not the one being served.
	Error string `json:"error,omitempty"`
	// Unserved is set beside Error while no version of the file has loaded.
	Unserved bool           `json:"unserved,omitempty"`
	Tools    []ToolSummary  `json:"tools"`
	Groups   []GroupSummary `json:"groups"`
	Tables   []store.Table  `json:"tables"`
}

// A ToolSummary is one tool, served or not.
type ToolSummary struct {
	Name        string `json:"name"`
	Kind        string `json:"kind"`
	Description string `json:"description"`
	// File is the included file that declares it, if one does.
	File   string   `json:"file,omitempty"`
	Groups []string `json:"groups"`
	When   string   `json:"when,omitempty"`
	// Hidden is set while When does not hold for the owner.
	Hidden   bool `json:"hidden,omitempty"`
	Internal bool `json:"internal,omitempty"`
	Enabled  bool `json:"enabled"`
	// Script is the path of its script, as written.
	Script string `json:"script,omitempty"`
	// Editable is set if it stands under tools:, and this workspace may change it.
	Editable  bool   `json:"editable"`
	ReadOnly  bool   `json:"readOnly,omitempty"`
	LoadError string `json:"loadError,omitempty"`
}

// A GroupSummary is one group.
type GroupSummary struct {
	Slug        string `json:"slug"`
	Description string `json:"description"`
	URL         string `json:"url"`
	PublicURL   string `json:"publicUrl,omitempty"`
	Tools       int    `json:"tools"`
}

// allTools returns the file's tools, hidden ones too, then the built-in ones and what upstreams offer now.
func (w *Workspace) allTools() []*tool.Tool {
	now := w.Engine.Now()
	all := slices.Clone(now.Items)
	for _, source := range now.Sources {
		if own, ok := source.Own()[w.owner.ID]; ok {
			all = append(all, own...)
		} else {
			all = append(all, source.Tools()...)
		}
	}
	return slices.DeleteFunc(all, func(t *tool.Tool) bool { return t.Class != tool.Tools })
}

// Served returns the tool of that name, or nil.
func (w *Workspace) Served(name string) *tool.Tool { return toolNamed(w.allTools(), name) }

// NoSuchTool is the error for a name that is no tool's.
func (w *Workspace) NoSuchTool(name string) error {
	if t := w.Served(name); t != nil && w.confined && !t.Harmless() {
		return outOfBounds(name, "is of the kind "+t.Kind.Name)
	}
	return notFound("tool", name, w.Engine.Now().File.Tools.Names())
}

// Published returns a tool's entry in the owner's list.
func (w *Workspace) Published(ctx context.Context, t *tool.Tool) json.RawMessage {
	list := w.Engine.Now().Publish(ctx, nil, w.View(tool.AllGroups), []*tool.Tool{t})
	return list[1 : len(list)-1]
}

// Name is the server's name, or else its folder's.
func (w *Workspace) Name() string {
	return cmp.Or(w.Engine.Now().File.Name.Value, filepath.Base(w.Location().Dir))
}

// Overview describes the workspace.
func (w *Workspace) Overview(ctx context.Context) Overview {
	now := w.Engine.Now()
	o := Overview{
		Name: w.Name(), File: filepath.Base(w.Location().Path),
		Tools: []ToolSummary{}, Tables: append([]store.Table{}, w.Tables().Tables()...),
	}
	if err := refusal(problemsOf(w.Engine.Report(), inFile)); err != nil {
		o.Error, o.Unserved = err.Error(), now.File.Node == nil
	}
	for _, location := range w.Engine.Report().Included() {
		o.Included = append(o.Included, location.Name)
	}
	editable, scripts := make(map[string]bool, len(now.File.Tools)), map[string]string{}
	for _, entry := range now.File.Tools {
		scripts[entry.Name.Value] = script.Key.Of(&entry.Value.Action).Value
		editable[entry.Name.Value] = w.admit(entry.Name.Value, entry.Value) == nil
	}
	limited := tool.WithDeadline(ctx, tool.DefaultTimeout)
	defer limited.Stop()
	members, vars := map[string]int{}, now.Vars(w.View(tool.AllGroups))
	for _, t := range w.allTools() {
		if t.Internal && w.confined {
			continue
		}
		_, description := t.Words(limited, vars)
		description = phrase.FirstLine(now.Secrets.Mask(description))
		summary := ToolSummary{
			Name: t.Name, Kind: t.Kind.Name, File: t.Node.At().IncludedFile(), Description: phrase.Shorten(description, 240), Groups: append([]string{}, t.Groups...),
			Enabled: !t.Disabled, Internal: t.Internal, Script: scripts[t.Name], Editable: editable[t.Name], ReadOnly: t.IsReadOnly(),
		}
		if t.EveryGroup {
			summary.Groups = now.Groups
		}
		if t.When != nil {
			holds, err := t.When.Holds(limited, vars)
			summary.When, summary.Hidden = t.When.Source, !holds || err != nil
		}
		if t.Broken != nil {
			summary.LoadError = t.Broken.Error()
		}
		for _, group := range summary.Groups {
			members[group]++
		}
		o.Tools = append(o.Tools, summary)
	}
	for _, slug := range now.Groups {
		summary := GroupSummary{Slug: slug, Tools: members[slug]}
		summary.URL, summary.PublicURL = w.URLs(slug)
		if group, ok := now.File.Groups.Get(slug); ok {
			summary.Description = group.Description.Value
		}
		o.Groups = append(o.Groups, summary)
		if slug == tool.DefaultGroup {
			o.Groups = slices.Insert(o.Groups[:len(o.Groups)-1], 0, summary)
		}
	}
	return o
}

// Listing returns what a group's endpoint lists for the owner now.
func (w *Workspace) Listing(ctx context.Context, slug string, class tool.Class) ([]byte, error) {
	now := w.Engine.Settled(ctx)
	if slug == tool.AllGroups || !now.HasGroup(slug) {
		return nil, notFound("group", slug, now.Groups)
	}
	return now.Publish(ctx, nil, w.View(slug), now.Listed(ctx, w.View(slug), class, true)), nil
}
