package engine_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/mcptool/mcptool/internal/engine/enginetest"
)

const written = `{"sort":{"price":-1,"age":1},"amount":12345678901234567.89}`

func TestWhatIsPassedOnKeepsItsOrderAndDigits(t *testing.T) {
	s := enginetest.Serve(t, `
tools:
  lone: { input: { v: any }, expr: v, cache: 1m }
  all: { input_schema: { type: object }, expr: $args }
  parts: { input: { v: object }, expr: '{"a": v.amount, "b": [v?.sort ?? 1], "c": toJSON(v.sort), "d": v.sort.age + 1, "e": v?.no?.such}' }
  mock: { input: { v: any }, mock: { result: { v: "{{ v }}", text: "is {{ v }}" } } }
  filled: { input: { v: { properties: { z: { default: { y: 1.50, x: 2 } }, n: integer, m: { type: number, maximum: 100 } } } }, expr: v }
  guarded: { input: { v: object }, require: [v.owner == "me", "(v.n ?? 0) <= 100"], expr: v }
  run: { input: { v: object, n: { type: number, default: -1.50 } }, command: { argv: [cat, "{{ v.amount }}", "{{ n }}"], stdin: "{{ v }}" } }
  send:
    http:
      request: POST http://127.0.0.1:1/{p}
      path: { p: number }
      query: { q: object }
      body: { v: { type: object, as: . } }
`)
	s.Run([]enginetest.Case{
		{"lone", `{"v":` + written + `}`, written},
		{"lone", `{"v":{"sort":{"age":1,"price":-1},"amount":12345678901234567.89}}`, `{"sort":{"age":1,"price":-1},"amount":12345678901234567.89}`},
		{"lone", `{"v":{"sort":{"price":-1,"age":1},"amount":12345678901234567.88}}`, `{"sort":{"price":-1,"age":1},"amount":12345678901234567.88}`},
		{"all", written, written},
		{"parts", `{"v":` + written + `}`, `{"a":12345678901234567.89,"b":[{"price":-1,"age":1}],"c":"{\"price\":-1,\"age\":1}","d":2,"e":null}`},
		{"mock", `{"v":1.10}`, `{"v":1.10,"text":"is 1.10"}`},
		{"filled", `{"v":{"n":9007199254740993.0,"m":99.999999999999999999}}`, `{"n":9007199254740993,"m":99.999999999999999999,"z":{"y":1.50,"x":2}}`},
		{"filled", `{"v":{"n":3.0,"m":100.000000000000000001}}`, `bad_arguments: argument "v.m" must be at most 100…`},
		{"guarded", `{"v":{"owner":"you","a":1,"\u006fwner":"me"}}`, `{"owner":"me","a":1}`},
		{"guarded", `{"v":{"owner":"you","x":1},"v":{"owner":"me"}}`, `{"owner":"me"}`},
		{"guarded", `{"v":{"owner":"me","owner":"you"}}`, "refused…"},
		{"guarded", `{"v":{"owner":"me","n":100.000000000000000001}}`, "refused…"},
	})
	s.Preview([]enginetest.Case{
		{"all", written, "all " + written},
		{"run", `{"v":` + written + `}`, "cat 12345678901234567.89 -1.50…"},
		{"send", `{"p":1.10,"q":{"b":2.50,"a":1},"v":` + written + `}`, "POST http://127.0.0.1:1/1.10?q%5Bb%5D=2.50&q%5Ba%5D=1\n…"},
	})
}

func TestAnAPIGetsAndGivesTheDigits(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, `{"items":[%s],"has_more":true,"next_cursor":"50"}`, body)
	}))
	defer api.Close()
	enginetest.Serve(t, fmt.Sprintf(`
tools:
  whole: { http: { request: "POST %s", body: { sort: object, amount: number } } }
  amounts: { http: { request: "POST %[1]s", body: { amount: number }, select: "map(filter($result.items, .amount > 1), .amount)" } }
`, api.URL)).Run([]enginetest.Case{
		{"whole", written, `{"coverage":{"truncated":true,"bytes":106,"over_budget":false,"items":{"items":1}},"result":{"items":[` + written + `]…`},
		{"amounts", `{"amount":"1.000000000000000001"}`, `{"coverage":{"truncated":true,"bytes":22,"over_budget":false,"items":{"result":1}},"result":[1.000000000000000001]}`},
	})
}

func TestTheSlipsOfRealClientsAreMended(t *testing.T) {
	enginetest.Serve(t, `
tools:
  short:
    input:
      n: { type: integer, maximum: 9, default: 1 }
      list: { items: { properties: { on: boolean, note: { type: string, optional: true } } }, optional: true }
      text: { type: [string, "null"], optional: true }
    require: [n != 7]
    expr: $args
  needs: { input: { n: integer }, expr: n }
  strict: { input_schema: { type: object, properties: { n: { type: integer } } }, expr: $args }
`).Run([]enginetest.Case{
		{"short", `{"text":"5","n":"5"}`, `{"text":"5","n":5}`},
		{"short", `{"n":null,"list":null,"text":null}`, `{"n":1,"text":null}`},
		{"short", `{"list":"[{\"on\":\"true\",\"note\":null}]"}`, `{"list":[{"on":true}],"n":1}`},
		{"short", `{"n":"7"}`, "refused…"},
		{"short", `{"n":"10"}`, `bad_arguments: argument "n" must be at most 9, got 10`},
		{"short", `{"n":"[1]"}`, `bad_arguments: argument "n" must be an integer, got "[1]"`},
		{"needs", `{"n":null}`, `bad_arguments: argument "n" is required…`},
		{"strict", `{"n":"5"}`, "bad_arguments…"},
		{"strict", `{"n":null}`, "bad_arguments…"},
	})
}
