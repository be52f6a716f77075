package importer

import (
	"cmp"
	"errors"
	"fmt"
	"mime"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcptool/mcptool/internal/request"
)

const (
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
)

// An argument is one field of an http tool, not yet named.
type argument struct {
	place, wire string
	required    bool
	join        string
	prefix      string // in a path, what its style puts before it
	*shape
}

// A call is what one operation sends.
type call struct {
	*document
	op          *operation
	credentials []credential
	arguments   []argument
	contentType string
	leftOut     []string
}

// parameters returns an operation's own parameters, and those of its path that they do not replace.
func (d *document) parameters(op *operation) ([]node, error) {
	var all []node
	for _, parameter := range slices.Concat(op.item.get("parameters").items(), op.get("parameters").items()) {
		resolved, err := d.resolve(parameter)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(all, func(known node) bool {
			return isParameter(known, resolved.get("in").text(), resolved.get("name").text())
		}); i >= 0 {
			all[i] = resolved
		} else {
			all = append(all, resolved)
		}
	}
	return all, nil
}

func isParameter(parameter node, in, name string) bool {
	own := parameter.get("name").text()
	return parameter.get("in").text() == in && (own == name || in == "header" && strings.EqualFold(own, name))
}

func (c *call) addParameter(parameter node) error {
	in, name := parameter.get("in").text(), parameter.get("name").text()
	a := argument{place: in, wire: name, required: in == "path" || parameter.get("required").isTrue()}
	switch {
	case in == "body":
		return c.addBody(c.consumes(), func(string) node { return parameter }, a.required)
	case in == "path" && !strings.Contains(c.op.path, "{"+name+"}"):
		return nil
	case in == "header" && (strings.EqualFold(name, "Accept") || strings.EqualFold(name, "Content-Type") || request.IsManagedHeader(name)):
		return nil // OpenAPI says to ignore the first two
	case in == "header" && !httpguts.ValidHeaderFieldName(name), name == "":
		return c.leaveOut(a, errors.New("has no valid name"))
	case in == "formData":
		if consumes := c.consumes(); parameter.get("type").text() == "file" || slices.Contains(consumes, "multipart/form-data") && !slices.Contains(consumes, formType) {
			return errors.New("its body is multipart/form-data; only JSON and URL-encoded forms can be sent")
		}
		a.place = "form"
	case in == "cookie" || in == "querystring":
		return c.leaveOut(a, errors.New("cannot be an argument"))
	case in != "path" && in != "query" && in != "header":
		return fmt.Errorf("its parameter %q is in %q, which is not one of path, query, header and cookie", name, in)
	}
	var err error
	if parameter.get("content").given() {
		a.shape = &shape{types: []string{"string"}}
		for mediaType := range parameter.get("content").pairs() {
			a.description = strings.TrimSpace(sentence(parameter.get("description").text()) + " Written as " + mediaType + ".")
		}
	} else if a.shape, err = c.shapeOf(cmp.Or(parameter.get("schema"), parameter)); err != nil {
		return c.leaveOut(a, fmt.Errorf("has no schema: %w", err))
	} else {
		a.description = cmp.Or(parameter.get("description").text(), a.description)
	}
	return c.addStyled(a, parameter)
}

func (c *call) consumes() []string {
	if declared := cmp.Or(c.op.get("consumes"), c.root.get("consumes")).texts(); declared != nil {
		return declared
	}
	return []string{jsonType}
}

// leaveOut notes an optional argument that cannot be expressed. A required one fails the operation.
func (c *call) leaveOut(a argument, why error) error {
	what := fmt.Sprintf("%s parameter %q %v", a.place, a.wire, why)
	if a.required {
		return errors.New("its " + what)
	}
	c.leftOut = append(c.leftOut, "Left out: its "+what+".")
	return nil
}

