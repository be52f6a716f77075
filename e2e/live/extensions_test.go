package live

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

func showingApps(version string) testkit.ClientOptions {
	capabilities := &mcp.ClientCapabilities{}
	capabilities.AddExtension("io.modelcontextprotocol/ui", map[string]any{"mimeTypes": []string{"text/html;profile=mcp-app"}})
	return testkit.ClientOptions{Version: version, ClientOptions: mcp.ClientOptions{Capabilities: capabilities}}
}

func TestAnAppsOwnToolIsKeptFromTheModel(t *testing.T) {
	const tools = `
tools:
  orders: { expr: 1, app: page.html }
  refresh: { expr: 2, app: { visibility: [app] } }
  by_hand: { expr: 3, meta: { ui: { visibility: [app] } } }
  owners: { script: call.js }
  agents: { script: call.js, confined: true }
`
	testkit.BothGenerations(t, func(t *testing.T, version string) {
		p := testkit.New(t, testkit.Files{
			"tools.yaml": "code: gateway" + tools, "page.html": "<p>", "call.js": "export default { handler: (_, ctx) => ctx.call('refresh') }",
		})
		plain, host := p.ServeWith(testkit.ClientOptions{Version: version}), p.ServeWith(showingApps(version))
		wantTools(plain, "orders owners agents run_js_code search_tools get_server_metadata")
		wantTools(host, "orders refresh by_hand owners agents run_js_code search_tools get_server_metadata")
		host.Want("refresh", "", "2")
		host.Want("owners", "", "2")
		host.WantError("agents", "", "unknown tool")
		host.WantError("run_js_code", `{"code": "return call_client_tool('refresh')"}`, "unknown tool")
		_, misspelt := host.Try("refres", "")
		for _, said := range []string{host.Call("search_tools", `{"query": ""}`), host.Call("get_server_metadata", ""), misspelt.Error()} {
			if strings.Contains(said, "refresh") {
				t.Errorf("the model was told %s", said)
			}
		}

		p.Write("tools.yaml", "code: { mode: gateway, hide_tools: true }"+tools)
		wantTools(p.ServeWith(testkit.ClientOptions{Version: version}), "run_js_code search_tools")
		wantTools(p.ServeWith(showingApps(version)), "orders refresh by_hand run_js_code search_tools")
	})
}

func TestPagesAndIconsFollowSaves(t *testing.T) {
	const uri = "ui://mcptool/page.html"
	p := testkit.New(t, testkit.Files{"page.html": "<p>One", "icon.svg": "<svg/>", "marker.txt": "", "tools.yaml": `
tools:
  first: { expr: 1, app: page.html, icons: [icon.svg] }
  second: { expr: 2, app: { page: page.html, prefersBorder: true } }
resources: { marker: { uri: "app://marker", file: marker.txt } }
`})
	everyone := listenEveryWay(p, p.ServeHTTP(), "default")
	for _, l := range everyone {
		l.subscribe(uri)
	}
	save(p, "page.html", "<p>Two")
	wantNotices(p, "saving the page", audience{everyone, uri})
	for _, l := range everyone {
		read, err := l.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
		check(t, err)
		got, _ := json.Marshal(read.Contents[0].Meta)
		if page := read.Contents[0]; page.Text != "<p>Two" || page.MIMEType != "text/html;profile=mcp-app" || string(got) != `{"ui":{"prefersBorder":true}}` {
			t.Errorf("%s read %+v", l.name, page)
		}
	}
	save(p, "icon.svg", "<svg></svg>")
	wantNotices(p, "saving the icon", audience{everyone, "tools"})
}

type skill struct {
	URI         string
	Frontmatter map[string]any
	Resources   []struct {
		URI, Digest string
		Size        int
	}
}

type skillAnswer struct {
	Result struct {
		Skills    []skill
		Skill     skill
		Resources []mcp.Resource
	}
	Error struct{ Code int }
}

// askOfSkills sends one of the extension's methods, for which the official client has no call.
func askOfSkills(s *testkit.Server, group, method, uri string) (answer skillAnswer) {
	s.T.Helper()
	request := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{"uri":%q}}`, method, uri)
	body := s.Do("POST /mcp/"+group, request, "Content-Type: application/json", "Accept: application/json, text/event-stream").Body
	check(s.T, json.NewDecoder(strings.NewReader(body[max(0, strings.Index(body, "{")):])).Decode(&answer))
	return answer
}

// verifiedFiles checks every file of a group's skills against its manifest, as a host does, and returns their names.
func verifiedFiles(s *testkit.Server, group string) string {
	s.T.Helper()
	c := s.Connect(group, testkit.ClientOptions{})
	defer c.Close()
	var names []string
	for _, entry := range askOfSkills(s, group, "skills/list", "").Result.Skills {
		for _, file := range entry.Resources {
			name := strings.TrimPrefix(file.URI, "skill://")
			var data []byte
			if read, err := c.ReadResource(s.T.Context(), &mcp.ReadResourceParams{URI: file.URI}); err == nil {
				data = append(read.Contents[0].Blob, read.Contents[0].Text...)
			}
			if file.Size != len(data) || file.Digest != fmt.Sprintf("sha256:%x", sha256.Sum256(data)) {
				name += "(differs)"
			}
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

func skillFile(name string) string {
	return "---\nname: " + name + "\ndescription: About " + name + "\n---\n"
}

func TestSkillsAreServedByGroupAndFollowSaves(t *testing.T) {
	p := testkit.New(t, testkit.Files{
		"tools.yaml": `
