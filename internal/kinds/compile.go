package kinds

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/expression"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// Compile fills in e from its File, and reports every mistake.
func (e *Env) Compile() {
	e.amendForGateway()
	e.Limits = e.File.LimitsInForce()
	e.groups = map[string]bool{tool.DefaultGroup: true}
	for _, group := range e.File.Groups {
		e.group(group.Name)
	}
	e.OnReset = append(e.OnReset, e.rewindSequences)
	e.hideOwnData()
	e.prepareCommands()
	e.prepareAPIs()
	e.prepareScripts()
	for _, entry := range e.File.Tools {
		e.tool(entry.Name, entry.Value)
	}
	for _, entry := range e.File.Prompts {
		e.prompt(entry.Name, entry.Value)
	}
	for _, entry := range e.File.Resources {
		e.resource(entry.Name, entry.Value)
	}
	e.finishAPIs()
	e.addGateway()
	e.addBuiltins()
	e.checkCollisions()
	e.Groups = slices.Sorted(maps.Keys(e.groups))
}

func (e *Env) hideOwnData() {
	if e.DataDir != "" {
		e.Hidden = append(e.Hidden, e.DataDir)
	}
	if e.File.Location.Path != "" {
		e.Hidden = append(e.Hidden, e.File.Location.Resolve(".mcptool"))
	}
	if dir, err := config.UserDir(); err == nil {
		own := config.Location{Dir: dir}
		e.Hidden = append(e.Hidden, own.Resolve("auth"), own.DataDir())
	}
}

func (e *Env) tool(name config.String, declared *config.Tool) {
	t := &tool.Tool{
		Name:   name.Value,
		Origin: tool.Origin{Node: declared.Node},
	}
	if !schema.IsSafeName(t.Name, "") {
		e.Report.Errorf(name.Pos, "some clients hide every tool of a server with the tool name %s", value.Brief(t.Name)).
			Fix("use up to 64 letters, digits, _ and -")
	} else if server := cmp.Or(e.File.Name.Value, "mcptool"); len(server)+len(t.Name) >= 60 {
		e.Report.Warnf(name.Pos, "with the server's name %q this name has 60 characters or more, too many for Cursor", server)
	}
	if declared.InputSchema != nil {
		t.Input = schema.Input(declared.InputSchema, e.Report)
		if declared.Input != nil {
			e.Report.Errorf(declared.InputSchema.Pos, "a tool has input or input_schema, not both")
		}
	}
	if declared.OutputSchema != nil {
		t.Output = schema.Output(declared.OutputSchema, declared.HTTP != nil || declared.SQL != nil, e.Report)
	}
	e.action(t, name, declared.Decl, &declared.Action)
	hints := &declared.Annotations
	t.Hints.Title = cmp.Or(hints.Title.Value, t.Hints.Title)
	t.Hints.ReadOnly, t.Hints.Destructive = hint(hints.ReadOnly, t.Hints.ReadOnly), hint(hints.Destructive, t.Hints.Destructive)
	t.Hints.Idempotent, t.Hints.OpenWorld = hint(hints.Idempotent, t.Hints.Idempotent), hint(hints.OpenWorld, t.Hints.OpenWorld)
	if t.Cache > 0 && t.Run != nil && !t.IsReadOnly() {
		e.Report.Errorf(declared.Cache.Pos, "cache is for read-only tools: a repeated call would be skipped").
			Fix("if this tool changes nothing, add annotations: { readOnlyHint: true }")
	}
	if t.Broken == nil {
		e.checkTests(t, declared.Tests)
	}
}

func hint(given config.Bool, derived *bool) *bool {
	if given.Given() {
		return new(given.Value)
	}
	return derived
}

// A kind is one way to run a tool. Its compile function finds t.Input set if the file gives one, and nil if not.
type kind struct {
	key     string
	compile func(*tool.Tool, *config.Action)
}

