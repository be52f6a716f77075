package splice

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/value"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func check(t *testing.T, property func(*rapid.T)) {
	for name, setting := range map[string]string{"rapid.seed": "1", "rapid.checks": "400", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(setting)
		}
	}
	rapid.Check(t, property)
}

var blockBodies = []string{
	"expr: a + b\n",
	"# why\nexpr: '1' # one\n\ndescription: \"naïve: 😀 # not a comment\"\n# its own last word\n",
	"sql: |\n  SELECT 1\n\n  # still SQL\n",
	"description: >-\n  folded\n  text\ncommand:\n- git\n- \"{{ a }}\"\n",
	"<<: *base\ngroups: [a,\n  b]\n",
	"mock: \"two\n  lines\"\n",
}

var flowBodies = []string{"{ expr: 1 } # short\n", "{\n  mock: it's,\n  title: 'a '' }' # c\n}\n", "*base\n"}

// A sample is a file built from parts, so that the bytes expected of an edit can be built too.
type sample struct {
	unit, newline string
	encoding      encoding.Encoding
	gaps, bodies  []string
	tail          string
}

func drawBody(t *rapid.T) string {
	return rapid.SampledFrom(slices.Concat(blockBodies, flowBodies)).Draw(t, "body")
}

func drawSample(t *rapid.T) sample {
	s := sample{
		unit:    rapid.SampledFrom([]string{" ", "  ", "    "}).Draw(t, "unit"),
		newline: rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline"),
		encoding: rapid.SampledFrom([]encoding.Encoding{encoding.Nop, unicode.UTF8BOM,
			unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)}).Draw(t, "encoding"),
		tail: rapid.SampledFrom([]string{"", "\n\n# the end\n", "\nname: x  \n", "...\n"}).Draw(t, "tail"),
	}
	for range rapid.IntRange(1, 5).Draw(t, "tools") {
		s.gaps = append(s.gaps, rapid.SampledFrom([]string{"", "\n", " \n\n", "\n" + s.unit + "# about it\n", "# old:\n" + s.unit + s.unit + "# expr: 1\n"}).Draw(t, "gap"))
		s.bodies = append(s.bodies, drawBody(t))
	}
	return s
}

func (s sample) entry(i int) string {
	key := fmt.Sprintf("%st%d:", s.unit, i)
	if slices.Contains(flowBodies, s.bodies[i]) {
		return key + " " + indent(s.bodies[i], s.unit)
	}
	return key + "\n" + s.unit + s.unit + indent(s.bodies[i], s.unit+s.unit)
}

func (s sample) text() string {
	text := "# héllo\nx-base: &base {expr: 0}\n\ntools:   # all\n"
	for i := range s.bodies {
		text += s.gaps[i] + s.entry(i)
	}
	return text + s.tail
}

func (s sample) encode(text string) string {
	data, _ := s.encoding.NewEncoder().String(strings.ReplaceAll(text, "\n", s.newline))
	return data
}

func mustApply(t *rapid.T, d *Document, change Change) *Document {
	edited, err := d.Apply(change)
	if err != nil {
		t.Fatalf("%v in\n%s", err, d.text)
	}
	return edited
}

func TestEditsKeepEveryOtherByte(t *testing.T) {
	check(t, func(t *rapid.T) {
		s := drawSample(t)
		i := rapid.IntRange(0, len(s.bodies)-1).Draw(t, "target")
		path, original := fmt.Sprintf("tools.t%d", i), s.encode(s.text())
		d := parse(t, original)
		expect := func(what string, got *Document, want string) {
			if string(got.Bytes()) != want {
				t.Fatalf("%s gave\n%s\nfrom\n%s", what, got.text, d.text)
			}
		}
		if got, _ := d.Snippet(at(path)...); got != s.bodies[i] {
			t.Fatalf("read %q, want %q", got, s.bodies[i])
		}

		added := mustApply(t, d, set("tools.new", drawBody(t)))
		expect("adding and deleting", mustApply(t, added, Delete(at("tools.new"))), original)

		if s.bodies[i] != "*base\n" {
			disabled := mustApply(t, d, SetValue(at(path+".enabled"), false))
			expect("disabling and enabling", mustApply(t, disabled, Delete(at(path+".enabled"))), original)
		}

		before, after, _ := strings.Cut(s.text(), s.entry(i))
		deleted := withLineFeeds(mustApply(t, d, Delete(at(path))).text)
		if !slices.Contains([]string{before + after, before + strings.TrimPrefix(strings.TrimPrefix(after, " "), "\n"), strings.TrimSuffix(before, "\n") + after}, deleted) {
			t.Fatalf("deleting gave\n%s\nfrom\n%s", deleted, d.text)
		}

		if !slices.Contains(flowBodies, s.bodies[i]) {
			s.bodies[i] = rapid.SampledFrom(blockBodies).Draw(t, "replacement")
		} else {
			s.bodies[i] = drawBody(t)
		}
		expect("replacing", mustApply(t, d, set(path, s.bodies[i])), s.encode(s.text()))
	})
}

func TestAnyTextStaysInItsBlockOrIsRefused(t *testing.T) {
	pieces := []string{"\n", "\r", "\u0085", "\u2028", " ", "  ", "\t", "expr: 1", "t0:", "tools:", "{", "}", "[", "]", ",", "\"", "'", "#", "|", "|+", "&base ", "*base", "<<: ", "---", "...", "- ", "? ", ": "}
	check(t, func(t *rapid.T) {
		s := drawSample(t)
		d := parse(t, rapid.SampledFrom([]string{s.encode(s.text()), "", "tools: {t0: {}, t1: {}}", `{"tools": {"t1": {}}}`}).Draw(t, "file"))
		change := set("tools.t0", strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 10).Draw(t, "text"), ""))
		d.Place(change)
		edited, err := d.Apply(change)
		if err != nil {
			return
		}
		others := func(d *Document) any {
			file, _ := parse(t, string(d.Bytes())).File.Node.Plain().(map[string]any)
			tools, _ := file["tools"].(map[string]any)
			delete(tools, "t0")
			delete(file, "tools")
			return []any{file, tools}
		}
		if !value.Equal(others(d), others(edited)) {
			t.Fatalf("other entries changed:\n%s", edited.text)
		}
	})
}

func TestFormattedTextReadsBack(t *testing.T) {
	check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"null", "1.10", "<<", "a: b", strings.Repeat("long, ", 40)})).Draw(t, "text")
		for _, file := range []string{"x-a: 1\n", "{x-a: 1}", `{"x-a": 1}`} {
			if got := mustApply(t, parse(t, file), SetValue(at("x-b"), text)).Node("x-b").Value(); got != text {
				t.Fatalf("got %q", got)
			}
		}
	})
}
