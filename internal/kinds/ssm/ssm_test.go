package ssm_test

import (
	"testing"

	"github.com/mcptool/mcptool/internal/engine/enginetest"
)

func TestOnlyTheListedParametersPass(t *testing.T) {
	enginetest.Serve(t, `
tools:
  one: { ssm: { parameters: [/a], region: eu-west-1 } }
  two: { ssm: { parameters: [/a, /b] } }
`).Preview([]enginetest.Case{
		{"one", ``, "GetParameter /a in eu-west-1, decrypted"},
		{"two", `{"name":"/b"}`, "GetParameter /b, decrypted"},
		{"two", ``, "bad_arguments…"},
		{"one", `{"name":"/b"}`, "bad_arguments…"},
	})
	enginetest.Lint(t, map[string]string{
		`tools: { a: { ssm: { parameters: [/a/*] } } }`:          "is not the name of a parameter",
		`tools: { a: { ssm: { parameters: [/a] }, log: true } }`: "is never logged",
	})
}
