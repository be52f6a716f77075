package compile

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/yosida95/uritemplate/v3"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// A definition: key holds an entry of another server's list. It is published as written, so nothing in it is
// expanded, read from disk or derived.

// describingKeys say what a definition says itself.
var describingKeys = []string{"description", "title", "input", "input_schema", "output_schema", "annotations", "icons", "meta", "app", "uri", "mime_type"}

// defined compiles an item that has a definition.
func (c *compiler) defined(t *tool.Tool, name config.String, decl config.Decl, a *config.Action, more ...kind) {
	written := a.Definition
	if !written.Expect(config.Mapping, "an entry of an MCP list", c.Report) {
		c.action(t, name, decl, a, more...)
		return
	}
	named := kindsIn(decl.Node)
	for _, pair := range decl.Node.Pairs {
		if key := pair.Key; slices.Contains(describingKeys, key.Text) {
			c.Report.Errorf(key.Pos, "the definition is listed as written, so %s has no place beside it", key.Text).Fix("change the definition")
		} else if slices.ContainsFunc(named, func(k tool.Kind) bool { return k.Name == key.Text && !k.Definable }) {
			c.Report.Errorf(key.Pos, "a definition cannot go with the kind %s", key.Text).Fix("use mock, expr or script")
		}
	}
	entry, _ := written.Value().(value.Object)
	if own := written.Get("name"); own == nil {
		entry = append(value.Object{{Key: "name", Value: t.Name}}, entry...)
	} else if t.Class != tool.Resources { // Several resources may have one name.
		c.Report.Errorf(own.Pos, "the %s is named by its key, %q", t.Class, t.Name).Fix("remove this name")
	}
	switch t.Class {
	case tool.Tools:
		t.Input = schema.Listed(written.Get("inputSchema"))
	case tool.Prompts:
		t.Input = promptInput(written.Get("arguments"))
	case tool.Resources:
		c.locate(t, written)
	}
	c.action(t, name, decl, a, more...)
	// What the kind has derived gives way.
	t.Title, _ = entry.Get("title").(string)
	t.Description, _ = entry.Get("description").(string)
	t.Verbatim, _ = value.Encode(entry)
	members := value.Members(t.Verbatim)
	t.Hints, t.Output, t.Meta = tool.Hints{}, nil, members["_meta"]
	if t.Class != tool.Tools {
		return
	}
	if json.Unmarshal(members["annotations"], &t.Hints) != nil {
		t.Hints = tool.Hints{}
	}
	if output := written.Get("outputSchema"); !output.IsNull() {
		t.Output = schema.Listed(output)
	}
	if written.Get("inputSchema").Get("type").Value() != "object" {
		c.Report.Warnf(written.Pos, "some clients list no tool at all if one lacks an inputSchema with type: object")
	}
}

func promptInput(arguments *config.Node) *schema.Schema {
	var fields []*schema.Field
	for _, argument := range cmp.Or(arguments, &config.Node{}).Items {
		name, _ := argument.Get("name").Value().(string)
		field := schema.StringField(name, argument.Pos)
		field.Required = argument.Get("required").Value() == true
		fields = append(fields, field)
	}
	return schema.Object(fields)
}

// locate gives a resource the address and the arguments that its definition has.
func (c *compiler) locate(t *tool.Tool, written *config.Node) {
	template := written.Get("uriTemplate")
	t.URI, _ = cmp.Or(template, written.Get("uri")).Value().(string)
	t.MIMEType, _ = written.Get("mimeType").Value().(string)
	if t.URI == "" {
		c.Report.Errorf(written.Pos, "the definition of a resource needs a uri or a uriTemplate")
	}
	var fields []*schema.Field
	if template != nil {
		var err error
		if t.URITemplate, err = uritemplate.New(t.URI); err != nil {
			c.Report.Warnf(template.Pos, "this is not a URI template, so it is listed and cannot be read: %v", err)
			t.URITemplate = uritemplate.MustNew("")
		}
		for _, variable := range t.URITemplate.Varnames() {
			field := schema.StringField(variable, template.Pos)
			field.Required = false // As in {?page}, a URI may leave it out.
			fields = append(fields, field)
		}
	}
	t.Input = schema.Object(fields)
}
