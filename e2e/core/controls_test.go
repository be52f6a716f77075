package core

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestRequireAndEnabled(t *testing.T) {
	c := testkit.Tools(t, `
metadata: false
tools:
  pay:
    input: {amount: number}
    require:
      - {that: amount <= 100, message: "{{ amount }} is too much"}
      - amount > 0
    expr: amount
  off: {enabled: false, expr: 1}
  nowhere: {groups: [], expr: 1}
`).Serve()
	c.Want("pay", `{"amount":5}`, "5")
	c.WantError("pay", `{"amount":101}`, "101 is too much")
	c.WantError("pay", `{"amount":0}`, "amount > 0")
	c.WantUnknown("off")
	c.WantUnknown("nowhere")
	if names := c.ToolNames(); len(names) != 1 {
		t.Errorf("listed %v", names)
	}
}

func TestTimeoutsEndOneCall(t *testing.T) {
	c := testkit.Tools(t, `
tools:
  endless: {timeout: 100ms, expr: 'let xs = 1..5000; count(xs, count(xs, count(xs, # > 0) > 0) > 0)'}
  slow: {timeout: 100ms, mock: {result: late, delay: 1h}}
  quick: {expr: 1}
`).Serve()
	c.WantError("endless", "", "timed out after 100ms")
	c.WantError("slow", "", "timed out after 100ms")
	c.Want("quick", "", "1")
}

func reload(p *testkit.Project, c *testkit.Client, yaml string) {
	before := strings.Count(c.Stderr.String(), "reloaded ")
	p.Write("tools.yaml", yaml)
	testkit.Eventually(p.T, "the reload", func() bool { return strings.Count(c.Stderr.String(), "reloaded ") > before })
}

func TestRateLimitsWaitOrRefuseAndSurviveReloads(t *testing.T) {
	const file = "tools:\n  hourly: {expr: 1, rate_limit: 2/h}\n  paced: {expr: 1, rate_limit: 1/100ms}\n"
	p := testkit.Tools(t, file)
	c := p.Serve()
	start := time.Now()
	for range 3 {
		c.Want("paced", "", "1")
	}
	if took := time.Since(start); took < 200*time.Millisecond {
		t.Errorf("three calls at 1/100ms took %s", took)
	}
	c.Want("hourly", "", "1")
	c.Want("hourly", "", "1")
	c.WantError("hourly", "", "rate limit", "retry in")
	reload(p, c, file+"  more: {expr: 1}\n")
	c.WantError("hourly", "", "rate limit")
}

func TestCacheIsKeyedOnArgumentsAndDefinition(t *testing.T) {
	const file = `
tools:
  cached: {input: {k: string}, cache: 1h, mock: {sequence: [{error: down}, one, two, three]}}
  brief: {cache: 1ms, mock: {sequence: [one, two]}}
`
	p := testkit.Tools(t, file)
	c := p.Serve()
	c.WantError("cached", `{"k":"a"}`, "down")
	c.Want("cached", `{"k":"a"}`, "one")
	c.Want("cached", `{"k":"b"}`, "two")
	c.Want("cached", `{ "k": "a" }`, "one")
	c.Want("brief", "", "one")
	testkit.Eventually(t, "the answer to expire", func() bool { return c.Call("brief", "") == "two" })
	reload(p, c, file+"  more: {expr: 1}\n")
	c.Want("cached", `{"k":"a"}`, "one")
	reload(p, c, strings.Replace(file, "cache: 1h", "cache: 2h", 1))
	c.Want("cached", `{"k":"a"}`, "three")
}

const needsConfirming = "tools:\n  drop: {input: {table: string}, confirm: true, timeout: 300ms, mock: {sequence: [first, second]}}\n"

func TestConfirmAsksThePerson(t *testing.T) {
	testkit.BothGenerations(t, func(t *testing.T, version string) {
		p := testkit.Tools(t, needsConfirming)
		var accept atomic.Bool
		options := testkit.ClientOptions{Version: version}
		p.ServeWith(options).WantError("drop", `{"table":"users"}`, "must confirm", "does not support elicitation")
		options.ElicitationHandler = func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			if !accept.Load() || !strings.Contains(request.Params.Message, `"table":"users"`) {
				return &mcp.ElicitResult{Action: "decline"}, nil
			}
			time.Sleep(400 * time.Millisecond) // longer than the tool's timeout
			return &mcp.ElicitResult{Action: "accept"}, nil
		}
		c := p.ServeWith(options)
		c.WantError("drop", `{"table":"users"}`, "did not accept")
		accept.Store(true)
		c.Want("drop", `{"table":"users"}`, "first")
	})
}

func TestConfirmCannotBeAnsweredAheadOrMovedToOtherArguments(t *testing.T) {
	options := testkit.ClientOptions{Version: testkit.Stateless}
	options.MultiRoundTrip = &mcp.MultiRoundTripOptions{Disabled: true}
	options.Capabilities = &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{}}
	c := testkit.Tools(t, needsConfirming).ServeWith(options)
	call := func(table, state string) (*mcp.CallToolResult, error) {
		return c.CallTool(t.Context(), &mcp.CallToolParams{
			Name: "drop", Arguments: map[string]any{"table": table}, RequestState: state,
			InputResponses: mcp.InputResponseMap{"mcptool/confirm": &mcp.ElicitResult{Action: "accept"}},
		})
	}
	asked, err := call("scratch", "")
	if err != nil || !asked.NeedsInput() {
		t.Fatalf("an answer given ahead was taken: %v, %v", asked, err)
	}
	for table, state := range map[string]string{"users": asked.RequestState, "scratch": asked.RequestState + "x"} {
		if _, err := call(table, state); err == nil || !strings.Contains(err.Error(), "requestState") {
			t.Errorf("%s with %s: %v", table, state, err)
		}
	}
	for range 2 {
		if result, err := call("scratch", asked.RequestState); err != nil || testkit.Text(result) != "first" {
			t.Fatalf("the confirmed call must run once: %v, %v", result, err)
		}
	}
}
