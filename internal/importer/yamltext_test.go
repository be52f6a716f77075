package importer

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"
)

func TestPrintFileLayout(t *testing.T) {
	got, err := printFile("Top\x1b", mapping{
		{key: "name", value: "shop"},
		{key: "tools", value: mapping{
			{key: "a", comment: "why", value: mapping{{key: "mock", value: map[string]any{"z": json.Number("9007199254740993"), "a": []any{nil, true, "1"}}}}},
			{key: "b", value: mapping{{key: "description", value: "one\n\ntwo"}}},
		}},
	})
	want := `# Top\x1b
name: shop

tools:
  # why
  a:
    mock: {a: [null, true, "1"], z: 9007199254740993}

  b:
    description: |-
      one

      two
`
	if diff := cmp.Diff(want, string(got)); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestPrintedStringsReadBack(t *testing.T) {
	pieces := []string{"a", " ", "\n", "\r", "\t", "#", ": ", "- ", "{", "]", ",", "?", "'", `"`, `\`, "\u2028", "\u202e", "\u200b", "\u0085", "\ufeff", "\x00", "é", "😀", "1", "0x", ".", "null", "~", "<<", "---", "*", "&", "!", "|", "2027-01-01"}
	random := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		var s string
		for range random.IntN(5) {
			s += pieces[random.IntN(len(pieces))]
		}
		tool := map[string]any{"text": s, "list": []any{s, map[string]any{s: s}}}
		text, err := printFile(s, mapping{{key: "tools", value: mapping{{key: "a", value: tool, comment: s}, {key: "b", value: s}}}})
		if err != nil {
			t.Fatal(err)
		}
		if bytes.ContainsAny(text, "\u202e\u200b") {
			t.Fatalf("%q printed with an unseen character", s)
		}
		var got map[string]map[string]any
		if err := yaml.Unmarshal(text, &got); err != nil || !cmp.Equal(got["tools"], map[string]any{"a": tool, "b": s}) {
			t.Fatalf("%q printed as\n%s\nand read as %q, %v", s, text, got, err)
		}
	}
}
