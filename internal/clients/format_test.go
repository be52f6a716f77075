package clients

import (
	"encoding/json"
	"errors"
	"flag"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

type editCase struct {
	name, before string
	entry        entry // nil removes
	after        string
}

func checkEdits(t *testing.T, f format, cases []editCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got, err := f.edit(c.before, "servers", "shop", c.entry)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(c.after, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestJSONKeepsItsLayout(t *testing.T) {
	e := entry{"url": "u"}
	checkEdits(t, jsonFormat{}, []editCase{
		{"no file", "", e, "{\n  \"servers\": {\n    \"shop\": {\n      \"url\": \"u\"\n    }\n  }\n}\n"},
		{"only a comment", "// mine", e, "// mine\n{\n  \"servers\": {\n    \"shop\": {\n      \"url\": \"u\"\n    }\n  }\n}\n"},
		{"no last line end", `{"servers": {"shop": {"url": "old"}}}`, e, `{"servers": {"shop": {"url": "u"}}}`},
		{"the closing line stays", "{\"servers\": {\n  \"a\": 1\n\n }}\n", e, "{\"servers\": {\n  \"a\": 1,\n  \"shop\": {\n    \"url\": \"u\"\n  }\n\n }}\n"},
		{"null section", "{\n \"servers\": null\n}\n", e, "{\n \"servers\": {\n  \"shop\": {\n   \"url\": \"u\"\n  }\n }\n}\n"},
		{
			"tabs, CRLF and a last comment", "{\r\n\t\"servers\": {\r\n\t\t\"a\": 1.50 // a\r\n\t}\r\n}\r\n", e,
			"{\r\n\t\"servers\": {\r\n\t\t\"a\": 1.50, // a\r\n\t\t\"shop\": {\r\n\t\t\t\"url\": \"u\"\r\n\t\t}\r\n\t}\r\n}\r\n",
		},
		{
			"a comment inside the entry", `{"servers": {"shop": {/* why */ "url": "old", "gone": 1}}}` + "\n", e,
			`{"servers": {"shop": {/* why */ "url": "u"}}}` + "\n",
		},
		{
			"the last of duplicate sections counts", `{"servers": {}, "servers": {"shop": {"url": "old"}}}` + "\n", e,
			`{"servers": {}, "servers": {"shop": {"url": "u"}}}` + "\n",
		},
		{
			"remove the last", "{\"servers\": {\n  \"a\": 1, // a\n  \"shop\": {}\n}}\n", nil,
			"{\"servers\": {\n  \"a\": 1 // a\n}}\n",
		},
		{
			"remove the first", "{\"servers\": {\n  // all\n  \"shop\": {},\n  \"a\": 1,\n}}\n", nil,
			"{\"servers\": {\n  // all\n  \"a\": 1,\n}}\n",
		},
		{"remove duplicates", "{\"servers\": {\n  \"shop\": 1,\n  \"shop\": 2\n}}\n", nil, "{\"servers\": {}}\n"},
	})
}

func TestTOMLKeepsItsLayout(t *testing.T) {
	e := entry{"command": `C:\bin\m.exe`, "env": entry{"A": "it's"}}
	const table = "[servers.shop]\ncommand = 'C:\\bin\\m.exe'\nenv = {A = \"it's\"}\n"
	checkEdits(t, tomlFormat{}, []editCase{
		{"no file", "", e, table},
		{"no last line end", "model = 'm' # mine", e, "model = 'm' # mine\n\n" + table},
		{"mixed line ends", "a = 1\r\nb = 2\n", e, "a = 1\r\nb = 2\n" + strings.ReplaceAll("\n"+table, "\n", "\r\n")},
		{"CRLF", "a = 1\r\n", e, strings.ReplaceAll("a = 1\n\n"+table, "\n", "\r\n")},
		{
			"in place, with a subtable",
			"a = 1\n\n[ servers . \"shop\" ]\nargs = [\n  'x',\n] # why\n\n[servers.shop.env]\nB = '2'\n\n# next\n[servers.shop2]\nb = 1\n", e,
			"a = 1\n\n" + table + "# why\n\n# next\n[servers.shop2]\nb = 1\n",
		},
		{
			"an update keeps what it does not change",
			"[servers.shop] # mine\ncommand = \"old\" # moved\n\n[servers.shop.env]\n# why\nA = \"it's\" # so\n", e,
			"[servers.shop] # mine\ncommand = 'C:\\bin\\m.exe' # moved\n\n[servers.shop.env]\n# why\nA = \"it's\" # so\n",
		},
		{
			"a comment inside a list", "[servers.shop]\r\nargs = [\r\n  'x', # why\r\n] # last\r\n\r\n[b]", entry{"args": []any{"x"}, "url": "u"},
			"[servers.shop]\r\nargs = [\r\n  'x', # why\r\n] # last\r\nurl = 'u'\r\n\r\n[b]",
		},
		{
			"new keys in inline and dotted tables", "[servers.shop]\na = { x = 1 }\nb = {}\nc.x = 1",
			entry{"a": entry{"x": int64(1), "y": 2}, "b": entry{"y": 2}, "c": entry{"x": int64(1), "y z": 2}},
			"[servers.shop]\na = { x = 1, y = 2 }\nb = {y = 2}\nc.x = 1\nc.'y z' = 2",
		},
		{"dotted from above", "[servers]\nshop.args = [1, # why\n]\n", entry{"args": []any{int64(1)}, "url": "u"}, "[servers]\nshop.args = [1, # why\n]\nshop.url = 'u'\n"},
		{"inline", "[servers]\nshop = { url = 'u' }\nb.url = 'v'\n", e, "[servers]\nb.url = 'v'\n\n" + table},
		{"a header inside a string", "a = '''\n[servers.shop]\n'''\n", nil, "a = '''\n[servers.shop]\n'''\n"},
		{"remove", "a = 1\n\n" + table, nil, "a = 1\n"},
	})
}

// Whatever the spacing and comments, an edit changes one entry, loses no comment, and leaves strict JSON strict.
func TestJSONEditsLoseNothing(t *testing.T) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "2000"), flag.Set("rapid.nofailfile", "true")); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		gaps := []string{"", " ", "\n", "\r\n\t"}
		strict := rapid.Bool().Draw(t, "strict")
		if !strict {
			gaps = append(gaps, " // note\n", "/* note */", "/* note\n*/", "\n// note\n")
		}
		gap := func() string { return rapid.SampledFrom(gaps).Draw(t, "gap") }
		var members []string
		for _, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "shop"}), 0, 4).Draw(t, "names") {
			members = append(members, gap()+`"`+name+`": {"url": "old"}`+gap())
		}
		inside := strings.Join(members, ",")
		if !strict && inside != "" && rapid.Bool().Draw(t, "trailing comma") {
			inside += ","
		}
		before := gap() + `{"servers":` + gap() + "{" + inside + gap() + "}" + gap() + "}" + gap()

		client := Client{format: jsonFormat{}, section: "servers"}
		rest, servers, err := client.read(before)
		if err != nil {
			t.Fatal(err)
		}
		var e entry
		delete(servers, "shop")
		if rapid.Bool().Draw(t, "install") {
			e = entry{"command": "c", "args": []any{"a"}}
			servers["shop"] = e
		}
		after, err := client.format.edit(before, "servers", "shop", e)
		switch {
		case err != nil, client.verify(after, rest, servers) != nil:
			t.Fatalf("wrong data (%v):\n%s", err, after)
		case strings.Count(after, "note") != strings.Count(before, "note"):
			t.Fatalf("a comment was lost:\n%s", after)
		case strict && !json.Valid([]byte(after)):
			t.Fatalf("no longer strict JSON:\n%s", after)
		}
	})
}
