package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcptool/mcptool/exec"
	"github.com/mcptool/mcptool/internal/compile"
	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/kinds/content"
	"github.com/mcptool/mcptool/internal/kinds/mock"
	"github.com/mcptool/mcptool/internal/kinds/script"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/workspace/splice"
)

// What a confined workspace may touch is judged on declarations, after aliases and merges are resolved.

const toolsFolder = "tools"

// ScriptPath is where a confined workspace keeps a tool's source, as the file names it.
func ScriptPath(name string) string { return toolsFolder + "/" + name + ".ts" }

func (w *Workspace) ownScript(name string) string { return w.Location().Resolve(ScriptPath(name)) }

func (w *Workspace) inToolsFolder(path string) bool {
	return schema.InsideAny([]string{w.Location().Resolve(toolsFolder)}, w.Location().Resolve(path))
}

func outOfBounds(name, reason string) error {
	return tool.Errorf(tool.Refused, "%s %s, so only the owner can change or run it, in the file or the workbench. "+
		"This endpoint deals in expr, mock, script, and sql on the declared tables, with files only under tools/", name, reason)
}

// admit refuses, in a confined workspace, to change a tool that could touch the host.
func (w *Workspace) admit(name string, declared *config.Tool) error {
	if !w.confined {
		return nil
	}
	if reason := w.hostAccess(declared); reason != "" {
		return outOfBounds(name, reason)
	}
	if declared.Internal.Value {
		return tool.Errorf(tool.Refused, "%s is internal, so only the owner can change it, in the file or the workbench", name)
	}
	// The owner's test --live would make such a call with the agent's arguments, and ask nobody.
	if slices.ContainsFunc(declared.Tests, namesTool) {
		return tool.Errorf(tool.Refused, "%s has a test whose calls name a tool, so only the owner can change it, in the file or the workbench", name)
	}
	if reason := w.accessByClient(declared); reason != "" {
		return tool.Errorf(tool.Refused, "%s %s, so only the owner can change it, in the file or the workbench", name, reason)
	}
	return nil
}

// accessByClient says what a tool's definition would hand to a client, or make it do. Running the tool does neither.
func (w *Workspace) accessByClient(declared *config.Tool) string {
	if declared.App != nil && declared.App.Page.Given() {
		return "has a page, which can call the tools that touch the host"
	}
	if slices.ContainsFunc(mock.Key.Of(&declared.Action), breaksConnection) {
		return "has a fault that acts on its caller's connection"
	}
	if declared.Definition != nil {
		return "has a definition, which could name any page or icon"
	}
	if slices.ContainsFunc(declared.Meta, namesPage) {
		return "names a page in its meta"
	}
	for _, icon := range declared.Icons {
		if source := icon.Source.Value; content.IsURL(source) || !w.inToolsFolder(source) {
			return "has an icon that is not a file under tools/"
		}
	}
	return ""
}

func (w *Workspace) hostAccess(declared *config.Tool) string {
	if kind := compile.HostKind(declared); kind != "" {
		return "is of the kind " + kind
	}
	files := filesOf(mock.Key.Of(&declared.Action))
	if path := script.Key.Of(&declared.Action); path.Given() {
		files = append(files, path.Value)
	}
	switch {
	case declared.Node.Get("sql").Get("database") != nil:
		return "names a database"
	case slices.ContainsFunc(files, func(file string) bool { return !w.inToolsFolder(file) }):
		return "names a file outside tools/"
	case takesPath(declared.Input):
		return "takes a path on the host"
	case mentions(declared.Node, "${env:", "${file:", "${var:"):
		return "names a secret"
	}
	return ""
}

func namesTool(test *config.Test) bool {
	return slices.ContainsFunc(test.Calls, func(call *config.TestCall) bool { return call.Tool.Given() })
}

// namesPage knows a link to a page under any key, since hosts have keys of their own.
func namesPage(entry config.Entry[*config.Node]) bool { return mentions(entry.Value, "ui://") }

// breaksConnection is true of the faults that could end the owner's session, or the owner's server on stdio.
func breaksConnection(c *mock.Case) bool {
	return c.Fault != nil && (c.Fault.HTTP.Given() || c.Fault.Kind.Given()) || slices.ContainsFunc(c.Sequence, breaksConnection)
}

func filesOf(cases []*mock.Case) (files []string) {
	for _, c := range cases {
		files = append(files, filesOf(c.Sequence)...)
		if c.File.Given() {
			files = append(files, c.File.Value)
		}
	}
	return files
}

func takesPath(fields *config.Node) bool {
	var isPath func(*config.Node) bool
	isPath = func(field *config.Node) bool {
		return field != nil && (field.Text == "path" || slices.ContainsFunc(field.Items, isPath) ||
			isPath(field.Get("type")) || isPath(field.Get("items")) || takesPath(field.Get("properties")))
	}
	return fields != nil && slices.ContainsFunc(fields.Pairs, func(pair config.Pair) bool { return isPath(pair.Value) })
}

// mentions reports whether a value under n holds one of the texts, in any case.
func mentions(n *config.Node, texts ...string) bool {
	return n != nil && (slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(n.Text), strings.ToLower(text)) }) ||
		slices.ContainsFunc(n.Items, func(item *config.Node) bool { return mentions(item, texts...) }) ||
		slices.ContainsFunc(n.Pairs, func(pair config.Pair) bool { return mentions(pair.Value, texts...) }))
}

