package upstream

import (
	"slices"
	"strings"

	"github.com/mcptool/mcptool/internal/value"
)

// Pages returns the ui:// resources that the tool shows as an app.
func (t *Tool) Pages() (uris []string) {
	RenamePages(objectAt(t.members, "_meta"), func(uri string) string {
		uris = append(uris, uri)
		return uri
	})
	return uris
}

// RenamePages returns a copy of a tool's _meta that names each of its pages as rename does.
func RenamePages(meta value.Object, rename func(uri string) string) value.Object {
	renamed := slices.Clone(meta)
	for i, member := range renamed {
		uri, _ := member.Value.(string)
		if app, ok := member.Value.(value.Object); ok && member.Key == "ui" {
			renamed[i].Value = RenamePages(app, rename)
		} else if strings.HasPrefix(uri, "ui://") && slices.Contains([]string{"resourceUri", "ui/resourceUri", "openai/outputTemplate"}, member.Key) {
			renamed[i].Value = rename(uri)
		}
	}
	return renamed
}
