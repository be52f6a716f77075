package upstream

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcptool/mcptool/internal/value"
)

// A Rejection is a tool that its server lists and that may not be used.
type Rejection struct {
	Name string `json:"name"`
	Why  string `json:"why"`
}

// rejectBadHeaders leaves out each tool with an invalid x-mcp-header, as revision 2026-07-28 demands over HTTP.
func (s *session) rejectBadHeaders(l *Listing) {
	if _, overHTTP := s.link.(*streamable); !overHTTP || !s.stateless() {
		return
	}
	l.Tools = slices.DeleteFunc(l.Tools, func(t *Tool) bool {
		err := headerNames{}.check(t.input, atRoot)
		if err != nil {
			l.Rejected = append(l.Rejected, Rejection{t.Name, err.Error()})
		}
		return err != nil
	})
}

// A place is where in a schema a part is.
type place int

const (
	atRoot     place = iota
	inProperty       // reached through properties alone
	elsewhere
)

// headerNames holds the names that one schema has used so far, in lower case.
type headerNames map[string]bool

func (used headerNames) check(part any, at place) error {
	list, _ := part.([]any)
	for _, item := range list {
		if err := used.check(item, elsewhere); err != nil {
			return err
		}
	}
	object, _ := part.(value.Object)
	for _, member := range object {
		var err error
		switch member.Key {
		case "x-mcp-header":
			err = used.claim(member.Value, object, at)
		case "properties":
			err = used.checkEach(member.Value, max(at, inProperty))
		case "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
			err = used.checkEach(member.Value, elsewhere)
		case "default", "const", "enum", "examples": // These hold data.
		default:
			err = used.check(member.Value, elsewhere)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (used headerNames) checkEach(named any, at place) error {
	object, _ := named.(value.Object)
	for _, member := range object {
		if err := used.check(member.Value, at); err != nil {
			return err
		}
	}
	return nil
}

func (used headerNames) claim(header any, property value.Object, at place) error {
	name, _ := header.(string)
	types := listAt(property, "type")
	if types == nil {
		types = []any{property.Get("type")}
	}
	isOther := func(kind any) bool {
		return kind != "string" && kind != "integer" && kind != "boolean" && kind != "null"
	}
	var flaw string
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		flaw = "is not a header's name"
	case used[strings.ToLower(name)]:
		flaw = "is used twice"
	case at != inProperty:
		flaw = "is not reached through properties alone"
	case slices.ContainsFunc(types, isOther):
		flaw = "is not on a string, an integer or a boolean"
	default:
		used[strings.ToLower(name)] = true
		return nil
	}
	return fmt.Errorf("its x-mcp-header %s %s", value.Brief(header), flaw)
}
