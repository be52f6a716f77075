package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

const allowAll = `tools: ["*"], prompts: ["*"], resources: ["*"], skills: ["*"], asks: [elicitation, sampling, roots]`

// everything returns the keys that reach examples/everything in one revision. Over stdio mcptool tries a session first, and over HTTP last.
func everything(t *testing.T, revision string) string {
	inner := testkit.Example(t, "everything")
	if revision == testkit.Stateless {
		return fmt.Sprintf("url: %q", inner.ServeHTTP("--no-auth").URL+"/mcp")
	}
	return fmt.Sprintf("command: [%q, serve, --config, %q], connect_timeout: 1m", testkit.Binary(t), inner.Path("tools.yaml"))
}

// capable is a client that answers everything, and writes down what it hears.
func capable(version string, heard *testkit.Buffer) testkit.ClientOptions {
	return testkit.ClientOptions{Version: version, ClientOptions: mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			fmt.Fprintln(heard, r.Params.Message)
			if form, _ := json.Marshal(r.Params.RequestedSchema); strings.Contains(string(form), `"name"`) {
				return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": "Ada"}}, nil
			}
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{}}, nil
		},
		CreateMessageHandler: func(_ context.Context, r *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			fmt.Fprintln(heard, "sampling for", r.Params.Meta["mcptool/upstream"])
			return &mcp.CreateMessageResult{Role: "assistant", Model: "m", Content: &mcp.TextContent{Text: "Paris"}}, nil
		},
		LoggingMessageHandler: func(_ context.Context, r *mcp.LoggingMessageRequest) {
			fmt.Fprintln(heard, r.Params.Logger, r.Params.Data)
		},
		ResourceUpdatedHandler: func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) {
			fmt.Fprintln(heard, "updated", r.Params.URI)
		},
		PromptListChangedHandler: func(context.Context, *mcp.PromptListChangedRequest) { fmt.Fprintln(heard, "prompts changed") },
	}}
}

// said returns a result as JSON, or its error.
func said[R any](result R, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	encoded, _ := json.Marshal(result)
	return string(encoded)
}

func wantIn(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, negated := strings.CutPrefix(part, "!"); strings.Contains(got, absent) == negated {
			t.Errorf("want %s in %.1500s", part, got)
		}
	}
}

func read(c *testkit.Client, uri string) string {
	return said(c.ReadResource(context.Background(), &mcp.ReadResourceParams{URI: uri}))
}

func TestAllThatAServerOffersCrossesBetweenGenerations(t *testing.T) {
	testkit.BothGenerations(t, func(t *testing.T, inner string) {
		testkit.BothGenerations(t, func(t *testing.T, outer string) {
			t.Parallel()
			ctx, heard := t.Context(), &testkit.Buffer{}
			hears := func(text string) {
				t.Helper()
				testkit.Eventually(t, text, func() bool { return strings.Contains(heard.String(), text) })
			}
			c := testkit.Tools(t, "upstreams: {up: {"+allowAll+", "+everything(t, inner)+"}}").ServeWith(capable(outer, heard))
			wantIn(t, said(c.ListPrompts(ctx, nil)), `"name":"up__trip"`)
			wantIn(t, said(c.GetPrompt(ctx, &mcp.GetPromptParams{Name: "up__trip", Arguments: map[string]string{"city": "Oslo"}})), "Plan a day in Oslo.")
			wantIn(t, said(c.GetPrompt(ctx, &mcp.GetPromptParams{Name: "up__trip"})), "error: ", "city")
			wantIn(t, said(c.Complete(ctx, &mcp.CompleteParams{
				Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: "up__trip"}, Argument: mcp.CompleteParamsArgument{Name: "city", Value: "Par"},
			})), `["Paris","Parma"]`)
			wantIn(t, said(c.ListResources(ctx, nil)), "test://static-text", "skill://trip-planning/SKILL.md", "!day.md")
			wantIn(t, said(c.ListResourceTemplates(ctx, nil)), "test://template/{id}/data")
			wantIn(t, read(c, "test://template/7/data"), "Data for ID: 7")
			wantIn(t, read(c, "test://nothing"), "error: ", "not found")
			wantIn(t, read(c, "test://greeting"), "Ada")

			wantIn(t, c.Call("up__test_input_required_result_multiple_inputs", ""), "Ada", "Paris")
			wantIn(t, heard.String(), `The upstream "up" asks: `, "sampling for up")
			c.Want("up__confirmed", "", "Accepted")
			wantIn(t, heard.String(), `The upstream "up" asks: Allow this call of confirmed?`)
			if inner == testkit.Stateless {
				c.WantError("up__failing_job", "", "The job failed")
			}

			if outer == testkit.WithSessions {
				wantIn(t, said("", c.SetLoggingLevel(ctx, &mcp.SetLoggingLevelParams{Level: "info"})), "!error")
			}
			wantIn(t, said(c.CallTool(ctx, &mcp.CallToolParams{Name: "up__test_logging_tool", Meta: mcp.Meta{mcp.MetaKeyLogLevel: "info"}})), "three")
			hears("up Tool execution completed")
			wantIn(t, said("", c.Subscribe(ctx, &mcp.SubscribeParams{URI: "test://watched-resource"})), "!error")
			testkit.Eventually(t, "an update", func() bool {
				c.Call("up__touch_resource", "")
				return strings.Contains(heard.String(), "updated test://watched-resource")
			})
			c.Call("up__test_trigger_prompt_change", "")
			hears("prompts changed")
		})
	})
}