// permit refuses a call that could touch the host, at any depth.
func (w *Workspace) permit(t *tool.Tool) error {
	if declared, ok := w.Engine.Now().File.Tools.Get(t.Name); ok && w.confined {
		if reason := w.hostAccess(declared); reason != "" {
			return outOfBounds(t.Name, reason)
		}
	}
	if !t.Harmless() {
		return outOfBounds(t.Name, "is of the kind "+t.Kind.Name)
	}
	return nil
}

// admitSnippet looks at a draft before it meets the file, where it could borrow from anchors or redefine them.
func (w *Workspace) admitSnippet(document *splice.Document, name string, snippet splice.Snippet) ([]Problem, error) {
	if !schema.IsSafeName(name, "") {
		return nil, errors.New("a tool's name has up to 64 letters, digits, _ and -")
	}
	if old, ok := document.File.Tools.Get(name); ok {
		if err := w.admit(name, old); err != nil {
			return nil, err
		}
	} else if served := w.Served(name); served != nil && !served.Harmless() {
		return nil, outOfBounds(name, "is of the kind "+served.Kind.Name)
	}
	if snippet.HasAnchor() {
		return nil, errors.New("YAML anchors cannot be written here: spell the values out")
	}
	return ownProblems(snippet.Problems), nil
}

// confine completes a draft that is in the file: its script is named and confined, and it stays in its groups.
func (w *Workspace) confine(before, edited *splice.Document, draft Draft) (_ *splice.Document, err error) {
	at := func(key string) []string { return toolPath(draft.Name, key) }
	set := func(key string, v any) {
		if err == nil {
			edited, err = edited.Apply(splice.SetValue(at(key), v))
		}
	}
	if node := edited.Node(toolPath(draft.Name)...); !node.IsNull() && node.Kind != config.Mapping {
		return nil, errors.New("yaml is what stands under the tool's name: keys such as description, input and expr")
	}
	if draft.Source != nil && w.scriptPath(edited, draft.Name) != w.ownScript(draft.Name) {
		set("script", ScriptPath(draft.Name))
	}
	if err == nil && edited.Node(at("script")...) != nil && edited.Node(at("confined")...).Value() != any(true) {
		set("confined", true)
	}
	if groups := before.Node(at("groups")...); err == nil && groups != nil && edited.Node(at("groups")...) == nil {
		set("groups", groups.Value())
	}
	if err != nil {
		return nil, err
	}
	if _, err := w.declared(edited.File, draft.Name); err != nil {
		return nil, err
	}
	// Merely naming the file would make it the tool's own, for the next edit to replace or delete.
	if own := w.ownScript(draft.Name); w.scriptPath(edited, draft.Name) == own {
		info, err := os.Lstat(own)
		if err == nil && (w.scriptPath(before, draft.Name) != own || draft.Source != nil && !info.Mode().IsRegular()) {
			return nil, fmt.Errorf("%s exists and is not this tool's own script: choose another name", ScriptPath(draft.Name))
		}
	}
	return edited, nil
}

// wroteScript reports whether the tool has a script that goes when a confined workspace removes or replaces the tool.
func (w *Workspace) wroteScript(document *splice.Document, name string) bool {
	declared, ok := document.File.Tools.Get(name)
	return ok && w.confined && declared.Confined.Value && w.scriptPath(document, name) == w.ownScript(name)
}

// dropScript removes a tool's former script, unless something else uses it.
func (w *Workspace) dropScript(name string) {
	if w.userOf(&w.Engine.Now().Contents, w.ownScript(name), func(*tool.Tool) bool { return false }) == "" {
		_ = os.Remove(w.ownScript(name)) // a script that is left over does no harm
	}
}

// admitCompiled has the last word, on what the draft was compiled to and on who else uses its script.
func (w *Workspace) admitCompiled(contents *compile.Contents, compiled *tool.Tool, t trial) error {
	name := compiled.Name
	if compiled.External || slices.ContainsFunc(compiled.Files, func(file string) bool { return schema.InsideAny(contents.Hidden, file) }) {
		return outOfBounds(name, "reaches a secret or the host")
	}
	if t.script == nil {
		return nil
	}
	path := t.script.file.path
	if user := w.userOf(contents, path, func(other *tool.Tool) bool { return other == compiled || other.Confined && other.Kind.Name == "script" }); user != "" {
		return fmt.Errorf("%s would become part of %s, which this endpoint did not write: choose another name", ScriptPath(name), user)
	}
	return nil
}

// userOf names something, other than what is exempt, that imports or runs the script at path, or would if it existed.
func (w *Workspace) userOf(contents *compile.Contents, path string, exempt func(*tool.Tool) bool) string {
	fold := func(file string) string {
		if resolved, err := exec.RealPath(filepath.Clean(file)); err == nil {
			file = resolved
		}
		return strings.ToLower(file)
	}
	// An import of ./name finds name.ts before name.js or name/index.ts.
	stem := strings.TrimSuffix(fold(path), ".ts")
	shadowed := func(file string) bool {
		rest, ok := strings.CutPrefix(fold(file), stem)
		return ok && (rest == "" || rest[0] == '.' || rest[0] == filepath.Separator)
	}
	spellings := []string{filepath.Base(path), toolsFolder + "/" + filepath.Base(stem)}
	for _, other := range contents.Items {
		if !exempt(other) && (slices.ContainsFunc(other.Files, shadowed) || mentions(other.Node.Get("command"), spellings...)) {
			return fmt.Sprintf("the %s %s", other.Class, other.Name)
		}
	}
	if mentions(contents.File.Node.Get("upstreams"), spellings...) {
		return "an upstream"
	}
	return ""
}
