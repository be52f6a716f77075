package importer

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/mcptool/mcptool/internal/request"
)

const maxListedTypes = 10

func (c *call) consumes() []string {
	if declared := cmp.Or(c.op.get("consumes"), c.root.get("consumes")).texts(); declared != nil {
		return declared
	}
	return []string{jsonType}
}

// placeOfForm says how the formData parameters of Swagger 2 are sent.
func (c *call) placeOfForm(parameters []node) string {
	hasFile := slices.ContainsFunc(parameters, func(parameter node) bool {
		s, _ := c.shapeOf(parameter)
		return parameter.get("in").text() == "formData" && s.holdsBytes()
	})
	consumes := func(wanted family) bool {
		return slices.ContainsFunc(c.consumes(), func(declared string) bool { return readMedium(declared).family == wanted })
	}
	if hasFile || consumes(asMultipart) && !consumes(asForm) {
		return "multipart"
	}
	return "form"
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
	return c.addBody(mediaTypes, body.get("content").get, body)
}

// addBody adds the arguments of a body, in the best of its media types.
func (c *call) addBody(mediaTypes []string, content func(mediaType string) node, declaration node) error {
	var media []medium
	var failure error
	for _, mediaType := range mediaTypes {
		m := readMedium(mediaType)
		var err error
		if m.content, err = c.resolve(content(mediaType)); err == nil {
			m.body, err = c.shapeOf(m.content.get("schema"))
		}
		failure = cmp.Or(failure, err)
		if err == nil {
			media = append(media, m)
		}
	}
	if media == nil {
		return failure
	}
	m := slices.MaxFunc(media, func(a, b medium) int { return a.rank() - b.rank() })
	whole := argument{place: "body", wire: request.WholeBody, required: declaration.get("required").isTrue(), shape: m.body}
	whole.description = cmp.Or(declaration.get("description").text(), whole.description)
	switch {
	case m.family == asMultipart:
		return c.addMultipart(m, whole)
	case m.family == asForm && (m.body.properties != nil || m.body.isOnly("object") && !m.body.open):
		return c.addForm(m)
	case m.hidesJSON():
		c.notes = append(c.notes, "Its body is an object declared as "+m.essence+", and is sent as JSON.")
		c.addJSON(whole)
	case m.body.binary || m.family == asBytes:
		c.addBytes(m, media, whole)
	case m.family >= asJSONDialect || m.family == asAnything && !m.body.isOnly("string"):
		if m.declared != jsonType && m.family != asAnything {
			c.contentType = m.declared
		}
		c.addJSON(patch(m, whole))
	default:
		c.addText(m, whole)
	}
	return nil
}

// patch completes what documents leave out of a patch's schema.
func patch(m medium, whole argument) argument {
	isStep := whole.property("op") >= 0
	switch {
	case m.essence == mergePatchType && whole.properties == nil:
		whole.description = "A JSON merge patch: null removes a member, and a list replaces the whole list. " + whole.description
	case m.essence == jsonPatchType && !whole.may("array") && (isStep || whole.properties == nil):
		step := whole.shape
		whole.shape = shape{types: []string{"array"}, items: &step}
		whole.description = `A JSON Patch, such as [{"op": "replace", "path": "/name", "value": "new"}]. ` + step.description
		step.types, step.description = []string{"object"}, ""
	}
	return whole
}

func (c *call) addJSON(whole argument) {
	if !whole.isOnly("object") || whole.properties == nil || whole.property(request.WholeBody) >= 0 || whole.property("") >= 0 {
		c.add(whole)
		return
	}
	for _, p := range whole.properties {
		c.arguments = append(c.arguments, argument{place: "body", wire: p.name, required: p.required, shape: *p.shape})
	}
}

func (c *call) addForm(m medium) error {
	for _, p := range m.body.properties {
		a, declared := argument{place: "form", wire: p.name, required: p.required, shape: *p.shape}, m.content.get("encoding").get(p.name)
		add := c.addMember // with no style an object is JSON text to some servers, and exploded to others
		if hasStyle(declared) {
			add = func(a argument) error { return c.addStyled(a, declared) }
		}
		if err := add(a); err != nil {
			return err
		}
	}
	return nil
}

func hasStyle(encoding node) bool {
	return encoding.get("style").given() || encoding.get("explode").given()
}

func (c *call) addMultipart(m medium, whole argument) error {
	if whole.properties == nil && !whole.holdsBytes() {
		return errors.New("its multipart body does not name its parts")
	} else if whole.properties == nil {
		c.notes = append(c.notes, "The description does not name the part that holds the file. If it is not file, give its name with as.")
		whole.place, whole.wire, whole.required = "multipart", "file", true
		c.addPart(whole, node{})
	}
	if strings.HasPrefix(m.essence, "multipart/") && m.essence != multipartType {
		c.contentType = m.declared
	}
	for _, p := range whole.properties {
		if p.name != "" {
			c.addPart(argument{place: "multipart", wire: p.name, required: p.required, shape: *p.shape}, m.content.get("encoding").get(p.name))
		}
	}
	return nil
}

func (c *call) addPart(a argument, encoding node) {
	mediaTypes := strings.Split(encoding.get("contentType").text(), ",")
	m := readMedium(mediaTypes[0])
	// OpenAPI 3.1 gives a file no type.
	a.isFile = a.holdsBytes() || a.isScalar() && m.family == asBytes || a.types == nil && a.enum == nil && letters(a.wire) == "file"
	switch {
	case len(mediaTypes) > 1:
	case a.isFile:
		// The file's own name says more than this type does.
		if m.essence != bytesType {
			a.mediaType = m.declared
		}
	case a.isScalar() || m.family >= asJSONDialect:
		a.mediaType = m.ofText()
	case m.family == asXML:
		a.mediaType, a.shape = m.ofText(), textShape(a.description)
		a.notation = "Written as " + m.essence + "."
	}
	if a.types == nil && !a.isFile {
		a.types = []string{"string"}
	}
	if a.may("array") && a.isFlat() && encoding.get("explode").text() == "false" {
		a.join = ","
	}
	c.add(a)
}

// addBytes adds a body that is one file. Where the API takes several types, that of the file is sent.
func (c *call) addBytes(m medium, media []medium, whole argument) {
	var accepted []string
	for _, other := range media {
		if other.rank() == m.rank() && other.family != asAnything {
			accepted = append(accepted, other.essence)
		}
	}
	if len(accepted) == 1 {
		whole.mediaType = m.declared
	}
	whole.place, whole.isFile, whole.shape = "raw", true, shape{description: whole.description}
	if len(accepted) > 0 && len(accepted) <= maxListedTypes && whole.mediaType == "" {
		whole.description = "Takes " + strings.Join(accepted, ", ") + ". " + whole.description
	}
	c.add(whole)
}

// addText adds a body that the agent writes out.
func (c *call) addText(m medium, whole argument) {
	if !whole.isOnly("string") {
		whole.shape = textShape(whole.description)
	}
	whole.place, whole.mediaType = "raw", m.ofText()
	if m.family == asXML {
		whole.mediaType = cmp.Or(whole.mediaType, "application/xml")
	}
	if whole.mediaType != "" {
		whole.notation = "Written as " + readMedium(whole.mediaType).essence + "."
	}
	if m.family == asXML {
		if outline := outlineXML(m.content.get("schema"), &m.body); outline != "" {
			whole.notation = "XML of the form " + outline
		}
	}
	c.add(whole)
}
