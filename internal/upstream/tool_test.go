package upstream

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/value"
)

func encoded(t *testing.T, v any) string {
	t.Helper()
	data, err := value.Encode(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestInputSchemasAreRepaired(t *testing.T) {
	for given, want := range map[string]string{
		`null`: `{"properties":{},"type":"object"}`,
		`{"type":"object","properties":{"z":{"maximum":9007199254740993},"a":{"default":1.10}},"required":["z"]}`: `{"type":"object","properties":{"z":{"maximum":9007199254740993},"a":{"default":1.10}},"required":["z"]}`,

		`{"properties":{"any":true,"none":false,"list":{"type":"array"},"e":{"enum":[1,"1",1]}}}`: `{"properties":{"any":{},"list":{"type":"array","items":{}},"e":{"enum":[1,"1"]}},"type":"object"}`,
		`{"properties":{"l":{"type":"array","items":{"type":["string","null"]}}}}`:                `{"properties":{"l":{"type":"array","items":{"anyOf":[{"type":"string"},{"type":"null"}]}}},"type":"object"}`,
		`{"$schema":"draft-07","properties":{"t":{"type":"array","items":[true]}}}`:               `{"properties":{"t":{"type":"array","prefixItems":[{}],"items":{}}},"type":"object"}`,
		`{"properties":{"enum":{"required":true,"default":{"type":"array"}}}}`:                    `{"properties":{"enum":{"default":{"type":"array"}}},"type":"object"}`,

		`{"oneOf":[{"properties":{"k":{"const":1},"a":{}},"required":["k","a"]},{"properties":{"k":{"const":2}},"required":["k"]}]}`: `{"properties":{"k":{"anyOf":[{"const":1},{"const":2}]},"a":{}},"required":["k"],"type":"object"}`,
		`{"allOf":[{"$ref":"#/$defs/x"},{"$ref":"#"}],"$defs":{"x":{"properties":{"a":{}},"required":["a"]}}}`:                       `{"$defs":{"x":{"properties":{"a":{}},"required":["a"]}},"properties":{"a":{}},"required":["a"],"type":"object"}`,
	} {
		published := parseTool([]byte(`{"name":"t","inputSchema":` + given + `}`)).Publish(nil)
		if got := encoded(t, published.Input); got != want {
			t.Errorf("%s\n got %s\nwant %s", given, got, want)
		}
	}
}

func TestOutputSchemasAndAnnotationsThatClientsRefuseAreDropped(t *testing.T) {
	published := parseTool([]byte(`{"name":"t","outputSchema":{"type":"array"},"annotations":{"readOnlyHint":"yes","title":null,"idempotentHint":true}}`)).Publish(nil)
	if got := encoded(t, published.Definition("x")); got != `{"name":"x","inputSchema":{"properties":{},"type":"object"},"annotations":{"idempotentHint":true}}` {
		t.Error(got)
	}
}

func TestOutputSchemasCompileInJavaScript(t *testing.T) {
	for given, want := range map[string]string{
		`{"type":"str","pattern":"(?P<id>x)"}`:                            `{"type":"string","pattern":"(?<id>x)"}`,
		`{"type":["INT",null],"minimum":"1","format":1,"id":"n"}`:         `{"type":["integer","null"]}`,
		`{"type":"uuid","nullable":true,"pattern":"(?i)x"}`:               `{}`,
		`{"type":"list","contains":{"type":"bool"}}`:                      `{"type":"array","contains":{"type":"boolean"},"items":{}}`,
		`{"$ref":"https://example.com/user.json"}`:                        `{}`,
		`{"not":{"pattern":"(?i)x"},"propertyNames":{"pattern":"\\Ax"}}`:  `{"propertyNames":{"pattern":"^x"}}`,
		`{"oneOf":[{"pattern":"(?i)x"},{"const":"y"}]}`:                   `{"anyOf":[{},{"const":"y"}]}`,
		`{"patternProperties":{"(?i)x":{}},"additionalProperties":false}`: `{"patternProperties":{}}`,
		`{"properties":{"id":{},"pattern":{}},"default":{"type":"int"}}`:  `{"properties":{"id":{},"pattern":{}},"default":{"type":"int"}}`,
	} {
		const around = `{"type":"object","properties":{"p":%s}}`
		published := parseTool(fmt.Appendf(nil, `{"name":"t","outputSchema":`+around+`}`, given)).Publish(nil)
		if got := encoded(t, published.Definition("t").Get("outputSchema")); got != fmt.Sprintf(around, want) {
			t.Errorf("%s\n got %s\nwant %s", given, got, want)
		}
	}
}

func TestARequiredPropertyWithADefaultMayBeLeftOut(t *testing.T) {
	tool := parseTool([]byte(`{"name":"t","inputSchema":{"required":["a","b","c"],"$defs":{"b":{"default":null}},
		"properties":{"a":{"default":1},"b":{"$ref":"#/$defs/b"},"c":{"properties":{"d":{"default":1}},"required":["d"]}}}}`))
	meant := schema.FromJSON([]byte(encoded(t, AsMeant(tool.Schema()))))
	if err := meant.Check(map[string]any{"c": map[string]any{}}, "argument"); err != nil {
		t.Error(err)
	}
	if meant.Check(map[string]any{}, "argument") == nil {
		t.Error("one with no default was left out")
	}
}

func TestPinsAndRenamedArguments(t *testing.T) {
	published := parseTool([]byte(`{"name":"t","inputSchema":{"type":"object",
		"properties":{"owner":{},"page[size]":{},"$top":{},"_top":{}},"required":["owner","page[size]"]}}`)).Publish([]string{"owner"})
	pins := map[string]any{"owner": "ada"}
	top := withHash("_top", "$top")
	if got, want := encoded(t, published.Input), `{"type":"object","properties":{"page_size_":{},"`+top+`":{},"_top":{}},"required":["page_size_"]}`; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	sent, err := published.Translate(map[string]any{"page_size_": 1, top: 2, "_top": 3}, pins)
	if diff := cmp.Diff(map[string]any{"owner": "ada", "page[size]": 1, "$top": 2, "_top": 3}, sent); diff != "" || err != nil {
		t.Error(diff, err)
	}
	for _, arguments := range []map[string]any{{"owner": "eve"}, {"OWNER": "eve"}, {"page_size_": 1, "page[size]": 2}} {
		if sent, err := published.Translate(arguments, pins); err == nil {
			t.Errorf("%v was sent as %v", arguments, sent)
		}
	}
}

func TestReferencesOutliveAPinnedProperty(t *testing.T) {
	published := parseTool([]byte(`{"name":"t","inputSchema":{"type":"object","properties":{
		"from":{"items":{"$ref":"#/properties/from"}},"to":{"$ref":"#/properties/from"},"lost":{"$ref":"#/nowhere"}}}}`)).Publish([]string{"from"})
	want := `{"type":"object","properties":{"to":{"$ref":"#/$defs/HOME"},"lost":{}},"$defs":{"HOME":{"items":{"$ref":"#/$defs/HOME"}}}}`
	if got := encoded(t, published.Input); got != strings.ReplaceAll(want, "HOME", withHash("moved", "#/properties/from")) {
		t.Error(got)
	}
}

func TestNamesAreSafe(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.String().Draw(t, "name")
		safe := SafeName(name)
		if !schema.IsSafeName(safe, "") || !schema.IsSafeName(DistinctName(name, name), "") || SafeName(safe) != safe {
			t.Fatalf("%q became %q", name, safe)
		}
		if long := strings.Repeat("x", maxName) + name; SafeName(long+"a") == SafeName(long+"b") {
			t.Fatalf("long names meet in %q", SafeName(long+"a"))
		}
	})
}
