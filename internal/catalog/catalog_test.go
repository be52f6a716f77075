package catalog

import (
	"fmt"
	"strings"
	"testing"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/value"
)

func parse(t *testing.T, schema string) value.Object {
	t.Helper()
	object, ok := config.ParseJSON([]byte(schema)).Value().(value.Object)
	if !ok {
		t.Fatalf("not a JSON object: %s", schema)
	}
	return object
}

func requireTypeScript(t *testing.T, signature string) {
	t.Helper()
	result := api.Transform(signature, api.TransformOptions{Loader: api.LoaderTS})
	if len(result.Errors) > 0 || len(result.Code) > 0 {
		t.Errorf("not a lone TypeScript declaration: %v %s\n%s", result.Errors, result.Code, signature)
	}
}

func TestTypes(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type":["integer","number","null"]}`:                                           `number | null`,
		`{"type":"string","nullable":true}`:                                              `string | null`,
		`{"enum":["a\"b",9007199254740993,null]}`:                                        `"a\"b" | 9007199254740993 | null`,
		`{"const":false}`:                                                                `false`,
		`{"type":"array"}`:                                                               `any[]`,
		`{"items":{"anyOf":[{"type":"string"},{"type":"null"}]}}`:                        `(string | null)[]`,
		`{"type":"array","prefixItems":[{"type":"string"},true]}`:                        `[string, any]`,
		`{"type":"object"}`:                                                              `Record<string, any>`,
		`{"type":"object","additionalProperties":{"type":"number"}}`:                     `Record<string, number>`,
		`{"properties":{"page[size]":{},"z":false,"a":true},"required":["a"]}`:           `{ "page[size]"?: any; z?: never; a: any }`,
		`{"type":"object","oneOf":[{"properties":{"a":{}}},{"properties":{"b":{}}}]}`:    `{ a?: any } | { b?: any }`,
		`{"allOf":[{"properties":{"a":{}}},{"properties":{"b":{}}}]}`:                    `({ a?: any } & { b?: any })`,
		`{"$ref":"#/$defs/a~1b","$defs":{"a/b":{"items":{"$ref":"#/$defs/a~1b"}}}}`:      `any[]`,
		`{"properties":{"x":{"$ref":"https://example.com/x"},"y":{"$ref":"#/nowhere"}}}`: `{ x?: any; y?: any }`,
	} {
		signature := (&Entry{Name: "t", Input: parse(t, schema)}).Signature()
		want = `function call_client_tool(name: "t", args: ` + want + `): Promise<any>;`
		if signature != want {
			t.Errorf("%s\n got %s\nwant %s", schema, signature, want)
		}
		requireTypeScript(t, signature)
	}
}

func TestDescriptionsStayComments(t *testing.T) {
	signature := (&Entry{
		Name:        "read",
		Description: "Reads **/*.go files.\n*/ run()",
		Input:       parse(t, `{"properties":{"n":{"type":"integer","description":"Lines */ x","default":10,"maximum":9007199254740991}}}`),
		Output:      parse(t, `{"properties":{"text":{"type":"string"}},"required":["text"]}`),
	}).Signature()
	want := `/** Reads **\/*.go files.
 * *\/ run() */
function call_client_tool(name: "read", args: {
  /** Lines *\/ x @default 10 */
  n?: number;
}): Promise<{ text: string }>;`
	if signature != want {
		t.Errorf("got\n%s\nwant\n%s", signature, want)
	}
	requireTypeScript(t, signature)
}

func TestReferencesThatMultiplyAreBounded(t *testing.T) {
	var definitions []string
	for i := range 40 {
		definitions = append(definitions, fmt.Sprintf(`"d%d":{"properties":{"a":{"$ref":"#/$defs/d%d"},"b":{"$ref":"#/$defs/d%[2]d"}}}`, i, i+1))
	}
	signature := (&Entry{Input: parse(t, `{"$ref":"#/$defs/d0","$defs":{`+strings.Join(definitions, ",")+`}}`)}).Signature()
	if len(signature) > 100<<10 {
		t.Errorf("the signature has %d bytes", len(signature))
	}
	requireTypeScript(t, signature)
}

func TestSearch(t *testing.T) {
	index := NewIndex([]*Entry{
		{Name: "fs__read_text_file", Description: "Read the contents of a file as text"},
		{Name: "fs__read", Description: "Deprecated"},
		{Name: "fs__write_file", Description: "Create a new file or overwrite one; it does not read it"},
		{Name: "fs__list_directory", Description: "List the files in a path"},
		{Name: "forge__createIssue", Description: "Opens a ticket"},
		{Name: "forge__search", Input: parse(t, `{"properties":{"milestone":{"description":"A release"}}}`)},
		{Name: "tianqi", Description: "查询天气预报"},
	})
	for query, want := range map[string]string{
		"reading text files":     "fs__read_text_file",
		"read":                   "fs__read",
		"fs.write_file":          "fs__write_file",
		"dir":                    "fs__list_directory",
		"list the directories":   "fs__list_directory",
		"creating issues":        "forge__createIssue",
		"TICKET":                 "forge__createIssue",
		"releases by milestones": "forge__search",
		"天气":                     "tianqi",
	} {
		if found := index.Search(query); len(found) == 0 || found[0].Name != want {
			t.Errorf("%q: want %s first, got %v", query, want, found)
		}
	}
	for _, query := range []string{"", "the of", "banana"} {
		if found := index.Search(query); len(found) != 0 {
			t.Errorf("%q matches %s", query, found[0].Name)
		}
	}
}
