package gateway

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

// guest connects with a new token of that name.
func guest(p *testkit.Project, server *testkit.Server, name string, options testkit.ClientOptions) *testkit.Client {
	return server.As(strings.TrimSpace(p.Run("token", "create", name).Want(0).Stdout)).Connect("", options)
}

func countingChanges(changes *atomic.Int64) testkit.ClientOptions {
	return testkit.ClientOptions{ClientOptions: mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changes.Add(1) },
	}}
}

func TestEachCallerHasItsOwnProcessUntilItsTokenEnds(t *testing.T) {
	t.Parallel()
	file := withFakes(`upstreams:
  up: { command: FAKE(good), tools: [pid, %s] }
  one: { command: FAKE(good), tools: [pid], shared: true }`)
	p := testkit.Tools(t, fmt.Sprintf(file, "echo"))
	server := p.ServeHTTP()
	ann, bob := guest(p, server, "ann", testkit.ClientOptions{}), guest(p, server, "bob", testkit.ClientOptions{})
	anns, bobs, owners := ann.Call("up__pid", ""), bob.Call("up__pid", ""), server.Connect("", testkit.ClientOptions{}).Call("up__pid", "")
	if anns == bobs || anns == owners || bobs == owners {
		t.Fatalf("the processes are %s, %s and %s", anns, bobs, owners)
	}
	server.Do("POST /api/up__pid", "{}").Want(200, owners)
	shared := ann.Call("one__pid", "")
	bob.Want("one__pid", "", shared)

	p.Write("tools.yaml", fmt.Sprintf(file, "admin"))
	testkit.Eventually(t, "the reload", func() bool { return slices.Contains(ann.ToolNames(), "up__admin") })
	ann.Want("up__pid", "", anns)

	p.Run("token", "revoke", "ann").Want(0)
	waitUntilGone(t, anns)
	bob.Want("up__pid", "", bobs)
	bob.Want("one__pid", "", shared)
	server.Stop()
	waitUntilGone(t, bobs)
}

func TestEachCallerHasItsOwnSession(t *testing.T) {
	t.Parallel()
	upstream := newServer()
	upstream.add("session", "", func(_ context.Context, request *mcp.CallToolRequest) *mcp.CallToolResult {
		return text(request.Session.ID())
	})
	p := fronting(t, "url: "+listen(t, upstream.handler("sessions")).URL)
	server := p.ServeHTTP()
	ann, bob := guest(p, server, "ann", testkit.ClientOptions{}), guest(p, server, "bob", testkit.ClientOptions{})
	anns := ann.Call("up__session", "")
	if bobs := bob.Call("up__session", ""); anns == bobs {
		t.Errorf("both have the session %q", anns)
	}
	ann.Want("up__session", "", anns)
}

func TestWhatOneCallersProcessListsStaysWithThatCaller(t *testing.T) {
	t.Parallel()
	p := fronting(t, "command: FAKE(good)")
	server := p.ServeHTTP()
	var changes atomic.Int64
	ann, bob := guest(p, server, "ann", countingChanges(&changes)), guest(p, server, "bob", testkit.ClientOptions{})
	ann.ToolNames()
	ann.Call("up__grow", "")
	testkit.Eventually(t, "the new tool", func() bool { return changes.Load() > 0 && slices.Contains(ann.ToolNames(), "up__grown") })
	if slices.Contains(bob.ToolNames(), "up__grown") {
		t.Error("it is listed for another caller")
	}
	bob.WantUnknown("up__grown")
	bob.Call("up__pid", "")
	ann.Want("up__grown", "", "new")
}

func TestAnIdleProcessEndsAndComesBack(t *testing.T) {
	t.Parallel()
	c := fronting(t, "command: FAKE(good), idle_timeout: 100ms").Serve()
	first := c.Call("up__pid", "")
	waitUntilGone(t, first)
	if second := c.Call("up__pid", ""); second == first || strings.Contains(c.Stderr.String(), "is down") {
		t.Errorf("pids %s and %s, and stderr has %s", first, second, c.Stderr)
	}
}

func TestOnlyTheOwnerIsToldTheDetailsOfAFailure(t *testing.T) {
	t.Parallel()
	address := testkit.FreeAddress(t)
	p := testkit.Tools(t, withFakes(`upstreams:
  up: { command: FAKE(good), tools: [crash] }
  broken: { command: FAKE(broken), tools: [echo] }
  gone: { url: "http://`+address+`/mcp", tools: [echo] }`))
	server := p.ServeHTTP()
	ann, owner := guest(p, server, "ann", testkit.ClientOptions{}), server.Connect("", testkit.ClientOptions{})
	for _, c := range []struct{ tool, brief, detail string }{
		{"up__crash", "connection to it was lost", "out of cheese"},
		{"broken__echo", "did not start", "was rejected"},
		{"gone__echo", "cannot be reached", address},
	} {
		if message := ann.WantError(c.tool, "", c.brief); strings.Contains(message, c.detail) {
			t.Errorf("a guest is told: %s", message)
		}
		owner.WantError(c.tool, "", c.detail)
	}
}

func TestSettingsThatSharingDefeatsAreErrors(t *testing.T) {
	for setting, want := range map[string]string{"asks: [roots]": "one caller's roots", "max_callers: 2": "has no effect"} {
		fronting(t, "command: [server], shared: true, "+setting).Run("lint").Want(1, want)
	}
}
