package compile

import (
	"cmp"
	"context"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/expression"
	"github.com/mcptool/mcptool/internal/kinds/content"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

func (c *compiler) tool(name config.String, declared *config.Tool) {
	t := &tool.Tool{
		Name:   name.Value,
		Origin: tool.Origin{Node: declared.Node},
	}
	if !schema.IsSafeName(t.Name, "") {
		c.Report.Errorf(name.Pos, "some clients hide every tool of a server with the tool name %s", value.Brief(t.Name)).
			Fix("use up to 64 letters, digits, _ and -")
	} else if server := cmp.Or(c.File.Name.Value, "mcptool"); len(server)+len(t.Name) >= 60 {
		c.Report.Warnf(name.Pos, "with the server's name %q this name has 60 characters or more, too many for Cursor", server)
	}
	if declared.InputSchema != nil {
		t.Input = schema.Input(declared.InputSchema, c.Report)
		if declared.Input != nil {
			c.Report.Errorf(declared.InputSchema.Pos, "a tool has input or input_schema, not both")
		}
	}
	if declared.OutputSchema != nil {
		t.Output = schema.Output(declared.OutputSchema, declared.HTTP != nil || declared.SQL != nil, c.Report)
	}
	c.action(t, name, declared.Decl, &declared.Action)
	if declared.Task.Required {
		t.Task = tool.TaskRequired
	} else if declared.Task.On {
		t.Task = tool.TaskAtOnce
	}
	var ofApp value.Object
	if declared.App != nil {
		ofApp = c.pages.Link(t, declared.App)
	}
	c.setMeta(t, declared.Meta, ofApp)
	hints := &declared.Annotations
	t.Hints.Title = cmp.Or(hints.Title.Value, t.Hints.Title)
	t.Hints.ReadOnly, t.Hints.Destructive = hint(hints.ReadOnly, t.Hints.ReadOnly), hint(hints.Destructive, t.Hints.Destructive)
	t.Hints.Idempotent, t.Hints.OpenWorld = hint(hints.Idempotent, t.Hints.Idempotent), hint(hints.OpenWorld, t.Hints.OpenWorld)
	if t.Cache > 0 && t.Run != nil && !t.IsReadOnly() {
		c.Report.Errorf(declared.Cache.Pos, "cache is for read-only tools: a repeated call would be skipped").
			Fix("if this tool changes nothing, add annotations: { readOnlyHint: true }")
	}
	if t.Broken == nil {
		c.checkTests(t, declared.Tests)
	}
}

func hint(given config.Bool, derived *bool) *bool {
	if given.Given() {
		return new(given.Value)
	}
	return derived
}

// action compiles what tools, prompts and resources share, and adds t to the items.
func (c *compiler) action(t *tool.Tool, name config.String, decl config.Decl, a *config.Action, more ...kind) {
	if a.Input != nil && t.Input == nil {
		before := c.Report.Errors()
		t.Input = schema.Object(c.Fields(a.Input, false))
		if c.Report.Errors() == before {
			t.Input.Report(a.Input.Pos, c.Report)
		}
	}
	if chosen, ok := c.oneKind(t, name, decl, more); ok {
		t.Kind = chosen.Kind
		chosen.compile(t, a)
	}
	if t.Input == nil {
		t.Input = schema.Object(nil)
	}
	c.describe(t, a)
	content.Icons(c.Build, t, a.Icons)
	c.ApplyControls(t, a.Controls)
	t.Disabled = t.Disabled || !a.Enabled.Or(true)
	t.Cache, t.Confined = a.Cache.Value, a.Confined.Value
	if a.Timeout.Given() {
		t.Timeout = a.Timeout.Value
		if t.Timeout == 0 {
			c.Report.Errorf(a.Timeout.Pos, "timeout must be above 0")
		}
	}
	c.Items = append(c.Items, t)
}

func (c *compiler) describe(t *tool.Tool, a *config.Action) {
	t.Title, t.Description = cmp.Or(a.Title.Value, t.Title), cmp.Or(a.Description.Value, t.Description)
	title := expression.CompileTemplate(a.Title, expression.Scope{}, c.Report)
	description := expression.CompileTemplate(a.Description, expression.Scope{}, c.Report)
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
