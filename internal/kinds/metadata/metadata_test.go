package metadata_test

import (
	"reflect"
	"runtime"
	"testing"

	"github.com/mcptool/mcptool/internal/engine/enginetest"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

func TestOnlyThoseWhoMayRunCommandsLearnOfTheHost(t *testing.T) {
	served := enginetest.Serve(t, `
groups: { shell: {}, lookalike: {} }
run_command: { groups: [shell], allow: [git], sandbox: false }
tools:
  open: { expr: 1 }
  helper: { expr: 1, internal: true }
  run_commands: { expr: 1, groups: [lookalike] }
`)
	guest := &tool.Caller{ID: "guest", Name: "guest"}
	for _, c := range []struct {
		caller    *tool.Caller
		group     string
		tools     []any
		knowsHost bool
	}{
		{tool.Owner(nil), "default", []any{"open", "get_server_metadata"}, true},
		{guest, "default", []any{"open", "get_server_metadata"}, false},
		{guest, "lookalike", []any{"run_commands", "get_server_metadata"}, false},
		{guest, "shell", []any{"run_command", "command_output", "stop_command", "get_server_metadata"}, true},
	} {
		text := served.Outcome(&tool.Call{View: tool.View{Group: c.group, Caller: c.caller}, Name: "get_server_metadata"})
		told, err := value.DecodeObject([]byte(text))
		if err != nil || !reflect.DeepEqual(told["tools"], c.tools) {
			t.Errorf("%s in %s should have %v, and is told %s", c.caller.Name, c.group, c.tools, text)
		}
		if c.knowsHost && (told["platform"] != runtime.GOOS || !reflect.DeepEqual(told["allowedCommands"], []any{"git"})) {
			t.Errorf("%s in %s is not told of the host: %s", c.caller.Name, c.group, text)
		}
		if !c.knowsHost && len(told) != len([]string{"serverVersion", "authEnabled", "tools"}) {
			t.Errorf("%s in %s is told too much: %s", c.caller.Name, c.group, text)
		}
	}
}

func TestTheFileCanLeaveItOut(t *testing.T) {
	enginetest.Serve(t, "metadata: false\ntools: { a: { expr: 1 } }").Run([]enginetest.Case{{"get_server_metadata", ``, "not_found…"}})
}