skills: [skills, { folder: staff, groups: [staff] }, { folder: later/c, when: $state.later }]
tools: { t: { http: { request: "GET https://a.example", headers: { X-Key: "${env:KEY}" } } } }`,
		"skills/a/SKILL.md": "\uFEFF" + skillFile("a") + "Line\r\n\u2028<é>", "skills/a/deep/a b.bin": "\xff\x00", "skills/a/empty": "",
		"skills/a/notes.json": `{ "key": "a-secret-value" }`, "staff/b/SKILL.md": skillFile("b"), "later/c/SKILL.md": skillFile("c"),
	})
	p.Env = append(p.Env, "KEY=a-secret-value")
	s := p.ServeHTTP()
	await := func(group, want string) {
		t.Helper()
		testkit.Eventually(t, "the files "+want, func() bool { return verifiedFiles(s, group) == want })
	}
	await("default", "a/SKILL.md a/deep/a%20b.bin a/empty a/notes.json")
	await("staff", "b/SKILL.md")
	if got := askOfSkills(s, "staff", "skills/get", "skill://b/SKILL.md").Result.Skill; got.Frontmatter["description"] != "About b" {
		t.Errorf("got %+v", got)
	}
	var children []string
	for _, child := range askOfSkills(s, "default", "resources/directory/read", "skill://a").Result.Resources {
		children = append(children, child.Name+" "+child.MIMEType)
	}
	if got := strings.Join(children, ", "); got != "a text/markdown, a/deep inode/directory, a/empty text/plain, a/notes.json application/json" {
		t.Errorf("the folder holds %s", got)
	}
	for _, refused := range [][2]string{
		{"skills/get", "skill://b/SKILL.md"}, {"skills/get", "skill://c/SKILL.md"}, {"skills/get", "skill://a/empty"},
		{"resources/read", "skill://b/SKILL.md"}, {"resources/read", "skill://a/../b/SKILL.md"}, {"resources/read", "skill://a"},
		{"resources/directory/read", "skill://b"}, {"resources/directory/read", "skill://a/empty"},
	} {
		if got := askOfSkills(s, "default", refused[0], refused[1]); got.Error.Code != -32602 {
			t.Errorf("%s gave %+v", refused, got)
		}
	}

	p.Write("staff/b/more/one.md", "One")
	await("staff", "b/SKILL.md b/more/one.md")
	p.Write("staff/b/more/two.md", "Two")
	await("staff", "b/SKILL.md b/more/one.md b/more/two.md")
	p.Write("staff/b/SKILL.md", strings.Replace(skillFile("b"), "About", "All of", 1))
	testkit.Eventually(t, "the edit", func() bool {
		return askOfSkills(s, "staff", "skills/get", "skill://b/SKILL.md").Result.Skill.Frontmatter["description"] == "All of b"
	})
	check(t, os.Mkdir(p.Path("staff/d"), 0o755))
	check(t, os.Remove(p.Path("staff/b/more/one.md")))
	await("staff", "b/SKILL.md b/more/two.md")
	p.Write("staff/d/SKILL.md", skillFile("d"))
	await("staff", "b/SKILL.md b/more/two.md d/SKILL.md")
	check(t, os.RemoveAll(p.Path("staff/b")))
	await("staff", "d/SKILL.md")
}

func TestAFileThatWasOnlyFoundServesNothingFromOutside(t *testing.T) {
	p := testkit.New(t, testkit.Files{"../out/a/SKILL.md": skillFile("a"), "../out/a.html": "<p>", "../out/a.svg": "<svg/>", "skills/.keep": ""})
	files := []string{"skills: [../out]", "tools: { t: { expr: 1, app: ../out/a.html } }", "prompts: { p: { text: t, icons: [../out/a.svg] } }"}
	if runtime.GOOS != "windows" {
		check(t, os.Symlink("../../out/a", p.Path("skills/a")))
		files = append(files, "skills: [skills]")
	}
	for _, yaml := range files {
		p.Write("tools.yaml", yaml)
		if said := p.Run("serve", "--stdio").Stderr; !strings.Contains(said, "a path outside its folder") {
			t.Errorf("%s: %s", yaml, said)
		}
		p.Run("lint", "--config", "tools.yaml").Want(0, "no errors")
	}
}
