package compile

import (
	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/pattern"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// metaKey is MCP's rule for the keys of _meta: a name, after an optional prefix of dotted labels.
var metaKey = pattern.Lazy(`(?i)^([a-z]([a-z0-9-]*[a-z0-9])?(\.[a-z]([a-z0-9-]*[a-z0-9])?)*/)?([a-z0-9]([\w.-]*[a-z0-9])?)?$`)

// setMeta gives t its _meta: what the file declares, after the members that its app: key made.
func (c *compiler) setMeta(t *tool.Tool, declared config.Map[*config.Node], ofApp value.Object) {
	meta := ofApp
	for _, entry := range declared {
		key := entry.Name
		if !metaKey().MatchString(key.Value) {
			c.Report.Errorf(key.Pos, "%s cannot be a key of _meta", value.Brief(key.Value)).Fix("write a name such as team, or com.example/team")
		}
		if ofApp.Get(key.Value) != nil {
			c.Report.Errorf(key.Pos, "app sets %s already", key.Value)
		}
		meta = append(meta, value.Member{Key: key.Value, Value: entry.Value.Value()})
	}
	if len(meta) > 0 {
		encoded, _ := value.Encode(meta)
		t.SetMeta(encoded)
	}
}
