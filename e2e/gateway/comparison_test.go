//go:build integration

package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

// A survey is all that a client got from a server, by what it asked.
type survey map[string]any

var (
	// namesInAnswers are what a gateway adds: the prefix, and who asks.
	namesInAnswers = regexp.MustCompile(`up__|The upstream \\"up\\" asks: |"_meta":\{"mcptool/upstream":"up"\},`)
	// incidental are the time of day, the cache's terms, and the schemas' dialect, which some clients refuse.
	incidental = regexp.MustCompile(`\d+:\d\d:\d\d(\.\d+)?|"ttlMs":\d+,|"cacheScope":"\w*",|"\$schema":"[^"]*",?`)
)

func (s survey) add(what, answer string) {
	answer = incidental.ReplaceAllString(namesInAnswers.ReplaceAllString(answer, ""), "")
	var decoded any
	if json.Unmarshal([]byte(answer), &decoded) != nil {
		decoded = answer
	}
	s[what] = decoded
}

// fullyCapable declares everything, and adds each question that it is asked to the survey.
func fullyCapable(asked *testkit.Buffer) testkit.ClientOptions {
	capabilities := &mcp.ClientCapabilities{
		Elicitation: &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}, URL: &mcp.URLElicitationCapabilities{}},
		RootsV2:     &mcp.RootCapabilities{},
	}
	capabilities.AddExtension("io.modelcontextprotocol/ui", map[string]any{"mimeTypes": []string{"text/html;profile=mcp-app"}})
	return testkit.ClientOptions{ClientOptions: mcp.ClientOptions{
		Capabilities: capabilities,
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			r.Params.Mode = "" // It may be left out for a form.
			fmt.Fprintln(asked, said(r.Params, nil))
			if r.Params.URL != "" {
				return &mcp.ElicitResult{Action: "accept"}, nil
			}
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": "Ada"}}, nil
		},
		CreateMessageHandler: func(_ context.Context, r *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			fmt.Fprintln(asked, said(r.Params, nil))
			return &mcp.CreateMessageResult{Role: "assistant", Model: "m", StopReason: "endTurn", Content: &mcp.TextContent{Text: "Paris"}}, nil
		},
	}}
}

// surveyOf lists everything, reads each listed resource, and makes the calls.
func surveyOf(t *testing.T, c *testkit.Client, prefix string, calls [][2]string) survey {
	ctx, s := t.Context(), survey{}
	for listed, err := range c.Tools(ctx, nil) {
		s.add("tool "+strings.TrimPrefix(listed.Name, prefix), said(listed, err))
	}
	for listed, err := range c.Resources(ctx, nil) {
		s.add("resource "+listed.URI, said(listed, err))
		s.add("read "+listed.URI, read(c, listed.URI))
	}
	s.add("templates", said(c.ListResourceTemplates(ctx, nil)))
	for _, call := range calls {
		s.add(fmt.Sprint("call ", call), said(c.Try(prefix+call[0], call[1])))
	}
	return s
}

// wantNoDifference surveys a server directly and through a gateway, and returns the client of the gateway.
func wantNoDifference(t *testing.T, argv []string, look func(c *testkit.Client, prefix string) survey) *testkit.Client {
	command, _ := json.Marshal(append([]string{"node"}, argv...))
	p := testkit.Tools(t, fmt.Sprintf(`{metadata: false, upstreams: {up: {command: %s, connect_timeout: 1m, %s}}}`, command, allowAll))
	p.Run("list").Want(0)
	askedDirectly, askedThrough := &testkit.Buffer{}, &testkit.Buffer{}
	direct, gateway := testkit.Launch(t, node(p, argv...), fullyCapable(askedDirectly)), p.ServeWith(fullyCapable(askedThrough))
	want, got := look(direct, ""), look(gateway, "up__")
	want.add("questions", askedDirectly.String())
	got.add("questions", askedThrough.String())
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("directly (-) and through the gateway (+):\n%.6000s", diff)
	}
	for what, answer := range want {
		if text, ok := answer.(string); ok && strings.HasPrefix(text, "error: ") {
			t.Errorf("%s compares only %s", what, text)
		}
	}
	wantIn(t, p.Serve().InitializeResult().Instructions, direct.InitializeResult().Instructions)
	return gateway
}