// action compiles what tools, prompts and resources share, and adds t to the items.
func (e *Env) action(t *tool.Tool, name config.String, decl config.Decl, a *config.Action, more ...kind) {
	if a.Input != nil && t.Input == nil {
		before := e.Report.Errors()
		t.Input = schema.Object(e.Fields(a.Input, false))
		if e.Report.Errors() == before {
			t.Input.Report(a.Input.Pos, e.Report)
		}
	}
	if chosen, ok := e.oneKind(t, name, decl, more); ok {
		t.Kind = tool.Kind{Name: chosen.key, Contained: slices.Contains([]string{"expr", "mock", "script", "sql"}, chosen.key)}
		chosen.compile(t, a)
	}
	if t.Input == nil {
		t.Input = schema.Object(nil)
	}
	e.describe(t, a)
	e.Controls(t, a.Controls)
	t.Disabled = t.Disabled || !a.Enabled.Or(true)
	t.Cache, t.Confined = a.Cache.Value, a.Confined.Value
	if a.Timeout.Given() {
		t.Timeout = a.Timeout.Value
		if t.Timeout == 0 {
			e.Report.Errorf(a.Timeout.Pos, "timeout must be above 0")
		}
	}
	// The arguments of a broken script are not known.
	for i := 0; i < len(a.Require) && t.Broken == nil; i++ {
		e.require(t, a.Require[i])
	}
	e.Items = append(e.Items, t)
}

// Arguments returns the scope of t's expressions. A tool that has no input by now takes no arguments.
func Arguments(t *tool.Tool) expression.Scope {
	if t.Input == nil {
		t.Input = schema.Object(nil)
	}
	return t.Input.Scope()
}

func (e *Env) oneKind(t *tool.Tool, name config.String, decl config.Decl, more []kind) (chosen kind, ok bool) {
	kinds := append(more, kind{"expr", e.expr}, kind{"mock", e.mock}, kind{"command", e.command},
		kind{"http", e.http}, kind{"sql", e.sql}, kind{"script", e.script}, kind{"ssm", e.ssm})
	for _, k := range kinds {
		if node := decl.Node.Get(k.key); node != nil && chosen.key != "" {
			e.Report.Errorf(node.Pos, "the %s %q has two kinds, %s and %s", t.Class, t.Name, chosen.key, k.key).Fix("keep one")
		} else if node != nil {
			chosen, ok = k, node.Kind != config.Invalid && (!node.IsNull() || !decl.Flawed)
		}
	}
	if chosen.key == "" && !decl.Flawed {
		var keys []string
		for _, k := range kinds {
			keys = append(keys, k.key)
		}
		e.Report.Errorf(name.Pos, "the %s %q does not say what it does", t.Class, t.Name).Fix("add one of %s", strings.Join(keys, ", "))
	}
	return chosen, ok
}

func (e *Env) describe(t *tool.Tool, a *config.Action) {
	t.Title, t.Description = cmp.Or(a.Title.Value, t.Title), cmp.Or(a.Description.Value, t.Description)
	title := expression.CompileTemplate(a.Title, expression.Scope{}, e.Report)
	description := expression.CompileTemplate(a.Description, expression.Scope{}, e.Report)
	if title.IsLiteral() && description.IsLiteral() {
		return
	}
	t.Reword = func(ctx context.Context, vars expression.Vars) (string, string) {
		// Words that cannot be worked out stay as written: only when hides a tool.
		expand := func(template expression.Template, written string) string {
			if text, err := template.Text(ctx, vars); err == nil && template != nil {
				return text
			}
			return written
		}
		return expand(title, t.Title), expand(description, t.Description)
	}
}

// Add adds a built-in tool, with the controls that the file gives it.
func (e *Env) Add(t *tool.Tool, controls config.Controls) {
	t.Kind = tool.Builtin
	e.Controls(t, controls)
	e.Items = append(e.Items, t)
}

func (e *Env) checkCollisions() {
	type key struct {
		class tool.Class
		name  string
	}
	seen := make(map[key]*tool.Tool, len(e.Items))
	for _, t := range e.Items {
		k := key{t.Class, cmp.Or(t.URI, t.Name)}
		switch first := seen[k]; {
		case t.Disabled:
		case first == nil:
			seen[k] = t
		case t.Class == tool.Resources:
			e.Report.Errorf(t.Node.Get("uri").At(), "the resource %q has this URI too", first.Name)
		default:
			e.Report.Errorf(first.Node.At(), "%q is the name of a built-in tool", t.Name).Fix("rename this one")
		}
	}
}
