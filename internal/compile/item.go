package compile

import (
	"cmp"
	"slices"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/kinds"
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
	if !schema.CanNameTool(t.Name) {
		c.Report.Errorf(name.Pos, "%s cannot name a tool", value.Brief(t.Name)).Fix("use up to 64 letters, digits, _ and -")
	} else if !schema.IsSafeName(t.Name, "") {
		c.Report.Warnf(name.Pos, "some clients hide every tool of a server with the tool name %s", value.Brief(t.Name)).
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
		enveloped := slices.ContainsFunc(kindsIn(declared.Node), func(k tool.Kind) bool { return k.Enveloped })
		t.Output = schema.Output(declared.OutputSchema, enveloped, c.Report)
	}
	if declared.Definition != nil {
		c.defined(t, name, declared.Decl, &declared.Action)
	} else {
		c.action(t, name, declared.Decl, &declared.Action)
	}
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
	kinds.Annotate(t, declared.Annotations)
	t.Internal = declared.Internal.Value
	if t.Cache > 0 && t.Run != nil && !t.IsReadOnly() {
		c.Report.Errorf(declared.Cache.Pos, "cache is for read-only tools: a repeated call would be skipped").
			Fix("if this tool changes nothing, add annotations: { readOnlyHint: true }")
	}
	if t.Broken == nil {
		c.checkTests(t, declared.Tests)
	}
}

// action compiles what tools, prompts and resources share, and adds t to the items.
func (c *compiler) action(t *tool.Tool, name config.String, decl config.Decl, a *config.Action, more ...kind) {
	if a.Input != nil && t.Input == nil {
		before := c.Report.Errors()
		t.Input = schema.Object(c.Fields(a.Input))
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
	kinds.Describe(t, a.Title, a.Description, c.Report)
	content.Icons(c.Build, t, a.Icons)
	c.ApplyControls(t, a.Controls)
	t.Disabled = t.Disabled || !a.Enabled.Or(true)
	t.Cache, t.Confined = a.Cache.Value, a.Confined.Value
	kinds.SetTimeout(t, a.Timeout, c.Report)
	c.Items = append(c.Items, t)
}
