package schema

import (
	"testing"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/value"
)

func parseObject(text string) value.Object {
	return config.ParseJSON([]byte(text)).Value().(value.Object)
}

func TestPointer(t *testing.T) {
	root := parseObject(`{"a":{"b/c":1,"~1":2,"d e":3},"list":[4,5]}`)
	for ref, want := range map[string]string{
		"#/a/b~1c": "1", "#/a/~01": "2", "#/a/d%20e": "3", "#/list/1": "5", "#/list": "[4,5]", "#": value.Brief(root),
		"#/list/2": "null", "#/list/-1": "null", "#/list/0/x": "null", "#/%": "null", "#a": "null", "other.json#/a": "null",
	} {
		if got := value.Brief(Pointer(root, ref)); got != want {
			t.Errorf("%s: got %s, want %s", ref, got, want)
		}
	}
}

func TestAWalkEndsOnRecursiveSchemas(t *testing.T) {
	for _, c := range []struct{ schema, want, wantOnce string }{
		{`{"title":"r","allOf":[{"title":"b"},true],"$ref":"#/x","x":{"title":"a"}}`, "rab", "rab"},
		{`{"allOf":[{"$ref":"#/x"},{"$ref":"#/x"}],"x":{"title":"a"}}`, "aa", "a"},
		{`{"$ref":"#/x","x":{"title":"a","$ref":"#/y"},"y":{"title":"b","$ref":"#/x"}}`, "ab", "ab"},
		{`{"title":"r","allOf":[{"$ref":"#"},{"$ref":"#/nowhere"}],"anyOf":[{"title":"a"}]}`, "r", "r"},
	} {
		for once, want := range map[bool]string{false: c.want, true: c.wantOnce} {
			walk := &Walk{Root: parseObject(c.schema), Once: once}
			if got := titles(walk, walk.Root); got != want {
				t.Errorf("%s, once %v: got %q, want %q", c.schema, once, got, want)
			}
		}
	}
}

func titles(walk *Walk, part any) string {
	schema, _ := part.(value.Object)
	all, _ := schema.Get("title").(string)
	for included := range walk.Included(schema) {
		all += titles(walk, included)
	}
	return all
}
