package compile_test

import (
	"slices"
	"testing"

	"github.com/mcptool/mcptool/internal/compile"
	"github.com/mcptool/mcptool/internal/engine/enginetest"
)

func TestDeclarationsThatCannotBeServed(t *testing.T) {
	enginetest.Lint(t, map[string]string{
		`tools: { a: { expr: 1, mock: b } }`:                                    "has two kinds, expr and mock",
		`tools: { a: { title: b } }`:                                            "add one of expr, mock, command, http, sql, script, ssm",
		`prompts: { a: { title: b } }`:                                          "add one of text, file, messages, expr",
		`tools: { get_server_metadata: { expr: 1 } }`:                           "is the name of a built-in tool",
		`{ metadata: false, tools: { get_server_metadata: { expr: 1 } } }`:      "",
		`tools: { a: { command: [date], cache: 1m } }`:                          "cache is for read-only tools",
		`tools: { a: { expr: 1, groups: [_own] } }`:                             "are reserved",
		`tools: { a: { expr: 1, tests: [{ name: b }] } }`:                       "this test checks nothing",
		`resources: { a: { uri: "x:a", text: b }, c: { uri: "x:a", text: d } }`: "has this URI too",
		`resources: { a: { uri: "x:a", input: { n: integer }, text: b } }`:      "which has no {n}",
	})
}

func TestOnlyAContainedKindWithNothingOutsideIsHarmless(t *testing.T) {
	s := enginetest.Serve(t, `
metadata: false
tools:
  expr: { expr: 1 }
  mock: { mock: a }
  sql: { sql: SELECT 1 }
  database: { sql: { query: SELECT 1, database: other.db } }
  command: { command: [date] }
  http: { http: "GET http://127.0.0.1:1/" }
  ssm: { ssm: { parameters: [/a] } }
`)
	var harmless, hostKinds []string
	for i, item := range s.Now().Items {
		if item.Harmless() {
			harmless = append(harmless, item.Name)
		}
		if kind := compile.HostKind(s.Now().File.Tools[i].Value); kind != "" {
			hostKinds = append(hostKinds, kind)
		}
	}
	if !slices.Equal(harmless, []string{"expr", "mock", "sql"}) || !slices.Equal(hostKinds, []string{"command", "http", "ssm"}) {
		t.Errorf("harmless are %v, and the kinds that touch the host %v", harmless, hostKinds)
	}
}

func TestLintFindsWhatIsNotExpanded(t *testing.T) {
	const literal, unread = "templates are not expanded here", "is not read here"
	enginetest.Lint(t, map[string]string{
		`tools: { a: { sql: "SELECT 1 WHERE 'a' = '{{ $caller.name }}'" } }`:      literal,
		`tools: { a: { input: { b: { default: "{{ now() }}" } }, expr: b } }`:     literal,
		`tools: { a: { input: { title: { default: "{{ b }}" } }, expr: title } }`: literal,
		`tools: { a: { input: { b: string }, expr: '"Hello {{ b }}"' } }`:         literal,
		`instructions: "You are {{ $caller.name }}"`:                              literal,
		`state: { a: "{{ b }}" }`: literal,
		`upstreams: { u: { url: "http://127.0.0.1:1", tools: [a], pin: { a: { me: "{{ $caller.name }}" } } } }`: literal,
		`tools: { a: { expr: '"${env:KEY}"' } }`:                          unread,
		`tools: { a: { command: { argv: [date], cwd: "${var:WORK}" } } }`: unread,

		`tools: { a: { input: { b: { type: string, description: "Such as {{ name }} or ${env:A}" } }, expr: b } }`: "",
		`tools: { a: { mock: '{{ "{{" }} b }}', tests: [{ result: "{{ b }}" }] } }`:                                "",
		`tools: { a: { expr: "map([1], {{id: #}})" } }`:                                                            "",
		`{ x-unused: "{{ a }}", tools: { a: { description: "{{ $caller.name }}", expr: 1 } } }`:                    "",
	})
}

func TestLintTellsSecretsFromSettings(t *testing.T) {
	env := func(entry string) string {
		return `tools: { a: { command: { argv: [date], env: { ` + entry + ` } } } }`
	}
	enginetest.Lint(t, map[string]string{
		env(`A: "${env:STAGE}"`):                             "write ${var:STAGE}",
		env(`A: "${var:STAGE:-test}"`):                       "",
		env(`A: "${env:DATABASE_URL}"`):                      "",
		env(`A: "${var:DB_PASSWORD}"`):                       "looks like a credential",
		env(`API_TOKEN: "${var:A}"`):                         "looks like a credential",
		`apis: { a: { base_url: "${env:SHOP}/v1" } }`:        "write ${var:SHOP}",
		`tools: { a: { http: "POST ${env:CHAT_WEBHOOK}" } }`: "",
	})
}
