package expr_test

import (
	"testing"

	"github.com/mcptool/mcptool/internal/engine/enginetest"
)

func TestAnExpressionAnswersFromItsArgumentsStateAndCaller(t *testing.T) {
	enginetest.Serve(t, `
state: { unit: cm }
tools:
  add: { input: { a: integer, b: { type: integer, default: 1 } }, expr: a + b }
  half: { input: { n: number }, expr: 1 / n }
  object: { input: { name: { type: string, optional: true } }, expr: '{name: name ?? $caller.name, unit: $state.unit}' }
  constant: { expr: 7 }
`).Run([]enginetest.Case{
		{"add", `{"a":2}`, "3"},
		{"add", `{"a":9007199254740992,"b":1}`, "9007199254740993"},
		{"add", `{"a":9223372036854775807}`, "failed…"},
		{"add", `{"a":"two"}`, "bad_arguments…"},
		{"half", `{"n":2}`, "0.5"},
		{"half", `{"n":0}`, "failed: the value is +Inf, which JSON cannot hold (a division by zero?)"},
		{"object", ``, `{"name":"owner","unit":"cm"}`},
		{"object", `{"name":"{{ $state }}"}`, `{"name":"{{ $state }}","unit":"cm"}`},
		{"constant", ``, "7"},
		{"constant", `{"extra":1}`, "bad_arguments…"},
	})
}

func TestAnExpressionIsCheckedWhenTheFileLoads(t *testing.T) {
	enginetest.Lint(t, map[string]string{
		`tools: { a: { input: { count: integer }, expr: count } }`:           "",
		`tools: { a: { input: { count: integer }, expr: cuont } }`:           "cuont",
		`tools: { a: { expr: $result } }`:                                    "$result",
		`tools: { a: { expr: [1] } }`:                                        "a value for expr",
		`tools: { a: { expr: 1, mock: 1 } }`:                                 "has two kinds, expr and mock",
		`tools: { a: { expr: 1, cache: 1m } }`:                               "",
		`tools: { a: { expr: 1, definition: {inputSchema: {type: object}}}}`: "",
	})
}