// addStyled adds an argument that is sent as text, in the style that its parameter or encoding declares.
func (c *call) addStyled(a argument, declaration node) error {
	inPairs := a.place == "query" || a.place == "form"
	style := declaration.get("style").text()
	if style == "" {
		style = "simple"
		if inPairs {
			style = "form"
		}
	}
	explode := declaration.get("explode").isTrue() || style == "form" && !declaration.get("explode").given()
	if c.swagger && a.may("array") {
		style = cmp.Or(declaration.get("collectionFormat").text(), "csv")
		explode = style == "multi"
	}
	separator := map[string]string{"form": ",", "simple": ",", "csv": ",", "multi": ",", "spaceDelimited": " ", "ssv": " ", "pipeDelimited": "|", "pipes": "|", "tsv": "\t"}[style]
	if a.types == nil {
		a.types = []string{"string"}
	}
	flatList := !a.may("object") && (a.items == nil || a.items.isScalar())
	switch {
	case a.isScalar() && a.place == "path" && style == "label":
		a.prefix = "."
	case a.isScalar() && a.place == "path" && style == "matrix":
		a.prefix = ";" + url.PathEscape(a.wire) + "="
	case a.isScalar():
	case style == "deepObject" && inPairs:
		if flatList && a.isOnly("array") && !strings.HasSuffix(a.wire, "[]") {
			a.wire += "[]"
		}
	case flatList && separator != "":
		if inPairs && !explode || !inPairs && separator != "," {
			a.join = separator
		}
	case a.isOnly("object") && a.properties != nil && style == "form" && explode && inPairs:
		// This style sends each member as a parameter of its own.
		for _, p := range a.properties {
			member := argument{place: a.place, wire: p.name, required: a.required && p.required, shape: p.shape}
			if err := c.addMember(member); err != nil {
				return err
			}
		}
		return nil
	default:
		return c.leaveOut(a, fmt.Errorf("is an %s in the style %s, which cannot be expressed", strings.Join(a.types, " or "), style))
	}
	if carries(c.credentials, a.place, a.wire) {
		return nil
	}
	if slices.ContainsFunc(c.arguments, func(b argument) bool { return a.place == b.place && a.wire == b.wire }) {
		return c.leaveOut(a, errors.New("is declared twice"))
	}
	c.arguments = append(c.arguments, a)
	return nil
}

func (c *call) addMember(member argument) error {
	if member.may("object") {
		return c.leaveOut(member, errors.New("is an object in no declared style"))
	}
	return c.addStyled(member, node{})
}

func (c *call) addRequestBody() error {
	body, err := c.resolve(c.op.get("requestBody"))
	var mediaTypes []string
	for mediaType := range body.get("content").pairs() {
		mediaTypes = append(mediaTypes, mediaType)
	}
	if err != nil || mediaTypes == nil {
		return err
	}
	return c.addBody(mediaTypes, body.get("content").get, body.get("required").isTrue())
}

// preference orders the media types that can be sent. It is 0 for the rest.
func preference(declared string) int {
	switch mediaType, _, _ := mime.ParseMediaType(declared); {
	case strings.ContainsAny(declared, "{}"):
		return 0
	case mediaType == jsonType:
		return 4
	case strings.HasSuffix(mediaType, "+json"), mediaType == "text/json":
		return 3
	case mediaType == formType:
		return 2
	case mediaType == "*/*", mediaType == "application/*":
		return 1
	}
	return 0
}

func (c *call) addBody(mediaTypes []string, content func(mediaType string) node, required bool) error {
	mediaType := slices.MaxFunc(mediaTypes, func(a, b string) int { return preference(a) - preference(b) })
	if preference(mediaType) == 0 {
		return fmt.Errorf("its body is %s; only JSON and URL-encoded forms can be sent", strings.Join(mediaTypes, " or "))
	}
	media, err := c.resolve(content(mediaType))
	if err != nil {
		return err
	}
	body, err := c.shapeOf(media.get("schema"))
	if err != nil {
		return err
	}
	if body.constraints["format"].text() == "binary" {
		return errors.New("its body is a file; only JSON and URL-encoded forms can be sent")
	}
	if preference(mediaType) == preference(formType) {
		return c.addForm(body, media.get("encoding"))
	}
	if mediaType != jsonType && !strings.Contains(mediaType, "*") {
		c.contentType = mediaType
	}
	if !body.isOnly("object") || body.properties == nil || body.property(request.WholeBody) >= 0 || body.property("") >= 0 {
		c.arguments = append(c.arguments, argument{place: "body", wire: request.WholeBody, required: required, shape: body})
		return nil
	}
	for _, p := range body.properties {
		c.arguments = append(c.arguments, argument{place: "body", wire: p.name, required: p.required, shape: p.shape})
	}
	return nil
}

