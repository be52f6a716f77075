package api

import (
	"mime"
	"os"
	"slices"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/request"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/value"
)

// An Opener opens a file to upload, if that lies inside one of the folders and may be read.
type Opener func(path string, within []string) (*os.File, error)

// A section is the arguments that go to one place.
type section struct {
	place request.Place
	node  *config.Node
}

func bodySections(d *HTTP) []section {
	all := []section{{request.Body, d.Body}, {request.Form, d.Form}, {request.Multipart, d.Multipart}, {request.Raw, d.Raw}}
	return slices.DeleteFunc(all, func(s section) bool { return s.node == nil })
}

func (r *fieldReader) readEncoding() {
	d, bodies := r.declared, bodySections(r.declared)
	switch {
	case len(bodies) > 1:
		r.Report.Errorf(bodies[1].node.Pos, "a request has a %s or a %s, not both", bodies[0].place, bodies[1].place)
	case d.Raw != nil && (len(d.Raw.Pairs) != 1 || d.Set != nil):
		r.Report.Errorf(d.Raw.Pos, "raw is one argument, which is the whole body").Fix("write raw: { text: { type: string, content_type: application/xml } }, with no set")
	case len(bodies) == 1:
		r.Encoding = bodies[0].place
	case d.Set != nil:
		r.Encoding = request.Body
	}
	if d.Set == nil || !d.Set.Expect(config.Mapping, "names and their values", r.Report) {
		return
	}
	if len(bodies) == 0 && request.Safe(r.Method) {
		r.Report.Errorf(d.Set.Pos, "set gives values of a body, and this %s has none", r.Method).Fix("write a fixed query into the request: %s /path?name=value", r.Method)
	}
	r.Set = r.fixedTree("", d.Set).(value.Object)
	for _, pair := range d.Set.Pairs {
		r.taken[wireName{r.Encoding, pair.Key.Text}] = "set"
	}
}

// readContent reads what only a part or a raw body can have: a content type, and a file.
func (r *fieldReader) readContent(field *schema.Field, sent *request.Field) {
	file := field
	if sent.Place == request.Multipart && field.Items != nil {
		file = field.Items
	}
	hasContent := sent.Place == request.Multipart || sent.Place == request.Raw
	sent.ContentType, sent.IsFile = field.ContentType, hasContent && file.IsFile
	mediaType, parameters, err := mime.ParseMediaType(field.ContentType)
	switch charset := parameters["charset"]; {
	case !sent.IsFile && holdsFile(field):
		r.Report.Errorf(field.At, "a file cannot be sent here").Fix("it is the argument of raw, or under multipart an argument or a list's items")
	case field.ContentType == "":
	case !hasContent:
		r.Report.Errorf(field.At, "content_type is for an argument under multipart or raw").Fix("a body's type goes under headers, as Content-Type")
	case err != nil || !strings.Contains(mediaType, "/") || strings.Contains(mediaType, "*") || strings.ContainsAny(field.ContentType, "\r\n"):
		r.Report.Errorf(field.At, "%s is not one media type", value.Brief(field.ContentType)).Fix("write one such as application/xml")
	case !sent.IsFile && charset != "" && !strings.EqualFold(charset, "utf-8"):
		r.Report.Errorf(field.At, "text is sent as UTF-8, not as %s", charset).Fix("for other bytes, use type file")
	}
	if !sent.IsFile || file.Within == nil {
		return
	}
	r.NeedTrust(file.At, "uploads of this machine's files")
	if cache := r.action.Cache; cache.Value > 0 {
		r.Report.Errorf(cache.Pos, "the cache would not see a change in the file that %q names", field.Name).Fix("remove cache, or within")
	}
	open, within := r.open, file.Within.Within
	sent.Open = func(path string) (*os.File, error) { return open(path, within) }
}

func holdsFile(field *schema.Field) bool {
	return field != nil && (field.IsFile || holdsFile(field.Items) || slices.ContainsFunc(field.Properties, holdsFile))
}
