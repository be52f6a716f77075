package skill_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/engine/enginetest"
	"github.com/mcptool/mcptool/internal/tool"
)

const good = "---\nname: a\ndescription: d\n---\n"

func TestFrontMatter(t *testing.T) {
	s := enginetest.Linter(t)
	with := func(line string) string { return "---\nname: a\ndescription: d\n" + line + "\n---" }
	for markdown, want := range map[string]string{
		good: "",
		"\uFEFF" + strings.ReplaceAll(good, "\n", "\r\n"):          "",
		strings.ReplaceAll(good, "\n", " \n"):                      "",
		with("allowed-tools: Read\nhooks: { any: [1] }"):           "",
		"---\nname: a\ndescription: >\n  Two\n  lines\n---\n---\n": "",
		"# A":                                    "does not begin with front matter",
		"---\nname: a\n":                         "does not begin with front matter",
		"---\n\n---\n":                           "is empty",
		"---\n- a\n---\n":                        "expected keys and values",
		"---\nname: a\n---\n":                    "no description",
		"---\nname: b\ndescription: d\n---\n":    "SKILL.md:2:7: the name must be that of the skill's folder",
		"---\nname: a--b\ndescription: d\n---\n": "cannot name a skill",
		"---\nname: a\ndescription: 5\n---\n":    "must be text",
		"---\nname: a\ndescription: Use it: always\n---\n":                    "SKILL.md:3:",
		"---\nname: a\ndescription: " + strings.Repeat("é", 1024) + "\n---\n": "",
		"---\nname: a\ndescription: " + strings.Repeat("é", 1025) + "\n---\n": "1 to 1024",
		with("compatibility: " + strings.Repeat("x", 501)):                    "1 to 500",
		with("metadata: { version: 1.0 }"):                                    "are text",
		with("metadata: { io.modelcontextprotocol/x: a }"):                    "reserved",
		with("build: 010"): "whether 010 is a number",
		good + "\xff":      "not UTF-8",
	} {
		s.Write("skills/a/SKILL.md", markdown)
		s.Lint(map[string]string{fmt.Sprintf("skills: [skills] # %.80q", markdown): want})
	}
}

func TestFolders(t *testing.T) {
	s := enginetest.Linter(t)
	for _, folder := range []string{"one", "two", "many", "large"} {
		s.Write(folder+"/a/SKILL.md", good)
	}
	for i := range 511 {
		s.Write(fmt.Sprint("many/a/", i), "")
	}
	s.Write("large/a/data", strings.Repeat("x", 16<<20))
	s.Write("none/a/README.md", "")
	s.Lint(map[string]string{
		"skills: one/a": "", "skills: many": "", "skills: large": "16 MiB",
		"skills: [one, two]": "has its name", "skills: none": "holds no skill", "skills: missing": "name a folder",
		"skills: one\nresources: { r: { uri: 'skill://a/SKILL.md', text: t } }": "has this URI too",
	})
	s.Write("many/a/one more", "")
	s.Lint(map[string]string{"skills: many": "512 files"})
}

func read(s enginetest.Served, name string) string {
	return s.Outcome(&tool.Call{Class: tool.Resources, Name: "skill://" + name})
}

func TestOnlyTheSkillsOwnFilesAreServed(t *testing.T) {
	s := enginetest.New(t, engine.Options{})
	s.Options().DataDir = s.Options().Location.Resolve("skills/a/data")
	for _, name := range []string{"outside", "skills/a/own", "skills/a/.env", "skills/a/.git/config", "skills/a/own~", "skills/a/key", "skills/a/data/rows"} {
		s.Write(name, "contents of "+name)
	}
	s.Write("skills/a/SKILL.md", good)
	s.Write("skills/broken/SKILL.md", "No front matter")
	at := s.Options().Location.Resolve
	for name, target := range map[string]string{
		"inner": "own", "absolute": at("skills/a/own"), "out": "../../outside", "up": "..", "loop": ".", "dead": "nothing", "to-key": "key", "to-rows": "data/rows",
	} {
		if err := os.Symlink(target, at("skills/a/"+name)); err != nil {
			t.Skip(err)
		}
	}
	s.Save("skills: [skills]\ntools: { t: { http: { request: 'GET https://a.example', headers: { X-Key: '${file:skills/a/key}' } } } }")
	var served []string
	for _, item := range s.Now().Visible(t.Context(), enginetest.Owner(), tool.Resources) {
		served = append(served, strings.TrimPrefix(item.URI, "skill://"))
	}
	if got := strings.Join(served, " "); got != "a/SKILL.md a a/absolute a/inner a/own" {
		t.Errorf("served %s", got)
	}
	problems := fmt.Sprint(s.Report().Problems())
	for _, want := range []string{"out is not served: it is a link that leads out", "key is not served", "this skill is not served"} {
		if !strings.Contains(problems, want) {
			t.Errorf("%q is not in %s", want, problems)
		}
	}

	// Until the next reload, what was checked is what is served.
	if err := os.Rename(at("skills/a/out"), at("skills/a/own")); err != nil {
		t.Fatal(err)
	}
	if got := read(s, "a/own") + ", " + read(s, "a/inner"); got != "contents of skills/a/own, contents of skills/a/own" {
		t.Errorf("read %s", got)
	}
}
