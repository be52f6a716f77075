package app_test

import (
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/engine/enginetest"
	"github.com/mcptool/mcptool/internal/tool"
)

func serve(t *testing.T, yaml string) enginetest.Served {
	s := enginetest.New(t, engine.Options{})
	s.Write("pages/my page.html", "<p>Hello")
	s.Write("icon.svg", "<svg/>")
	s.Save(yaml)
	return s
}

func TestDefinitions(t *testing.T) {
	s := serve(t, `
name: shop
metadata: false
tools:
  short: { expr: 1, app: pages/my page.html, meta: { com.example/size: 9007199254740993 } }
  long:
    expr: 1
    app:
      page: ./pages/my page.html
      visibility: [app]
      entrypoints: [global]
      csp: { connectDomains: ["wss://live.example.com"], resourceDomains: "https://*.example.com" }
      permissions: [clipboardWrite, camera]
      domain: shop.example.com
      prefersBorder: false
      availableDisplayModes: [inline, pip]
      preferredDisplayMode: pip
prompts:
  greet: { text: Hello, icons: [icon.svg], meta: { team: a } }
resources:
  guide: { uri: "shop://guide", text: Hello, icons: { src: "https://example.com/a.png", sizes: 48x48, theme: dark } }
`)
	const uri = `"ui://shop/pages/my%20page.html"`
	described := s.Now().Describe(t.Context(), enginetest.Owner())
	if len(described.Resources) != 2 {
		t.Fatalf("the resources are %v", described.Resources)
	}
	for want, item := range map[string]engine.Item{
		`"_meta":{"ui":{"resourceUri":` + uri + `},"ui/resourceUri":` + uri + `,"com.example/size":9007199254740993}}`: described.Tools[0],
		`"visibility":["app"],"entrypoints":[{"type":"global"}]},"ui/resourceUri":` + uri + `}}`:                       described.Tools[1],
		`"icons":[{"src":"data:image/svg+xml;base64,PHN2Zy8+","mimeType":"image/svg+xml"}],"_meta":{"team":"a"}}`:      described.Prompts[0],
		`"icons":[{"src":"https://example.com/a.png","sizes":["48x48"],"theme":"dark"}]}`:                              described.Resources[0],
		`"uri":` + uri + `,"mimeType":"text/html;profile=mcp-app","_meta":{"ui":{` +
			`"csp":{"connectDomains":["wss://live.example.com"],"resourceDomains":["https://*.example.com"]},` +
			`"permissions":{"camera":{},"clipboardWrite":{}},"domain":"shop.example.com","prefersBorder":false,` +
			`"availableDisplayModes":["inline","pip"],"preferredDisplayMode":"pip"}}}`: described.Resources[1],
	} {
		if !strings.HasSuffix(string(item.Definition), want) {
			t.Errorf("got %s\nwant …%s", item.Definition, want)
		}
	}
}

func TestAPageExistsForWhoeverHasOneOfItsTools(t *testing.T) {
	s := serve(t, `
groups: { empty: "" }
tools:
  paid: { expr: 1, app: pages/my page.html, when: $caller.claims.paid }
  staff: { expr: 1, app: pages/my page.html, groups: [staff] }
  off: { expr: 1, app: pages/my page.html, groups: [default, empty], enabled: false }
`)
	for _, c := range []struct {
		group      string
		paid, want bool
	}{{"default", false, false}, {"default", true, true}, {"staff", false, true}, {"empty", true, false}} {
		view := tool.View{Group: c.group, Caller: tool.Owner(map[string]any{"paid": c.paid})}
		read := s.Outcome(&tool.Call{View: view, Class: tool.Resources, Name: "ui://mcptool/pages/my%20page.html"})
		listed := s.Now().Listed(t.Context(), view, tool.Resources, false)
		if (read == "<p>Hello") != c.want || (len(listed) == 1) != c.want {
			t.Errorf("%+v: read %q, listed %d", c, read, len(listed))
		}
	}
}

func TestLint(t *testing.T) {
	s := enginetest.Linter(t)
	for name, text := range map[string]string{
		"a.html": "<p>", "a.svg": "<svg/>", "a.ts": "", "large.png": strings.Repeat("x", 65<<10), "binary.html": "\xff\x00",
		".mcptool/a.html": "<p>", "key.svg": "a-secret-value",
		"local.html": `<script type="module" src="app.js"></script>`, "remote.html": `<link rel="stylesheet" href="https://cdn.example.com/a.css">`,
	} {
		s.Write(name, text)
	}
	files := map[string]string{}
	for keys, want := range map[string]string{
		"app: { visibility: [app] }":      "",
		"app: missing.html":               "there is no file",
		"app: a.ts":                       "an .html file",
		"app: https://example.com/a.html": "an .html file",
		"app: binary.html":                "not text",
		"app: .mcptool/a.html":            "keeps to itself",
		"app: {}":                         "has no page",
		"app: { visibility: [app], prefersBorder: true }":                                   "has no page",
		"app: { page: a.html, visibility: [] }":                                             "nothing may call",
		"app: { page: a.html, visibility: [apps] }":                                         `did you mean "app"`,
		"app: { page: a.html, permissions: [usb] }":                                         "cannot be",
		"app: { page: a.html, csp: { connectDomains: [example.com] } }":                     "not an origin",
		"app: { page: a.html, csp: { frameDomains: ['https://a.example; script-src *'] } }": "not an origin",
		"app: { page: a.html, availableDisplayModes: inline, preferredDisplayMode: pip }":   "not one of",
		"app: { page: a.html, entrypoints: global }, input: { id: string }":                 "requires some",
		"app: local.html":  "gets only the page",
		"app: remote.html": "will block",
		"app: { page: remote.html, csp: { resourceDomains: 'https://cdn.example.com' } }": "",
		"app: a.html, meta: { ui: {} }":        "app sets ui already",
		"meta: { 'my team': a }":               "cannot be a key",
		"icons: [a.ts]":                        "not an image",
		"icons: [large.png]":                   "larger than 64 KiB",
		"icons: ['http://example.com/a.png']":  "an https URL",
		"icons: [{ src: a.svg, sizes: [48] }]": "not a size",
		"icons: [key.svg] }, u: { description: d, http: { request: 'GET https://a.example', headers: { X-Key: '${file:key.svg}' } }": "keeps to itself",
		"app: { page: a.html, domain: a } }, u: { description: d, expr: 1, app: { page: a.html, domain: a }":                         "",
		"app: { page: a.html, domain: a } }, u: { description: d, expr: 1, app: { page: a.html, domain: b }":                         "other settings",
	} {
		files["tools: { t: { description: d, expr: 1, "+keys+" } }"] = want
	}
	s.Lint(files)
}