func (c *call) addForm(body *shape, encoding node) error {
	if body.properties == nil && (body.open || !body.isOnly("object")) {
		return errors.New("its form does not name its fields")
	}
	for _, p := range body.properties {
		a, declared := argument{place: "form", wire: p.name, required: p.required, shape: p.shape}, encoding.get(p.name)
		add := c.addMember // with no style an object is JSON text to some servers, and exploded to others
		if declared.get("style").given() || declared.get("explode").given() {
			add = func(a argument) error { return c.addStyled(a, declared) }
		}
		if err := add(a); err != nil {
			return err
		}
	}
	return nil
}

// print returns the keys of http that follow api.
func (c *call) print() (mapping, error) {
	// Documents tell variants of a route apart by a fragment, which is never sent.
	path, _, _ := strings.Cut(c.op.path, "#")
	path = strings.ReplaceAll(path, "${", "%24{") // a document must not be able to spell ${env:...}
	// Some documents spell a parameter out in the path and declare it as well.
	_, query, _ := strings.Cut(path, "?")
	spelt, _ := url.ParseQuery(query)
	c.arguments = slices.DeleteFunc(c.arguments, func(a argument) bool { return a.place == "query" && spelt.Has(a.wire) })
	for _, key := range c.credentials {
		if key.in == "query" && spelt.Has(key.name) {
			return nil, fmt.Errorf("its path spells out the credential %s", key.name)
		}
	}
	for _, piece := range strings.Split(path, "{")[1:] {
		name, _, _ := strings.Cut(piece, "}")
		if !slices.ContainsFunc(c.arguments, func(a argument) bool { return a.place == "path" && a.wire == name }) {
			c.arguments = append(c.arguments, argument{place: "path", wire: name, required: true, shape: &shape{types: []string{"string"}}})
		}
	}
	var places mapping
	var renames []string
	taken := names{}
	for _, place := range []string{"path", "query", "header", "body", "form"} {
		var fields mapping
		for _, a := range c.arguments {
			if a.place != place {
				continue
			}
			name, field := a.print(taken)
			if place == "path" {
				renames = append(renames, "{"+a.wire+"}", a.prefix+"{"+name+"}")
			}
			if place != "path" || field != "string" {
				fields.add(name, field)
			}
		}
		if fields != nil {
			places.add(place, fields)
		}
	}
	path = strings.NewReplacer(append(renames, " ", "%20")...).Replace(path)
	if !strings.HasPrefix(path, "/") || strings.Contains(path, "${") {
		return nil, errors.New("its path is not valid")
	}
	if _, err := request.ParseRoute("https://host" + path); err != nil {
		return nil, fmt.Errorf("its path cannot be sent: %w", err)
	}
	http := mapping{{key: "request", value: c.op.method + " " + path}}
	if c.contentType != "" {
		http.add("headers", mapping{{key: "Content-Type", value: c.contentType}})
	}
	return append(http, places...), nil
}

func (a argument) print(taken names) (name string, field any) {
	name, in := argumentName(a.wire), asText
	if a.place == "body" {
		in = asJSON
		if a.wire == request.WholeBody {
			name = "body"
		}
	}
	name = taken.claim(maxName, name, argumentName(a.place+"_"+name))
	var wire mapping
	if name != a.wire && a.place != "path" {
		wire.add("as", a.wire)
	}
	if a.join != "" {
		wire.add("join", a.join)
	}
	keywords := a.keywords(a.required, in)
	return name, shortest(slices.Insert(keywords, min(1, len(keywords)), wire...))
}
