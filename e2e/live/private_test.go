package live

import (
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestAnUnloggedToolsArgumentsNeverReachTheLog(t *testing.T) {
	p := testkit.Tools(t, `
code: gateway
tools:
  sign_in: { log: false, input: { word: string }, mock: { delay: 1h, result: in } }
  retired: { log: false, enabled: false, input: { word: string }, mock: in }
  echo: { input: { word: string }, expr: word }
  racing: { input: { word: string }, script: racing.ts }
`)
	p.Write("racing.ts", `export default (args, ctx) => Promise.race([ctx.call("echo", args), ctx.call("sign_in", args)])`)
	c := p.Serve()
	const args = `{"word":"swordfish"}`
	c.WantError("run_js_code", `{"code":"throw 1; call_client_tool('sign_in', {word: 'swordfish'})"}`, "1")
	c.Want("run_js_code", `{"code":"const a = {word: 'swordfish'}; return Promise.race([call_client_tool('echo', a), call_client_tool('sign' + '_in', a)])"}`, "swordfish")
	c.Want("racing", args, "swordfish")
	c.Want("echo", `{"word":"public"}`, "public")
	c.Close()
	for _, name := range []string{"retired", "signin", "app__sign_in"} {
		p.Run("call", name, "word=swordfish")
	}
	logged := p.Run("logs", "--json").Stdout
	if strings.Contains(logged, "swordfish") || !strings.Contains(logged, "public") || !strings.Contains(logged, `"tool":"racing"`) {
		t.Errorf("the log holds %s", logged)
	}
}

func TestPromptsAndResourcesThatRunSomethingAreLogged(t *testing.T) {
	p := testkit.Tools(t, `
prompts:
  count: { sql: SELECT 1 }
  plain: { text: hello }
resources:
  row: { uri: "db://row/{n}", sql: "SELECT :n" }
  secret: { uri: "db://secret/{n}", log: false, sql: "SELECT :n" }
`)
	c := p.Serve()
	for _, name := range []string{"count", "plain"} {
		if _, err := c.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: name}); err != nil {
			t.Fatal(err)
		}
	}
	for _, uri := range []string{"db://row/7", "db://secret/swordfish"} {
		if _, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri}); err != nil {
			t.Fatal(err)
		}
	}
	c.Close()
	logged := p.Run("logs", "--json").Want(0, `"tool":"prompt:count"`, `"tool":"resource:row","arguments":{"uri":"db://row/7"}`, `"tool":"resource:secret"`).Stdout
	if strings.Contains(logged, "swordfish") || strings.Contains(logged, "plain") {
		t.Errorf("the log holds %s", logged)
	}
}
