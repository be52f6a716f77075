package scripts

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

// helpful answers whatever it is asked.
func helpful(version string) testkit.ClientOptions {
	return testkit.ClientOptions{Version: version, ClientOptions: mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": "Ada", "color": "blue", "context": "tea"}}, nil
		},
		CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			return &mcp.CreateMessageResult{Role: "assistant", Model: "m", Content: &mcp.TextContent{Text: "Paris"}}, nil
		},
	}}
}

func TestToolsPromptsAndResourcesAskTheClient(t *testing.T) {
	testkit.BothGenerations(t, func(t *testing.T, version string) {
		c := testkit.Example(t, "everything").ServeWith(helpful(version))
		c.Want("test_input_required_result_multi_round", "", "Ada likes blue")
		c.Want("test_sampling", `{"prompt": "?"}`, "LLM response: Paris")
		for name, wants := range map[string][]string{
			"test_input_required_result_multiple_inputs": {`"name":"Ada"`, `"text":"Paris"`, `"roots":[]`},
			"test_elicitation_sep1034_defaults":          {`"name":"Ada"`, `"score":95.5`},
		} {
			for _, want := range wants {
				if text := c.Call(name, ""); !strings.Contains(text, want) {
					t.Errorf("%s lacks %s", text, want)
				}
			}
		}
		prompt, err := c.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "test_input_required_result_prompt"})
		if err != nil || !strings.HasSuffix(prompt.Messages[0].Content.(*mcp.TextContent).Text, "tea") {
			t.Errorf("got %v, %v", prompt, err)
		}
		resource, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "test://greeting"})
		if err != nil || resource.Contents[0].Text != "Hello, Ada!" {
			t.Errorf("got %v, %v", resource, err)
		}
	})
}

func wantCode(t *testing.T, err error, code int64) {
	t.Helper()
	if failure, ok := errors.AsType[*jsonrpc.Error](err); !ok || failure.Code != code {
		t.Errorf("got %v, want the code %d", err, code)
	}
}

func TestAnUndeclaredCapability(t *testing.T) {
	p := testkit.Example(t, "everything")
	p.Serve().WantError("test_missing_capability", "", "does not support sampling")
	_, err := p.ServeWith(testkit.ClientOptions{Version: testkit.Stateless}).Try("test_missing_capability", "")
	wantCode(t, err, -32021)
}

func TestTheWireKeepsAFormsOrderAndNamesOnlyWhatIsMissing(t *testing.T) {
	p := testkit.Example(t, "everything")
	call := func(name, capabilities string) testkit.Output {
		return p.RunWithInput(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+name+`","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",`+
			`"io.modelcontextprotocol/clientInfo":{"name":"raw","version":"1"},"io.modelcontextprotocol/clientCapabilities":`+capabilities+"}}}\n", "serve")
	}
	call("test_elicitation_sep1034_defaults", `{"elicitation":{}}`).Want(0, `"properties":{"name":{"type":"string","default":"John Doe"},"age":`)
	call("test_input_required_result_list_roots", `{}`).Want(0, `"requiredCapabilities":{"roots":{}}`)
	call("test_missing_capability", `{}`).Want(0, `"requiredCapabilities":{"sampling":{}}`)
	call("test_input_required_result_capabilities", `{}`).Want(0, `"structuredContent":{}`)
}

// byHand is a stateless client whose test sends each round itself.
type byHand struct{ *testkit.Client }

func manual() testkit.ClientOptions {
	options := helpful(testkit.Stateless)
	options.MultiRoundTrip = &mcp.MultiRoundTripOptions{Disabled: true}
	return options
}

func serveByHand(p *testkit.Project) byHand { return byHand{p.ServeWith(manual())} }

func (c byHand) try(name, state string, answers mcp.InputResponseMap) (*mcp.CallToolResult, error) {
	return c.CallTool(c.T.Context(), &mcp.CallToolParams{Name: name, RequestState: state, InputResponses: answers})
}

func (c byHand) send(name, state string, answers mcp.InputResponseMap) *mcp.CallToolResult {
	c.T.Helper()
	result, err := c.try(name, state, answers)
	if err != nil {
		c.T.Fatal(err)
	}
	return result
}

func accept(key, field string, value any) mcp.InputResponseMap {
	return mcp.InputResponseMap{key: &mcp.ElicitResult{Action: "accept", Content: map[string]any{field: value}}}
}

