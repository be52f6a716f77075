package live

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

const png = "\x89PNG\r\n\x1a\n\x00\x00"

func wantJSON(t testing.TB, got any, want string) {
	t.Helper()
	if encoded, _ := json.Marshal(got); string(encoded) != want {
		t.Errorf("got  %s\nwant %s", encoded, want)
	}
}

func wantFailure(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

// wantContents reads a resource, and wants its media type, a space, and its text or bytes.
func wantContents(c *testkit.Client, uri, want string) {
	c.T.Helper()
	read, err := c.ReadResource(c.T.Context(), &mcp.ReadResourceParams{URI: uri})
	check(c.T, err)
	if part := read.Contents[0]; part.MIMEType+" "+part.Text+string(part.Blob) != want || part.URI != uri {
		c.T.Errorf("%s is %+v, want %q", uri, part, want)
	}
}

func wantCompletion(c *testkit.Client, reference *mcp.CompleteReference, name, start, want string) {
	c.T.Helper()
	completed, err := c.Complete(c.T.Context(), &mcp.CompleteParams{Ref: reference, Argument: mcp.CompleteParamsArgument{Name: name, Value: start}})
	check(c.T, err)
	if got := strings.Join(completed.Completion.Values, " "); got != want {
		c.T.Errorf("%s=%s completes to %q, want %q", name, start, got, want)
	}
}

func TestPrompts(t *testing.T) {
	t.Parallel()
	testkit.BothGenerations(t, func(t *testing.T, version string) {
		c := testkit.New(t, testkit.Files{"logo.png": png, "rules.md": "\uFEFFRules {{ stay }}", "tools.yaml": `prompts:
  review:
    description: Reviews code
    input:
      code: { type: string, description: The code }
      language: { enum: [go, groovy, rust], default: go }
      depth: { type: integer, default: 1 }
    text: "Review {{ language }} {{ depth + 1 }} deep: {{ code }}"
  rules: { file: rules.md }
  chat:
    messages:
      - Look at this
      - file: logo.png
      - { role: assistant, text: A logo }
  computed: { input: { n: integer }, expr: '"Count to " + string(n * 2)' }
`}).ServeWith(testkit.ClientOptions{Version: version})
		listed, err := c.ListPrompts(t.Context(), nil)
		check(t, err)
		wantJSON(t, listed.Prompts[0].Arguments, `[{"name":"code","description":"The code","required":true},{"name":"language"},{"name":"depth"}]`)
		get := func(name string, arguments map[string]string) ([]*mcp.PromptMessage, error) {
			prompt, err := c.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: name, Arguments: arguments})
			if err != nil {
				return nil, err
			}
			return prompt.Messages, nil
		}
		user := func(text string) string { return `{"content":{"type":"text","text":"` + text + `"},"role":"user"}` }
		for _, test := range []struct {
			name      string
			arguments map[string]string
			want      string
		}{
			{"review", map[string]string{"code": "{{ 1 + 1 }}"}, user("Review go 2 deep: {{ 1 + 1 }}")},
			{"review", map[string]string{"code": "007", "language": "", "depth": "4"}, user("Review go 5 deep: 007")},
			{"rules", nil, user("Rules {{ stay }}")},
			{"computed", map[string]string{"n": "21"}, user("Count to 42")},
			{"chat", nil, user("Look at this") + `,{"content":{"type":"image","mimeType":"image/png","data":"iVBORw0KGgoAAA=="},"role":"user"},` +
				`{"content":{"type":"text","text":"A logo"},"role":"assistant"}`},
		} {
			messages, err := get(test.name, test.arguments)
			check(t, err)
			wantJSON(t, messages, "["+test.want+"]")
		}
		_, err = get("review", nil)
		wantFailure(t, err, "required")
		_, err = get("review", map[string]string{"code": "x", "language": "cobol"})
		wantFailure(t, err, "one of")
		_, err = get("revieww", nil)
		wantFailure(t, err, `did you mean "review"`)

		review := &mcp.CompleteReference{Type: "ref/prompt", Name: "review"}
		wantCompletion(c, review, "language", "G", "go groovy")
		wantCompletion(c, review, "code", "", "")
	})
}

func TestResources(t *testing.T) {
	t.Parallel()
	testkit.BothGenerations(t, func(t *testing.T, version string) {
		c := testkit.New(t, testkit.Files{"logo.png": png, "guide.md": "# Guide\n", "tools.yaml": `tables:
  users: { columns: { name: text }, rows: [{ name: ada }] }
resources:
  guide: { uri: "app://guide", description: How to, file: guide.md }
  logo: { uri: "app://logo", file: logo.png }
  table: { uri: "app://table", mime_type: text/csv, text: "a,b" }
  me: { uri: "app://users/me", text: "{{ $caller.name }}" }
  user: { uri: "app://users/{id}", input: { id: integer }, expr: '{"next": id + 1}' }
  row: { uri: "app://rows/{id}", input: { id: integer }, sql: "SELECT name FROM users WHERE id = :id" }
  page: { uri: "app://pages/{language}/{+path}", input: { language: { enum: [de, da, en] } }, text: "{{ language }}: {{ path }}" }
`}).ServeWith(testkit.ClientOptions{Version: version})
		listed, err := c.ListResources(t.Context(), nil)
		check(t, err)
		templates, err := c.ListResourceTemplates(t.Context(), nil)
		check(t, err)
		if guide := listed.Resources[0]; len(listed.Resources) != 4 || guide.Name+guide.Description+guide.MIMEType != "guideHow totext/markdown" {
			t.Errorf("%d resources, the first is %+v", len(listed.Resources), guide)
		}
		if got := templates.ResourceTemplates; len(got) != 3 || got[0].URITemplate != "app://users/{id}" {
			t.Errorf("%d templates, the first is %+v", len(got), got[0])
		}
		for uri, want := range map[string]string{
			"app://guide":                  "text/markdown # Guide\n",
			"app://logo":                   "image/png " + png,
			"app://table":                  "text/csv a,b",
			"app://users/me":               "text/plain owner",
			"app://users/9007199254740992": `application/json {"next":9007199254740993}`,
			"app://pages/de/a/caf%C3%A9":   "text/plain de: a/café",
		} {
			wantContents(c, uri, want)
		}
		row, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "app://rows/1"})
		check(t, err)
		if !strings.Contains(row.Contents[0].Text, `[{"name":"ada"}]`) {
			t.Errorf("the row is %s", row.Contents[0].Text)
		}
		for uri, want := range map[string]string{"app://users/1/2": "not found", "app://users/x": "integer", "app://pages/fr/a": "one of", "file:///guide.md": "not found"} {
			_, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
			wantFailure(t, err, want)
		}
		wantCompletion(c, &mcp.CompleteReference{Type: "ref/resource", URI: "app://pages/{language}/{+path}"}, "language", "d", "de da")
	})
}