// library has a template, a link to what it does not list, and an app.
func library(name string) *fake {
	f := &fake{Server: mcp.NewServer(&mcp.Implementation{Name: name}, &mcp.ServerOptions{Instructions: "Ask " + name + " first."})}
	give := func(_ context.Context, r *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: r.Params.URI, Text: name + " has " + r.Params.URI + r.Extra.Header.Get("Key")}}}, nil
	}
	for _, uri := range []string{"docs://guides/start", "docs://secrets/plan", "ui://library/page"} {
		f.AddResource(&mcp.Resource{Name: "r", URI: uri}, give)
	}
	f.AddResourceTemplate(&mcp.ResourceTemplate{Name: "guide", URITemplate: "docs://guides/{+path}"}, give)
	f.AddPrompt(&mcp.Prompt{Name: "review"}, nil)
	f.add("link", "", func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.ResourceLink{Name: "plan", URI: "docs://secrets/plan"}}}
	})
	for tool, app := range map[string]map[string]any{"show": {"resourceUri": "ui://library/page"}, "poll_" + name: {"visibility": []string{"app"}}} {
		f.AddTool(&mcp.Tool{Name: tool, Meta: mcp.Meta{"ui": app}, InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return text(fmt.Sprint(name, " ", r.Params.Meta["com.example/tab"])), nil
			})
	}
	return f
}

func libraryAt(t *testing.T, name string) string {
	return fmt.Sprintf("url: %q", listen(t, library(name).handler("sessions")).URL)
}

func TestToolsAloneOpenOnlyTheirPagesAndTheCallersOwnLinks(t *testing.T) {
	t.Parallel()
	p := testkit.Tools(t, `{instructions: Be brief., upstreams: {up: {tools: ["*"], `+libraryAt(t, "a")+`}, hidden: {tools: ["*"], groups: [other], `+libraryAt(t, "b")+`}}}`)
	server := p.ServeHTTP()
	connect := func(name string) *testkit.Client {
		return server.As(strings.TrimSpace(p.Run("token", "create", name).Want(0).Stdout)).Connect("default", testkit.ClientOptions{})
	}
	ada := connect("ada")
	wantIn(t, said(ada.ListTools(t.Context(), nil)), `"resourceUri":"ui://library/page"`, "!poll_a")
	wantIn(t, said(ada.ListPrompts(t.Context(), nil))+said(ada.ListResources(t.Context(), nil))+said(ada.ListResourceTemplates(t.Context(), nil)), "!review", "!docs:", "!error")
	wantIn(t, read(ada, "ui://library/page"), "a has ui://library/page")
	wantIn(t, read(ada, "ui://hidden/library/page"), "not found")
	wantIn(t, said(ada.CallTool(t.Context(), &mcp.CallToolParams{Name: "poll_a", Meta: mcp.Meta{"com.example/tab": 3}})), `"a 3"`)
	ada.WantUnknown("poll_b")

	bob := connect("bob")
	wantIn(t, bob.InitializeResult().Instructions, "Be brief.\n\n# Upstream up", "Ask a first.", "!Ask b")
	wantIn(t, read(ada, "docs://secrets/plan"), "not found")
	ada.Call("up__link", "")
	wantIn(t, read(ada, "docs://secrets/plan"), "a has docs://secrets/plan")
	wantIn(t, read(bob, "docs://secrets/plan")+read(ada, "docs://guides/start"), "not found", "!a has")
}

