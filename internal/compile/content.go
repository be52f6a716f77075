package compile

import (
	"net/url"
	"slices"
	"strings"

	"github.com/yosida95/uritemplate/v3"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/kinds/api"
	"github.com/mcptool/mcptool/internal/kinds/content"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// contentKinds are those that prompts and resources have beside a tool's.
func (c *compiler) contentKinds(declared config.Content) []kind {
	return []kind{
		{content.TextKind, func(t *tool.Tool, _ *config.Action) { content.Text(c.Build, t, declared.Text) }},
		{content.FileKind, func(t *tool.Tool, _ *config.Action) { content.File(c.Build, t, declared.File) }},
	}
}

func (c *compiler) prompt(name config.String, declared *config.Prompt) {
	messages := kind{content.MessagesKind, func(t *tool.Tool, _ *config.Action) { content.Messages(c.Build, t, declared.Messages) }}
	t := &tool.Tool{Class: tool.Prompts, Name: name.Value, Origin: tool.Origin{Node: declared.Node}}
	kinds := append(c.contentKinds(declared.Content), messages)
	if declared.Definition != nil {
		c.defined(t, name, declared.Decl, &declared.Action, kinds...)
		return
	}
	c.action(t, name, declared.Decl, &declared.Action, kinds...)
	c.setMeta(t, declared.Meta, nil)
}

func (c *compiler) resource(name config.String, declared *config.Resource) {
	uri := declared.URI
	t := &tool.Tool{
		Class: tool.Resources, Name: name.Value,
		Definition: tool.Definition{URI: uri.Value, MIMEType: declared.MIMEType.Value},
		Origin:     tool.Origin{Node: declared.Node},
	}
	if declared.Definition != nil {
		c.defined(t, name, declared.Decl, &declared.Action, c.contentKinds(declared.Content)...)
		return
	}
	if !uri.Given() && !declared.Flawed {
		c.Report.Errorf(declared.Pos, `the key "uri" is missing here`).Fix("give its address, as in uri: shop://guide")
	}
	var variables []string
	if strings.ContainsAny(uri.Value, "{}") {
		var err error
		if t.URITemplate, err = uritemplate.New(uri.Value); err != nil {
			c.Report.Errorf(uri.Pos, "this is not a URI template: %v", err).Fix("write one pair of braces around a name, as in shop://users/{id}")
		} else {
			variables = t.URITemplate.Varnames()
		}
	} else if parsed, err := url.Parse(uri.Value); uri.Given() && (err != nil || parsed.Scheme == "") {
		c.Report.Errorf(uri.Pos, "%s is not a URI", value.Brief(uri.Value)).Fix("it needs a scheme, as in shop://guide")
	}
	// An http resource takes its arguments from its request.
	if api.Key.Of(&declared.Action) == nil {
		before := c.Report.Errors()
		fields := c.Fields(declared.Input)
		for _, variable := range variables {
			if !slices.ContainsFunc(fields, func(field *schema.Field) bool { return field.Name == variable }) {
				fields = append(fields, schema.StringField(variable, uri.Pos))
			}
		}
		t.Input = schema.Object(fields)
		if c.Report.Errors() == before {
			t.Input.Report(declared.Input.At(), c.Report)
		}
	}
	c.action(t, name, declared.Decl, &declared.Action, c.contentKinds(declared.Content)...)
	c.setMeta(t, declared.Meta, nil)
	for _, field := range t.Input.Root.Properties {
		if field.Required && !slices.Contains(variables, field.Name) {
			c.Report.Errorf(field.At, "a resource's arguments come from its URI, which has no {%s}", field.Name)
		}
	}
}
