package live

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestASaveTellsExactlyThoseAffected(t *testing.T) {
	t.Parallel()
	file := `metadata: false
tools:
  version: { description: Counts saves, groups: [red, blue], mock: VERSION }
  both: { description: Shared, groups: [red, blue], mock: one }
  only_red: { description: Red, groups: [red], input: { n: integer }, expr: n }
  #tool
prompts:
  greet: { description: Greets, groups: [red], text: Hello }
resources:
  note: { uri: "app://note", description: A note, groups: [blue], text: Noted }
  marker: { uri: "app://marker", groups: [red, blue], file: marker.txt }
  #resource
`
	p := testkit.New(t, testkit.Files{"tools.yaml": file, "marker.txt": ""})
	s := p.ServeHTTP()
	red, blue := listenEveryWay(p, s, "red"), listenEveryWay(p, s, "blue")
	for i, step := range []struct{ what, old, new, red, blue string }{
		{"a new implementation", "mock: one", "mock: two", "", ""},
		{"a new tool", "#tool", "added: { description: New, groups: [red], mock: x }", "tools", ""},
		{"a comment", "tools:\n", "tools: # all of them\n", "", ""},
		{"a shared tool's new words", "Shared", "Common", "tools", "tools"},
		{"a new schema", "n: integer", "n: number", "tools", ""},
		{"a move to another group", "New, groups: [red]", "New, groups: [blue]", "tools", "tools"},
		{"a tool's end", "added: {", "#added: {", "", "tools"},
		{"a prompt's new text", "text: Hello", "text: Hi", "", ""},
		{"a prompt's new words", "Greets", "Welcomes", "prompts", ""},
		{"a resource's new text", "Noted", "Written", "", ""},
		{"a resource's new words", "A note", "A memo", "", "resources"},
		{"a new resource template", "#resource", `user: { uri: "app://users/{id}", groups: [red], expr: id }`, "resources", ""},
		{"all of one group's moving", "groups: [red]", "groups: [red, blue]", "", "prompts resources tools"},
		{"a disabled tool", "description: Common,", "description: Common, enabled: false,", "tools", "tools"},
	} {
		file = strings.ReplaceAll(file, step.old, step.new)
		version := fmt.Sprint("save ", i)
		save(p, "tools.yaml", strings.Replace(file, "VERSION", version, 1))
		for _, l := range slices.Concat(red, blue) {
			awaitAnswer(l.Client, "version", version)
		}
		wantNotices(p, step.what, audience{red, step.red}, audience{blue, step.blue})
	}
	for _, l := range blue {
		wantTools(l.Client, "version only_red")
	}
}

func TestStateTellsExactlyThoseAffected(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"marker.txt": "", "tools.yaml": `metadata: false
state: { phase: loading, stock: 1 }
tools:
  status: { description: Reads the state, expr: $state.phase }
  buy:
    description: "Buys one of {{ $state.stock }}"
    when: $state.phase == "ready" && $caller.claims.tier == "paid"
    mock: bought
prompts:
  help: { when: $state.phase == "closed", text: We are closed }
resources:
  marker: { uri: "app://marker", file: marker.txt }
`})
	s := p.ServeHTTP()
	token := func(args ...string) testkit.Visitor {
		return s.As(strings.TrimSpace(p.Run(append([]string{"token", "create"}, args...)...).Want(0).Stdout))
	}
	paid := listenEachHTTPWay(token("ada", "--claim", "tier=paid"), "default")
	free := listenEachHTTPWay(token("bob"), "default")
	for _, step := range []struct{ state, paid, free string }{
		{`{"stock":2}`, "", ""},
		{`{"phase":"ready"}`, "tools", ""},
		{`{"phase":"ready","other":1}`, "", ""},
		{`{"stock":3}`, "tools", ""},
		{`{"phase":"closed"}`, "prompts tools", "prompts"},
	} {
		s.Do("PUT /admin/state", step.state).Want(200)
		wantNotices(p, step.state, audience{paid, step.paid}, audience{free, step.free})
	}
}

func TestAScriptChangesWhatItsClientSees(t *testing.T) {
	t.Parallel()
	testkit.BothGenerations(t, func(t *testing.T, version string) {
		p := testkit.New(t, testkit.Files{"marker.txt": "", "login.js": `export default { handler(args, ctx) { ctx.setState({ user: "ada" }); return "in" } }`, "tools.yaml": `metadata: false
tools:
  login: { description: Logs in, when: $state.user == nil, script: login.js }
  whoami: { description: Names the user, when: $state.user != nil, expr: $state.user }
resources:
  marker: { uri: "app://marker", file: marker.txt }
`})
		l := listenOnStdio(p, version)
		wantTools(l.Client, "login")
		l.Want("login", "", "in")
		wantNotices(p, "logging in", audience{[]*listener{l}, "tools"})
		wantTools(l.Client, "whoami")
		l.Want("whoami", "", "ada")
		l.WantUnknown("login")
	})
}

func TestSubscribersAreToldOfUpdates(t *testing.T) {
	t.Parallel()
	const file = `state: { price: 1 }
tools:
  version: { description: Counts saves, mock: "0" }
resources:
  guide: { uri: "app://guide", file: guide.md }
  motto: { uri: "app://motto", text: Be kind }
  price: { uri: "app://prices/{item}", expr: 'item == "tea" ? $state.price : 0' }
  staff: { uri: "app://staff", groups: [staff], file: staff.md }
  marker: { uri: "app://marker", file: marker.txt }
`
	p := testkit.New(t, testkit.Files{"tools.yaml": file, "guide.md": "one", "staff.md": "one", "marker.txt": ""})
	s := p.ServeHTTP()
	all, others := listenEveryWay(p, s, "default"), listenEachHTTPWay(s.Visitor, "default")
	web, local := all[:3], all[3:]
	for _, l := range all {
		l.subscribe("app://guide", "app://motto", "app://prices/tea", "app://prices/milk", "app://staff")
	}
	nobodyElse := audience{others, ""}

	save(p, "guide.md", "two")
	wantNotices(p, "a file's new text", audience{all, "app://guide"}, nobodyElse)
	save(p, "staff.md", "two")
	save(p, "guide.md", "two")
	save(p, "tools.yaml", strings.NewReplacer("Be kind", "Be brief").Replace(file))
	wantNotices(p, "new text, the same text, and another group's", audience{all, "app://motto"}, nobodyElse)
	s.Do("PUT /admin/state", `{"price":2}`).Want(200)
	wantNotices(p, "a new price", audience{web, "app://prices/tea"}, audience{local, ""}, nobodyElse)
	wantContents(all[0].Client, "app://prices/tea", "application/json 2")

	leaving := []*listener{web[0], web[2], local[0]}
	for _, l := range leaving {
		check(t, l.Unsubscribe(t.Context(), &mcp.UnsubscribeParams{URI: "app://guide"}))
	}
	save(p, "guide.md", "three")
	wantNotices(p, "unsubscribing", audience{[]*listener{web[1], local[1]}, "app://guide"}, audience{leaving, ""})
}
