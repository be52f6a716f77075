package live

import (
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

const groupedTools = `metadata: false
groups: { writers: Those who may write, empty: Nothing yet }
tools:
  read: { description: Reads, groups: [default, writers], mock: read }
  write: { description: Writes, groups: [writers], mock: written }
  plain: { description: Names no group, mock: plain }
prompts:
  draft: { groups: [writers], text: Draft it }
resources:
  style: { uri: "app://style", groups: [writers], text: Short words }
`

// wantWriters checks that a client has all of the group writers or nothing of it, in lists and in use alike.
func wantWriters(c *testkit.Client, has bool) {
	c.T.Helper()
	ctx := c.T.Context()
	prompts, err := c.ListPrompts(ctx, nil)
	check(c.T, err)
	resources, err := c.ListResources(ctx, nil)
	check(c.T, err)
	_, callErr := c.Try("write", "")
	_, promptErr := c.GetPrompt(ctx, &mcp.GetPromptParams{Name: "draft"})
	_, readErr := c.ReadResource(ctx, &mcp.ReadResourceParams{URI: "app://style"})
	_, completeErr := c.Complete(ctx, &mcp.CompleteParams{Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: "draft"}, Argument: mcp.CompleteParamsArgument{Name: "a"}})
	for what, got := range map[string]bool{
		"lists the tool": strings.Contains(strings.Join(c.ToolNames(), " "), "write"), "calls it": callErr == nil,
		"lists the prompt": len(prompts.Prompts) > 0, "gets it": promptErr == nil, "completes it": completeErr == nil,
		"lists the resource": len(resources.Resources) > 0, "reads it": readErr == nil,
	} {
		if got != has {
			c.T.Errorf("%s: %v, want %v", what, got, has)
		}
	}
}

func TestGroupsOnEveryRoute(t *testing.T) {
	t.Parallel()
	p := testkit.Tools(t, groupedTools)
	s := p.ServeHTTP()
	for group, want := range map[string]string{"default": "read plain", "writers": "read write", "empty": ""} {
		for _, l := range listenEveryWay(p, s, group) {
			wantTools(l.Client, want)
			wantWriters(l.Client, group == "writers")
		}
	}
	wantTools(s.Connect("", testkit.ClientOptions{}), "read plain")
	wantTools(p.Serve(), "read plain")
	s.Do("POST /api/write", "{}").Want(404)
	s.Do("POST /api/write?group=writers", "{}").Want(200, "written")
	s.Do("POST /api/plain?group=writers", "{}").Want(404)
	s.Do("POST /mcp/writer", "{}").Want(404)
	p.Run("serve", "--group", "writer").Want(2, `"writers"`)
	p.Run("call", "write").Want(0, "written")
	p.Run("call", "write", "--group", "default").Want(2, "write")
}

func TestATokenReachesOnlyItsGroups(t *testing.T) {
	t.Parallel()
	p := testkit.Tools(t, groupedTools)
	s := p.ServeHTTP()
	writer := s.As(strings.TrimSpace(p.Run("token", "create", "ada", "--group", "writers").Want(0).Stdout))
	reader := s.As(strings.TrimSpace(p.Run("token", "create", "bob").Want(0).Stdout))
	wantWriters(writer.Connect("writers", testkit.ClientOptions{}), true)
	wantWriters(reader.Connect("", testkit.ClientOptions{}), false)
	for _, request := range []string{"POST /mcp/writers", "GET /sse/writers", "POST /api/write?group=writers"} {
		reader.Do(request, "{}").Want(403)
	}
	writer.Do("POST /api/read", "{}").Want(403)
	reader.Do("POST /api/write?group=*", "{}").Want(403)
}

func TestAGroupComesAndGoesWithTheFile(t *testing.T) {
	t.Parallel()
	const before = "tools:\n  version: { description: Counts saves, mock: one }\n"
	p := testkit.Tools(t, before)
	s := p.ServeHTTP()
	watcher := s.Connect("", testkit.ClientOptions{})
	save(p, "tools.yaml", strings.Replace(before, "one", "two", 1)+"  new: { description: New, groups: [late], mock: here }\n")
	awaitAnswer(watcher, "version", "two")
	late := listenOverHTTP(s.Visitor, testkit.OverSSE, "late")
	late.Want("new", "", "here")
	save(p, "tools.yaml", before)
	testkit.Eventually(t, "a notice of the group's end", func() bool { return len(late.notices()) > 0 })
	_, err := late.Try("new", "")
	wantFailure(t, err, "404")
	s.Do("POST /api/new?group=late", "{}").Want(404)
	s.Stop()
	_ = late.Wait() // its stream has ended, so it has heard all that it will
	if heard := strings.Join(late.notices(), " "); heard != "tools" {
		t.Errorf("after the group's end, its client heard %q", heard)
	}
}

func TestWhenDecidesListingAndUseAlike(t *testing.T) {
	t.Parallel()
	const when = `when: '$state.level > 1 && $caller.claims.role == "writer"'`
	p := testkit.Tools(t, `state: { level: 1 }
tools:
  write: { description: Writes, `+when+`, mock: written }
prompts:
  draft: { `+when+`, text: Draft it }
resources:
  style: { uri: "app://style", `+when+`, text: Short words }
`)
	for flags, has := range map[string]bool{
		"--state level=2 --claim role=writer":    true,
		"--state level=2":                        false,
		"--claim role=writer":                    false,
		"--state level=high --claim role=writer": false, // the comparison fails
	} {
		testkit.BothGenerations(t, func(t *testing.T, version string) {
			c := p.ServeWith(testkit.ClientOptions{Version: version}, strings.Fields(flags)...)
			c.T = t
			wantWriters(c, has)
		})
	}
}

func TestDescriptionsAreTemplates(t *testing.T) {
	t.Parallel()
	p := testkit.Tools(t, `metadata: false
tools:
  buy: { title: "Buy as {{ $caller.name }}", description: "{{ $state.left }} left for {{ $caller.claims.team }}", mock: bought }
`)
	listed, err := p.Serve("--state", "left=3", "--claim", "team={{ 1 + 1 }}").ListTools(t.Context(), nil)
	check(t, err)
	if got := listed.Tools[0].Title + ": " + listed.Tools[0].Description; got != "Buy as owner: 3 left for {{ 1 + 1 }}" {
		t.Error(got)
	}
}

func TestStateOutlivesAReload(t *testing.T) {
	t.Parallel()
	const tools = "tools:\n  state: { description: Shows the state, expr: $state }\n"
	p := testkit.Tools(t, "state: { a: 1, b: 1, flag: 1 }\n"+tools)
	s := p.ServeHTTP("--state", "flag=2")
	c := s.Connect("", testkit.ClientOptions{})
	s.Do("PUT /admin/state", `{"a":9007199254740993,"b":5,"c":5}`).Want(200)
	s.Do("GET /admin/state", "").Want(200, "9007199254740993")
	save(p, "tools.yaml", "state: { a: 1, b: 7, flag: 3 }\n"+tools)
	awaitAnswer(c, "state", `{"a":9007199254740993,"b":7,"c":5,"flag":2}`)
	s.Do("PUT /admin/state", `{"a":null}`).Want(200)
	s.Do("PUT /admin/state", `[1]`).Want(400)
	c.Want("state", "", `{"b":7,"c":5,"flag":2}`)
}