func TestARetriedRoundRepeatsNoWrite(t *testing.T) {
	const name = "test_input_required_result_request_state"
	c := serveByHand(testkit.Example(t, "everything"))
	state := c.send(name, "", nil).RequestState
	if again := c.send(name, state, nil); again.InputRequests["confirm"] == nil {
		t.Errorf("with no answer: %+v", again)
	}
	_, err := c.try(name, state+"x", accept("confirm", "ok", true))
	wantCode(t, err, -32602)
	_, err = c.try("test_input_required_result_tampered_state", state, accept("confirm", "ok", true))
	wantCode(t, err, -32602)
	_, err = c.try(name, state, accept("confirm", "ok", "not a boolean"))
	wantCode(t, err, -32602)
	_, err = c.try(name, state, mcp.InputResponseMap{"confirm": &mcp.ListRootsResult{Roots: []*mcp.Root{}}})
	wantCode(t, err, -32602)
	for _, ok := range []bool{true, true, false} {
		if text := testkit.Text(c.send(name, state, accept("confirm", "ok", ok))); text != "state-ok: ticket 1 is confirmed" {
			t.Errorf("got %s", text)
		}
	}
	if tickets := c.Call("tickets", ""); !strings.HasSuffix(tickets, `"result":[{"id":1,"confirmed":true}]}`) {
		t.Errorf("got %s", tickets)
	}
}

func TestARoundBelongsToItsCaller(t *testing.T) {
	const name = "test_input_required_result_elicitation"
	p := testkit.Example(t, "everything")
	token := strings.TrimSpace(p.Run("token", "create", "guest").Want(0).Stdout)
	server := p.ServeHTTP()
	state := byHand{server.Connect("", manual())}.send(name, "", nil).RequestState
	_, err := byHand{server.As(token).Connect("", manual())}.try(name, state, accept("user_name", "name", "Eve"))
	wantCode(t, err, -32602)
	if text := testkit.Text(byHand{server.Connect("", manual())}.send(name, state, accept("user_name", "name", "Ada"))); text != "Hello, Ada!" {
		t.Errorf("got %s", text)
	}
}

func TestAPartialAnswerIsAskedForTheRest(t *testing.T) {
	const name = "test_input_required_result_multiple_inputs"
	c := serveByHand(testkit.Example(t, "everything"))
	rest := c.send(name, c.send(name, "", nil).RequestState, accept("user_name", "name", "Ada"))
	if len(rest.InputRequests) != 2 || rest.InputRequests["user_name"] != nil {
		t.Fatalf("asked for %v", rest.InputRequests)
	}
	done := c.send(name, rest.RequestState, mcp.InputResponseMap{
		"greeting":     &mcp.CreateMessageResult{Role: "assistant", Content: &mcp.TextContent{Text: "Hi"}},
		"client_roots": &mcp.ListRootsResult{Roots: []*mcp.Root{{URI: "file:///work"}}},
	})
	if text := testkit.Text(done); !strings.Contains(text, "Ada") || !strings.Contains(text, "file:///work") {
		t.Errorf("got %s", text)
	}
}

func TestAnswersWithoutStateCountExceptForConfirm(t *testing.T) {
	c := serveByHand(testkit.Example(t, "everything"))
	if text := testkit.Text(c.send("test_input_required_result_elicitation", "", accept("user_name", "name", "Ada"))); text != "Hello, Ada!" {
		t.Errorf("got %s", text)
	}
	yes := mcp.InputResponseMap{"mcptool/confirm": &mcp.ElicitResult{Action: "accept"}}
	asked := c.send("confirmed", "", yes)
	if !asked.NeedsInput() || testkit.Text(c.send("confirmed", asked.RequestState, yes)) != "Accepted" {
		t.Errorf("got %+v", asked)
	}
}

func TestWaitingScriptsLeaveWorkersForOthers(t *testing.T) {
	const name = "test_input_required_result_elicitation"
	p := testkit.Example(t, "everything")
	p.Write("tools.yaml", p.Read("tools.yaml")+"limits: { processes: 4 }\n")
	c := serveByHand(p)
	var state string
	for range 3 {
		state = c.send(name, "", nil).RequestState
	}
	c.WantError(name, "", "3 scripts are already waiting")
	c.Want("touch_resource", "", "Now at revision 2")
	c.send(name, state, accept("user_name", "name", "Ada"))
	if !c.send(name, "", nil).NeedsInput() {
		t.Error("an answer freed no place")
	}
}
