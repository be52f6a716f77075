package command_test

import (
	"testing"

	"github.com/mcptool/mcptool/internal/engine/enginetest"
)

func TestValuesBecomeArgumentsAndNeverOptions(t *testing.T) {
	enginetest.Serve(t, `
tools:
  grep:
    input:
      word: string
      count: { type: integer, optional: true }
      quiet: { type: boolean, default: false }
      files: { type: array, items: string, default: [] }
    command: [grep, [-m, "{{ count }}"], [-q, "{{ quiet }}"], "{{ word }}", --, "{{ files }}"]
`).Preview([]enginetest.Case{
		{"grep", `{"word":"a b"}`, "grep 'a b' --\n…"},
		{"grep", `{"word":"a","count":2,"quiet":true}`, "grep -m 2 -q a --\n…"},
		{"grep", `{"word":"a","files":["-x","$y"]}`, "grep a -- -x '$y'\n…"},
		{"grep", `{"word":"-r"}`, "refused: word may not start with -…"},
		{"grep", `{"word":"a","count":-1}`, "refused: count may not start with -…"},
		{"grep", `{"word":"a\u0000"}`, "bad_arguments…"},
	})
}

func TestCommandsThatWouldSurprise(t *testing.T) {
	command := func(argv string) string {
		return `tools: { a: { input: { v: string, n: integer }, command: ` + argv + ` } }`
	}
	enginetest.Lint(t, map[string]string{
		command(`["{{ v }}"]`):                          "cannot be a template",
		command(`[echo, "${env:KEY}"]`):                 "secrets do not work in arguments",
		command(`[sh, -c, "echo {{ v }}"]`):             "the shell will run this value as code",
		command(`[sh, -c, "echo {{ n }}"]`):             "",
		command(`[sh, -c, 'echo "$1"', sh, "{{ v }}"]`): "",
	})
}

func TestASettingIsPutIntoArguments(t *testing.T) {
	t.Setenv("ARGV_STAGE", "{{ 1 }}")
	enginetest.Serve(t, `
tools:
  set: { command: [echo, "--at=${var:ARGV_STAGE}", "${var:ARGV_UNSET:-b}{{ 1 + 1 }}", "${var:-c}"] }
  unset: { command: [echo, "${var:ARGV_UNSET}"] }
`).Preview([]enginetest.Case{
		{"set", ``, "echo '--at={{ 1 }}' b2 '${var:-c}'\n…"},
		{"unset", ``, "failed: the setting ${var:ARGV_UNSET} is not available…"},
	})
}
