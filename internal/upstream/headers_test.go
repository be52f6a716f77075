package upstream

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhichHeaderAnnotationsAreValid(t *testing.T) {
	const marked = `{"type":"string","x-mcp-header":"A"}`
	for properties, want := range map[string]string{
		`"a":` + marked + `,"in":{"properties":{"b":{"type":["integer","null"],"x-mcp-header":"B"}}}`: "<nil>",
		`"x-mcp-header":{"default":{"x-mcp-header":""}}`:                                              "<nil>",

		`"a":{"type":"string","x-mcp-header":""}`:                     "not a header's name",
		`"a":{"type":"string","x-mcp-header":"a b"}`:                  "not a header's name",
		`"a":{"type":"string","x-mcp-header":true}`:                   "not a header's name",
		`"a":` + marked + `,"b":{"type":"string","x-mcp-header":"a"}`: "used twice",
		`"a":{"type":"number","x-mcp-header":"A"}`:                    "not on a string",
		`"a":{"x-mcp-header":"A"}`:                                    "not on a string",
		`"a":{"items":{"properties":{"b":` + marked + `}}}`:           "properties alone",
		`"a":{"anyOf":[` + marked + `]}`:                              "properties alone",
		`"a":{"$defs":{"default":` + marked + `}}`:                    "properties alone",
	} {
		tool := parseTool([]byte(`{"name":"t","inputSchema":{"properties":{` + properties + `}}}`))
		if got := fmt.Sprint(headerNames{}.check(tool.input, atRoot)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", properties, got, want)
		}
	}
}
