package splice

import (
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/value"
)

func parse(t interface{ Fatal(...any) }, text string) *Document {
	d, err := Parse(config.Location{Name: "tools.yaml"}, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func at(path string) []string { return strings.Split(path, ".") }

func set(path, text string) Change { return Set(at(path), NewSnippet(text)) }

func TestEdits(t *testing.T) {
	for name, c := range map[string]struct {
		before string
		change Change
		after  string
	}{
		"empty file":      {"", set("tools.a", "expr: 1"), "tools:\n  a:\n    expr: 1\n"},
		"only comments":   {"# mine\n", set("tools.a", "expr: 1"), "# mine\ntools:\n  a:\n    expr: 1\n"},
		"null section":    {"tools: # none\nname: x\n", set("tools.a", "expr: 1"), "tools: # none\n  a:\n    expr: 1\nname: x\n"},
		"empty braces":    {"tools: {} # none\n", set("tools.a", "expr: 1"), "tools: # none\n  a:\n    expr: 1\n"},
		"commented out":   {"tools:\n  # a:\n\n  #   expr: 1\nname: x\n", set("tools.b", "expr: 2"), "tools:\n  # a:\n\n  #   expr: 1\n  b:\n    expr: 2\nname: x\n"},
		"below braces":    {"tools: {}\n  # a: {}\n", set("tools.b", "expr: 2"), "tools:\n  b:\n    expr: 2\n  # a: {}\n"},
		"first object":    {"g:\n  # - n: 0\n", Add(at("g"), value.Object{{Key: "n", Value: 1}}), "g:\n  # - n: 0\n  - { n: 1 }\n"},
		"emptied list":    {"g:\n  - a\n  # - b\n", Remove(at("g"), "a"), "g: []\n  # - b\n"},
		"four spaces":     {"tools:\n    a:\n        expr: 1\n", set("tools.b", "expr: 2"), "tools:\n    a:\n        expr: 1\n\n    b:\n        expr: 2\n"},
		"end marker":      {"---\nname: x\n...\n", set("tools.a", "expr: 1"), "---\nname: x\n\ntools:\n  a:\n    expr: 1\n...\n"},
		"no last break":   {"tools:\n  a:\n    sql: |\n      x", set("tools.b", "{expr: 2}"), "tools:\n  a:\n    sql: |\n      x\n  b: {expr: 2}"},
		"last break due":  {"tools:\n  a: {}", set("tools.b", "mock: |\n  x"), "tools:\n  a: {}\n\n  b:\n    mock: |\n      x\n"},
		"last break kept": {"a: |\n  x\nb: 1", Delete(at("b")), "a: |\n  x\n"},
		"kept blanks":     {"tools:\n  a:\n    mock: |+\n      x\n\n", set("tools.b", "expr: 2"), "tools:\n  a:\n    mock: |+\n      x\n\n  b:\n    expr: 2\n"},
		"next's comment":  {"tools:\n  a:\n    expr: 1\n    # a's\n\n  # b's\n  b: {}\n", set("tools.a", "expr: 2"), "tools:\n  a:\n    expr: 2\n\n  # b's\n  b: {}\n"},
		"anchor stays":    {"tools:\n  a: &x # c\n    expr: 1\n  b: *x\n", set("tools.a", "expr: 2").Shared(), "tools:\n  a: &x # c\n    expr: 2\n  b: *x\n"},
		"inline anchor":   {"tools:\n  a: &x {expr: 1}\n  b: *x\n", set("tools.a", "expr: 2").Shared(), "tools:\n  a: &x\n    expr: 2\n  b: *x\n"},
		"anchor in flow":  {"{a: &x {n: 1}, b: *x}", set("a", "{n: 2}").Shared(), "{a: &x {n: 2}, b: *x}"},
		"key on an alias": {"x-a: &x {expr: 1}\ntools:\n  b: *x # c\n", SetValue(at("tools.b.enabled"), false), "x-a: &x {expr: 1}\ntools:\n  b: # c\n    <<: *x\n    enabled: false\n"},
		"alias in flow":   {"x-a: &x {expr: 1}\ntools: {b: *x}\n", SetValue(at("tools.b.enabled"), false), "x-a: &x {expr: 1}\ntools: {b: { <<: *x, enabled: false }}\n"},
		"value's comment": {"tools:\n  a:\n    enabled: true # why\n", SetValue(at("tools.a.enabled"), false), "tools:\n  a:\n    enabled: false # why\n"},
		"key in flow":     {"tools:\n  a: { expr: \"}\" } # c\n", SetValue(at("tools.a.enabled"), false), "tools:\n  a: { expr: \"}\", enabled: false } # c\n"},
		"block into flow": {"tools: {a: {expr: 1}}\n", set("tools.b", "expr: a, b"), "tools: {a: {expr: 1}, b: { expr: \"a, b\" }}\n"},
		"flow's comment":  {"tools: {\n  a: {} # c\n}\n", set("tools.b", "{}"), "tools: {\n  a: {}, # c\n  b: {}\n}\n"},
		"JSON":            {"{\n\t\"name\": \"\\ud83d\\ude00\"\n}\n", set("tools.a", "expr: x"), "{\n\t\"name\": \"\\ud83d\\ude00\",\n\t\"tools\": {\n\t\t\"a\": {\n\t\t\t\"expr\": \"x\"\n\t\t}\n\t}\n}\n"},
		"rename":          {"tools:\n  'a' : {}\n", Rename(at("tools.a"), "true"), "tools:\n  \"true\" : {}\n"},
		"delete":          {"tools:\n  a: {}\n\n  b:\n    expr: 1\n\n  c: {}\n", Delete(at("tools.b")), "tools:\n  a: {}\n\n  c: {}\n"},
		"delete in JSON":  {"{\n  \"a\": 1,\n  \"b\": 2\n}", Delete(at("b")), "{\n  \"a\": 1\n}"},
		"mixed breaks":    {"g: {\r\n  a: 1,\n  # c\n  b: 2\n}\n", Delete(at("g.b")), "g: {\r\n  a: 1\n  # c\n}\n"},
		"after no value":  {"g: { a: }\n", SetValue(at("g.b"), 1), "g: { a: , b: 1 }\n"},
		"Unicode break":   {"a: 1\n# c\n\u2028b: 2\n", set("a", "3"), "a: 3\n# c\n\u2028b: 2\n"},
		"a word below":    {"g:\n  a # c\n", Add(at("g"), "b"), "g: [a, b]\n  # c\n"},
		"open braces":     {"g: {\n} # c\n", SetValue(at("g.a"), 1), "g: {a: 1\n} # c\n"},
		"add to a block":  {"g:\n- a # c\n# d\nh: 1\n", Add(at("g"), "b"), "g:\n- a # c\n- b\n# d\nh: 1\n"},
		"add to a word":   {"g: a # c\n", Add(at("g"), "b"), "g: [a, b] # c\n"},
		"add an object":   {"g: []\n", Add(at("g"), value.Object{{Key: "n", Value: "1"}}), "g: [{ n: \"1\" }]\n"},
		"remove in flow":  {"g: [a, b, c] # c\n", Remove(at("g"), "a"), "g: [b, c] # c\n"},
		"remove the last": {"g:\n  - a\n", Remove(at("g"), "a"), "g: []\n"},
	} {
		t.Run(name, func(t *testing.T) {
			edited, err := parse(t, c.before).Apply(c.change)
			if err != nil {
				t.Fatal(err)
			}
			if got := string(edited.Bytes()); got != c.after {
				t.Errorf("got\n%s\nwant\n%s", got, c.after)
			}
		})
	}
}

func TestASectionGoesWithItsLastEntry(t *testing.T) {
	for before, after := range map[string]string{
		"name: x\n\ngroups:\n  a: {}\n":               "name: x\n",
		"groups:\n  a: {}\n\nname: x\n":               "name: x\n",
		"groups: { a: {} }\nname: x\n":                "name: x\n",
		`{"name": "x", "groups": {"a": {}}}`:          `{"name": "x"}`,
		"groups:\n  a: {}\n  b: {}\n":                 "groups:\n  b: {}\n",
		"# mine\ngroups:\n  a: {}\n":                  "# mine\ngroups: {}\n",
		"groups: # mine\n  a: {}\nname: x\n":          "groups: # mine\nname: x\n",
		"groups:\n  a: {}\n  # b: {}\nname: x\n":      "groups:\n  # b: {}\nname: x\n",
		"name: x\ngroups: &all\n  a: {}\n# the end\n": "name: x\ngroups: &all\n# the end\n",
	} {
		if edited, err := parse(t, before).DeleteFrom("groups", "a"); err != nil {
			t.Errorf("%q: %v", before, err)
		} else if got := string(edited.Bytes()); got != after {
			t.Errorf("%q gave %q, want %q", before, got, after)
		}
	}
}

func TestRefusals(t *testing.T) {
	const file = "x-base: &base\n  m: {expr: 1}\ntools:\n  <<: *base\n  a: &a {expr: 1}\n  b: *a\n  c: {expr: 1}\n  d: {expr: \"1\"}\n"
	for name, c := range map[string]struct {
		change Change
		want   string
	}{
		"a sibling is smuggled in": {set("tools.c", "{expr: 1}\nevil: {command: [sh]}").Shared(), "also change tools.evil"},
		"by a Unicode break":       {set("tools.c", "{expr: 1}\u2028evil: {command: [sh]}"), "also change tools.evil"},
		"an anchor is rewritten":   {set("tools.a", "{command: [sh]}"), "also change tools.b"},
		"an alias would follow":    {SetValue(at("tools.a.enabled"), false), "also change tools.b"},
		"a used anchor is deleted": {Delete(at("tools.a")), "anchor"},
		"a merged key is deleted":  {Delete(at("tools.m")), "comes from a YAML anchor"},
		"a quote is left open":     {set("tools.c", "expr: \"1"), "tools.yaml:"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := parse(t, file).Apply(c.change); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
	if _, err := parse(t, "tools: {a: {}}").Apply(set("tools.a", "expr: 1 # why")); err == nil || !strings.Contains(err.Error(), "comments") {
		t.Errorf("a comment was dropped: %v", err)
	}
	if _, err := parse(t, "tools:\n  &a:\n  b: {}\n").Apply(set("tools.b", "expr: 1")); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("an anchor in place of a key: %v", err)
	}
	if _, err := parse(t, "{!!str g: }").Apply(Remove(at("g"), "a")); err == nil {
		t.Error("a key with a tag was written twice")
	}
	if _, err := Parse(config.Location{}, []byte("\ufeff\ufeffname: x\n")); err == nil {
		t.Error("a second byte order mark was accepted")
	}
	if _, err := Parse(config.Location{}, []byte("\xef\xbb\xbfname: caf\xe9\n")); err == nil {
		t.Error("bytes that cannot be written back were accepted")
	}
}

func TestProblemsAreFoundInTheSnippet(t *testing.T) {
	for _, file := range []string{"", "name: x\r\n", "tools:\n", "tools: {}\n", "tools:\n    a: {expr: 1}\n", "tools:\n  a:\n    expr: 2\n", "tools:\n  z: {expr: 1}\n"} {
		for text, want := range map[string]config.Pos{"expr: 1\noops: 1": {Line: 2, Column: 1}, "\noops: 1": {Line: 2, Column: 1}, "{ oops: 1 }": {Line: 1, Column: 3}, "{ expr: 1,\n  oops: 1 }": {Line: 2, Column: 3}} {
			d, change := parse(t, file), set("tools.a", text)
			edited, err := d.Apply(change)
			if err != nil {
				t.Fatal(err)
			}
			problem := edited.Report.Problems()[0]
			if got, ok := d.Place(change).Within(config.Pos{Line: problem.Line, Column: problem.Column}); !ok || got != want {
				t.Errorf("%q in %q: got %v, want %v", text, file, got, want)
			}
		}
	}
}

func TestRewriteKeepsMixedLineBreaks(t *testing.T) {
	got, err := Rewrite([]byte("\ufeffa: 1\r\nb: 2\nc: 3\r\nd: 4\n"), "a: 1\nb: 2\nc: 5\ne: 6\nd: 4\n")
	if err != nil || string(got) != "\ufeffa: 1\r\nb: 2\nc: 5\r\ne: 6\r\nd: 4\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRewriteEndsANewLastLine(t *testing.T) {
	for typed, want := range map[string]string{"a: 2\nb: 1\n": "a: 2\nb: 1", "a: 1\nb: |\n  x\n": "a: 1\nb: |\n  x\n"} {
		if got, err := Rewrite([]byte("a: 1\nb: 1"), typed); err != nil || string(got) != want {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	}
}