func TestResourcesKeepToTheirAllowlistAndTheirUpstream(t *testing.T) {
	t.Parallel()
	p := testkit.Tools(t, `upstreams:
  a: {tools: ["*"], resources: ["docs://guides/*"], rate_limit: 3/h, `+libraryAt(t, "a")+`}
  b: {tools: ["*"], resources: ["*"], headers: {Key: "${file:key}"}, `+libraryAt(t, "b")+`}`)
	p.Write("key", "a-key-that-is-secret")
	c := p.Serve()
	wantIn(t, said(c.ListResources(t.Context(), nil)), `"docs://guides/start"`, `"docs://b/guides/start"`, `"docs://secrets/plan"`)
	wantIn(t, said(c.ListTools(t.Context(), nil)), `"ui://library/page"`, `"ui://b/library/page"`)
	wantIn(t, read(c, "docs://b/guides/x/y"), `"uri":"docs://b/guides/x/y"`, "b has docs://guides/x/y", "!a-key-that-is-secret")
	wantIn(t, read(c, "ui://b/library/page"), "b has ui://library/page")
	for _, uri := range []string{"docs://guides/../secrets/plan", "docs://guides/%2e%2e/secrets/plan"} {
		wantIn(t, read(c, uri), "not found")
	}
	c.WantUnknown("show")
	wantIn(t, said(c.Try("a__link", "")), `"docs://a/secrets/plan"`)
	wantIn(t, read(c, "docs://a/secrets/plan"), "a has docs://secrets/plan")
	wantIn(t, read(c, "docs://guides/x/y"), "a has docs://guides/x/y")
	wantIn(t, read(c, "docs://guides/start"), "error: ", "limit")
}

func TestSkillsPassByNameWithTheirFiles(t *testing.T) {
	t.Parallel()
	server := testkit.Tools(t, `upstreams: {up: {tools: [], skills: ["trip-*"], `+everything(t, testkit.Stateless)+`}}`).ServeHTTP("--no-auth")
	ask := func(method, uri string) string {
		body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{"uri":%q,"_meta":{%q:%q,%q:{}}}}`,
			method, uri, mcp.MetaKeyProtocolVersion, testkit.Stateless, mcp.MetaKeyClientCapabilities)
		return server.Do("POST /mcp", body, "Mcp-Protocol-Version: "+testkit.Stateless, "Mcp-Method: "+method, "Mcp-Name: "+uri).Body
	}
	wantIn(t, ask("skills/list", ""), `"uri":"skill://trip-planning/SKILL.md"`, `"digest":"sha256:`)
	wantIn(t, ask("resources/directory/read", "skill://trip-planning/templates"), "templates/day.md")
	wantIn(t, ask("resources/read", "skill://trip-planning/templates/day.md"), `"text":`)
	wantIn(t, ask("resources/read", "test://static-text"), "not found")
}

func TestMistakesInTheKeysThatPassThingsOn(t *testing.T) {
	t.Parallel()
	fronting(t, `command: [x], asks: [samplng], resources: ["docs://{name}"], prompts: ["["]`).Run("lint").Want(1, `"sampling"`, "write * in place", "is not a glob")
	fronting(t, libraryAt(t, "a")+`, prompts: [reviw]`).Run("lint", "--connect").Want(1, "matches no prompt", `"review"`)
}

func TestAClientThatCannotAnswerIsToldWhatItLacks(t *testing.T) {
	testkit.BothGenerations(t, func(t *testing.T, inner string) {
		t.Parallel()
		c := testkit.Tools(t, "upstreams: {up: {"+allowAll+", "+everything(t, inner)+"}}").Serve()
		c.WantError("up__test_input_required_result_sampling", "", `the upstream "up" failed`, "does not support sampling")
	})
}
