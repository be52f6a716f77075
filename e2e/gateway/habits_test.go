package gateway

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/mcptool/mcptool/internal/testkit"
)

// serveWithHabits does one thing at a time. Its tool deafen makes it stop reading.
func serveWithHabits() {
	const tools = `{"tools":[{"name":"pid"},{"name":"deafen"},{"name":"meta"},
		{"name":"shot","inputSchema":{"type":"object","properties":{"type":{"type":"string","default":"png"}},"required":["type"]},
		"outputSchema":{"type":"object","properties":{"id":{"type":"str","pattern":"(?P<id>x)"}}}}]}`
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct {
				Name      string
				Arguments json.RawMessage
				Meta      json.RawMessage `json:"_meta"`
			}
		}
		_ = json.Unmarshal(in.Bytes(), &request)
		say := func(s string) string { return fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, s) }
		answer := say(string(request.Params.Arguments))
		switch request.Method + request.Params.Name {
		case "initialize":
			answer = `{"protocolVersion":"2025-06-18"}`
		case "tools/list":
			answer = strings.ReplaceAll(tools, "\n", "")
		case "tools/callpid":
			answer = say(fmt.Sprint(os.Getpid()))
		case "tools/callmeta":
			answer = say(string(request.Params.Meta))
		case "tools/calldeafen":
			time.Sleep(time.Hour)
		}
		if request.ID != nil {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", request.ID, answer)
		}
	}
}

func TestARequiredArgumentWithADefaultIsLeftToTheUpstream(t *testing.T) {
	t.Parallel()
	c := fronting(t, "command: FAKE(habits)").Serve()
	c.Want("up__shot", `{}`, `{}`)
	c.WantError("up__shot", `{"type":{}}`, "must be a string")
}

func TestProgressIsAskedForWhereItExtendsTheTimeout(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]bool{"command: FAKE(habits)": true, "command: FAKE(habits), timeout: 1m": false} {
		if meta := fronting(t, settings).Serve().Call("up__meta", ""); strings.Contains(meta, "progressToken") != want {
			t.Errorf("%s: the upstream got %s", settings, meta)
		}
	}
}

func TestAProgramThatStopsReadingIsRestarted(t *testing.T) {
	t.Parallel()
	c := fronting(t, "command: FAKE(habits), timeout: 1s").Serve()
	before := c.Call("up__pid", "")
	c.WantError("up__deafen", "", "timed out")
	testkit.Eventually(t, "a new process", func() bool {
		result, err := c.Try("up__pid", "")
		return err == nil && !result.IsError && testkit.Text(result) != before
	})
}

func TestAProgramInheritsSettingsAndNoCredentials(t *testing.T) {
	t.Parallel()
	p := fronting(t, `command: FAKE(good), env: {DISPLAY: ":7"}`)
	p.Env = append(p.Env, "HTTPS_PROXY=http://ada:hunter2@127.0.0.1:1", "all_proxy=bob:swordfish@127.0.0.1:1", "NODE_EXTRA_CA_CERTS=/ca.pem",
		"DISPLAY=:1", "WAYLAND_DISPLAY=wayland-9", "DOCKER_CONTEXT=desk", "DOCKER_AUTH_CONFIG=x", "SSH_AUTH_SOCK=x")
	env := p.Serve().Call("up__env", "")
	for _, want := range []string{"HTTPS_PROXY=http://ada:[masked]@127.0.0.1:1", "all_proxy=bob:[masked]@", "NODE_EXTRA_CA_CERTS=/ca.pem", "DISPLAY=:7", "wayland-9", "DOCKER_CONTEXT=desk"} {
		if !strings.Contains(env, want) {
			t.Errorf("%s is not in %s", want, env)
		}
	}
	for _, unwanted := range []string{"DISPLAY=:1", "DOCKER_AUTH_CONFIG", "SSH_AUTH_SOCK", "DBUS"} {
		if strings.Contains(env, unwanted) {
			t.Errorf("%s is in %s", unwanted, env)
		}
	}
}

func TestAnEntryThatNeedsAnInputStopsNoOther(t *testing.T) {
	t.Parallel()
	self, _ := os.Executable()
	p := testkit.New(t, map[string]string{"mcp.json": fmt.Sprintf(`{"inputs": [{"id": "api-key"}], "servers": {
		"plain": {"command": %q, "args": ["upstream", "good"], "timeout": 1000},
		"keyed": {"command": %[1]q, "args": ["upstream", "good"], "env": {"KEY": "${input:api-key}"}}}}`, self)})
	p.Run("call", "plain__admin", "--servers", "mcp.json").Want(0, "the admin tool ran")
	p.Run("call", "plain__hang", "--servers", "mcp.json").Want(1, "timed out after 1s")
	p.Run("call", "keyed__env", "--servers", "mcp.json").Want(1, "MCPTOOL_INPUT_API_KEY is not set")
	p.Env = append(p.Env, "MCPTOOL_INPUT_API_KEY=hunter2hunter2")
	p.Run("call", "keyed__env", "--servers", "mcp.json").Want(0, "KEY=[masked]")
}

func TestLintFindsWhatJavaScriptCannotCompile(t *testing.T) {
	t.Parallel()
	testkit.Tools(t, `
tools:
  t:
    input: {a: {type: string, pattern: '(?i)a'}}
    output_schema: {type: object, properties: {id: {anyOf: [{pattern: '(?P<id>x)'}, {type: int}]}}}
    expr: '{"id": a}'
`).Run("lint").Want(0, "JavaScript cannot compile", "without flags", "write (?<id>x)", `no type "int"`)
}