func TestServerEverythingIsTheSameThroughAGateway(t *testing.T) {
	t.Parallel()
	gateway := wantNoDifference(t, []string{npmServer("server-everything")}, func(c *testkit.Client, prefix string) survey {
		ctx := t.Context()
		// It adds the tools that need a capability once it has been initialised.
		testkit.Eventually(t, "every tool", func() bool { return strings.Contains(fmt.Sprint(c.ToolNames()), "trigger-sampling-request") })
		s := surveyOf(t, c, prefix, append([][2]string{
			{"get-roots-list", `{}`}, {"trigger-elicitation-request", `{}`}, {"trigger-sampling-request", `{"prompt":"A capital?"}`},
			{"trigger-url-elicitation", `{"url":"https://example.com/pay","elicitationId":"e1"}`}, {"get-resource-reference", `{}`},
		}, everythingCalls...))
		s.add("prompts", said(c.ListPrompts(ctx, nil)))
		for name, arguments := range map[string]map[string]string{
			"simple-prompt": nil, "args-prompt": {"city": "Oslo"}, "resource-prompt": {"resourceType": "Text", "resourceId": "2"},
		} {
			s.add(name, said(c.GetPrompt(ctx, &mcp.GetPromptParams{Name: prefix + name, Arguments: arguments})))
		}
		s.add("a template's resource", read(c, "demo://resource/dynamic/text/3"))
		s.add("a prompt's completion", said(c.Complete(ctx, &mcp.CompleteParams{
			Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: prefix + "completable-prompt"}, Argument: mcp.CompleteParamsArgument{Name: "name"},
			Context: &mcp.CompleteContext{Arguments: map[string]string{"department": "Sales"}},
		})))
		s.add("a template's completion", said(c.Complete(ctx, &mcp.CompleteParams{
			Ref:      &mcp.CompleteReference{Type: "ref/resource", URI: "demo://resource/dynamic/text/{resourceId}"},
			Argument: mcp.CompleteParamsArgument{Name: "resourceId", Value: "4"},
		})))
		return s
	})
	// Directly, this client cannot call a tool that runs only as a task.
	wantIn(t, gateway.Call("up__simulate-research-query", `{"topic":"tea"}`), "Research Report: tea")
}

func TestAnOfficialAppIsTheSameThroughAGateway(t *testing.T) {
	t.Parallel()
	gateway := wantNoDifference(t, []string{npmServer("server-basic-vanillajs"), "--stdio"}, func(c *testkit.Client, prefix string) survey {
		return surveyOf(t, c, prefix, [][2]string{{"get-time", `{}`}})
	})
	wantIn(t, read(gateway, "ui://get-time/mcp-app.html"), "text/html;profile=mcp-app")
	wantIn(t, gateway.Call("get-time", `{}`), "Z") // as the app calls it
}

func TestAServerThatWasTakenOverGetsTheClientsRoots(t *testing.T) {
	testkit.BothGenerations(t, func(t *testing.T, version string) {
		t.Parallel()
		p := testkit.New(t, testkit.Files{
			"mcp.json": fmt.Sprintf(`{"fs": {"command": "node", "args": [%q, "given"]}}`, npmServer("server-filesystem")), "given/a": "", "open/b": "",
			"tools.yaml": fmt.Sprintf(`upstreams: {fs: {command: [node, %q, given], tools: ["*"], connect_timeout: 1m}}`, npmServer("server-filesystem")),
		})
		connect := func(args ...string) *testkit.Client {
			client := mcp.NewClient(&mcp.Implementation{Name: "editor", Version: "1"}, nil)
			client.AddRoots(&mcp.Root{URI: "file://" + p.Path("open")})
			session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: p.Command(args...)}, &mcp.ClientSessionOptions{ProtocolVersion: version})
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = session.Close() })
			return &testkit.Client{ClientSession: session, T: t}
		}
		taken, declared := connect("serve", "--servers", "mcp.json", "--connect-timeout", "1m"), connect("serve", "--config", "tools.yaml")
		testkit.Eventually(t, "the roots to apply", func() bool { return strings.Contains(taken.Call("fs__list_allowed_directories", ""), p.Path("open")) })
		wantIn(t, declared.Call("fs__list_allowed_directories", ""), p.Path("given"), "!"+p.Path("open"))
	})
}
