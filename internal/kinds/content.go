package kinds

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/yosida95/uritemplate/v3"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/expression"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// contentKinds are text and file, which only prompts and resources have.
func (e *Env) contentKinds(content config.Content) []kind {
	text := func(t *tool.Tool, _ *config.Action) {
		template := expression.CompileTemplate(content.Text, Arguments(t), e.Report)
		t.Pure, t.Reach = true, content.Text.Value
		t.Run = func(ctx context.Context, call *tool.Call) (any, error) { return template.Text(ctx, call.Vars()) }
	}
	file := func(t *tool.Tool, _ *config.Action) {
		if content.File.Given() {
			served := e.file(t, content.File)
			t.Pure, t.Reach, t.MIMEType, t.Run = true, served.path, served.mimeType, served.run
		}
	}
	return []kind{{"text", text}, {"file", file}}
}

func (e *Env) prompt(name config.String, declared *config.Prompt) {
	messages := func(t *tool.Tool, _ *config.Action) { e.messages(t, declared.Messages) }
	t := &tool.Tool{
		Class: tool.Prompts, Name: name.Value,
		Origin: tool.Origin{Node: declared.Node},
	}
	e.action(t, name, declared.Decl, &declared.Action, append(e.contentKinds(declared.Content), kind{"messages", messages})...)
}

func (e *Env) messages(t *tool.Tool, declared []*config.Message) {
	scope := Arguments(t)
	contents := make([]expression.Tree, len(declared))
	for i, message := range declared {
		var given []expression.Tree
		if message.Text.Given() {
			template := expression.CompileTemplate(message.Text, scope, e.Report)
			given = append(given, func(ctx context.Context, vars expression.Vars) (any, error) { return template.Text(ctx, vars) })
		}
		if message.File.Given() {
			served := e.file(t, message.File)
			given = append(given, func(context.Context, expression.Vars) (any, error) { return served.read() })
		}
		if message.Content != nil {
			if message.Content.Kind != config.Scalar && message.Content.Get("type") == nil {
				e.Report.Errorf(message.Content.Pos, "content is one MCP content block, with a type")
			}
			given = append(given, expression.CompileTree(message.Content, scope, e.Report))
		}
		if len(given) == 1 {
			contents[i] = given[0]
		} else if !message.Flawed {
			e.Report.Errorf(message.Pos, "a message has exactly one of text, file and content")
		}
	}
	t.Pure, t.Reach = true, fmt.Sprint(len(declared), " messages")
	t.Run = func(ctx context.Context, call *tool.Call) (any, error) {
		messages := make([]any, len(contents))
		for i, build := range contents {
			content, err := build(ctx, call.Vars())
			if err != nil {
				return nil, err
			}
			if text, ok := content.(string); ok {
				content = value.Object{{Key: "type", Value: "text"}, {Key: "text", Value: text}}
			}
			messages[i] = value.Object{{Key: "role", Value: cmp.Or(declared[i].Role.Value, "user")}, {Key: "content", Value: content}}
		}
		return value.Object{{Key: "messages", Value: messages}}, nil
	}
}

func (e *Env) resource(name config.String, declared *config.Resource) {
	uri := declared.URI
	t := &tool.Tool{
		Class: tool.Resources, Name: name.Value,
		Definition: tool.Definition{URI: uri.Value, MIMEType: declared.MIMEType.Value},
		Origin:     tool.Origin{Node: declared.Node},
	}
	var variables []string
	if strings.ContainsAny(uri.Value, "{}") {
		var err error
		if t.URITemplate, err = uritemplate.New(uri.Value); err != nil {
			e.Report.Errorf(uri.Pos, "this is not a URI template: %v", err).Fix("write one pair of braces around a name, as in shop://users/{id}")
		} else {
			variables = t.URITemplate.Varnames()
		}
	} else if parsed, err := url.Parse(uri.Value); uri.Given() && (err != nil || parsed.Scheme == "") {
		e.Report.Errorf(uri.Pos, "%s is not a URI", value.Brief(uri.Value)).Fix("it needs a scheme, as in shop://guide")
	}
	// An http resource takes its arguments from its request.
	if declared.HTTP == nil {
		before := e.Report.Errors()
		fields := e.Fields(declared.Input, false)
		for _, variable := range variables {
			if !slices.ContainsFunc(fields, func(field *schema.Field) bool { return field.Name == variable }) {
				fields = append(fields, schema.StringField(variable, uri.Pos))
			}
		}
		t.Input = schema.Object(fields)
		if e.Report.Errors() == before {
			t.Input.Report(declared.Input.At(), e.Report)
		}
	}
	e.action(t, name, declared.Decl, &declared.Action, e.contentKinds(declared.Content)...)
	for _, field := range t.Input.Root.Properties {
		if field.Required && !slices.Contains(variables, field.Name) {
			e.Report.Errorf(field.At, "a resource's arguments come from its URI, which has no {%s}", field.Name)
		}
	}
}
