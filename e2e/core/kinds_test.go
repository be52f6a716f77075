package core

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestExpressions(t *testing.T) {
	cases := []struct{ input, expr, arguments, want, fails string }{
		{"{n: integer}", "n", `{"n":9007199254740993}`, "9007199254740993", ""},
		{"{n: integer}", "n + 2", `{"n":9007199254740993}`, "9007199254740995", ""},
		{"{n: integer}", "n == 9007199254740992", `{"n":9007199254740993}`, "false", ""},
		{"{n: integer}", "n", `{"n":18446744073709551615}`, "18446744073709551615", ""},
		{"{n: number}", `"id " + string(n)`, `{"n":7654321}`, "id 7654321", ""},
		{"{n: number}", "string(n * 1)", `{"n":1e9}`, "1000000000", ""},
		{"{n: integer}", "n % 2", `{"n":3.0}`, "1", ""},
		{"{n: integer}", "n + 1", `{"n":9223372036854775807}`, "", "does not fit in 64 bits"},
		{"{n: integer}", "0 - n - 2", `{"n":9223372036854775807}`, "", "does not fit in 64 bits"},
		{"{n: integer}", "n * n", `{"n":4294967296}`, "", "does not fit in 64 bits"},
		{"{n: integer}", "sum([n, n])", `{"n":9223372036854775807}`, "", "does not fit in 64 bits"},
		{"{n: integer}", "(n + 1) * (n - (2 + n)) + sum(1..3, # * n) + sum([])", `{"n":5}`, "18", ""},
		{"{n: number}", "n / 0", `{"n":1}`, "", "division by zero"},
		{"{n: {type: number, optional: true}}", "n < 1", `{}`, "", "a ?? 0"},
		{"{date: string}", "[date, keys({a: 1}), date | upper()]", `{"date":"x"}`, `["x",["a"],"X"]`, ""},
		{"{count: integer, len: integer, date: string, type: string, max: integer}", `[count + len + max, date + type]`, `{"count":1,"len":2,"max":3,"date":"d","type":"t"}`, `[6,"dt"]`, ""},
		{"{s: {type: string, optional: true}}", `string(s) + (s ?? "none")`, `{}`, "none", ""},
		{"{s: string}", `fromJSON(s).id`, `{"s":"{\"id\":9007199254740993}"}`, "9007199254740993", ""},
		{"{}", `toJSON(uniq([1, "1", 1, {"a": 1}, {"a": 1}]))`, ``, `[1,"1",{"a":1}]`, ""},
		{"{}", `groupBy(1..3, # % 2)`, ``, `{"0":[2],"1":[1,3]}`, ""},
		{"{}", `date("2027-01-02") + duration("24h")`, ``, `2027-01-03T00:00:00Z`, ""},
		{"{}", `[$caller.name, $caller.claims.tier, $state.unset]`, ``, `["owner",null,null]`, ""},
		{"{}", `reduce(1..60, #acc + #acc, "x")`, ``, "", "memory"},
		{"{}", `reduce(1..60, [#acc, #acc], [])`, ``, "", "too large"},
	}
	file := "tools:\n"
	for i, c := range cases {
		file += fmt.Sprintf("  t%d:\n    input: %s\n    expr: |\n      %s\n", i, c.input, c.expr)
	}
	client := testkit.Tools(t, file).Serve()
	for i, c := range cases {
		name := fmt.Sprint("t", i)
		if c.fails != "" {
			client.WantError(name, c.arguments, c.fails)
		} else {
			client.Want(name, c.arguments, c.want)
		}
	}
}

func TestResultsAreShaped(t *testing.T) {
	p := testkit.Tools(t, "tools:\n  echo: {input: {v: any}, expr: v}\n")
	for argument, want := range map[string]string{
		`"a<b"`:     `{"content":[{"type":"text","text":"a<b"}]}`,
		`[1,null]`:  `{"content":[{"type":"text","text":"[1,null]"}]}`,
		`{"a":1.5}`: `{"content":[{"type":"text","text":"{\"a\":1.5}"}],"structuredContent":{"a":1.5}}`,

		`{"content":[{"text":"x","type":"text"}],"_meta":{"k":1}}`: `{"content":[{"text":"x","type":"text"}],"_meta":{"k":1}}`,
		`{"content":["x"]}`:       `{"content":[{"type":"text","text":"{\"content\":[\"x\"]}"}],"structuredContent":{"content":["x"]}}`,
		`{"content":[],"page":1}`: `{"content":[{"type":"text","text":"{\"content\":[],\"page\":1}"}],"structuredContent":{"content":[],"page":1}}`,
	} {
		line := request(1, "tools/call", `{"name":"echo","arguments":{"v":`+argument+`}}`)
		if got := string(answers(t, p, handshake+line)["1"].Result); got != want {
			t.Errorf("%s gave %s\nwant %s", argument, got, want)
		}
	}
}

func TestMocks(t *testing.T) {
	p := testkit.New(t, testkit.Files{
		"note.txt": "\uFEFFa {{ note }}", "dot.png": "\x89PNG\r\n\x1a\n", "beep.wav": "RIFF", "data.bin": "\x00\x01",
		"tools.yaml": `
tools:
  plain: {mock: "hello {{ '{{' }}"}
  typed:
    input: {n: integer, s: string}
    mock: {result: {z: "{{ n }}", a: ["n={{ n }}", "{{ s }}", "{{ {'k': {'j': n}} }}"], "{{ s }}": ~, zip: 01234, v: 1.10, 200: 2027-01-01}}
  cases:
    input: {city: string}
    mock:
      - {when: city == "Atlantis", error: "No {{ city }}"}
      - {when: city == "Oslo", result: cold}
  flaky: {mock: {sequence: [{error: first}, second, {result: last, delay: 1ms}]}}
  file:
    input: {kind: string}
    mock:
      - {when: kind == "text", file: note.txt}
      - {when: kind == "image", file: dot.png}
      - {when: kind == "audio", file: beep.wav}
      - {file: data.bin}
`})
	c := p.Serve()
	c.Want("plain", "", "hello {{")
	c.Want("typed", `{"n":9007199254740993,"s":"{{ n }}"}`,
		`{"z":9007199254740993,"a":["n=9007199254740993","{{ n }}",{"k":{"j":9007199254740993}}],"{{ n }}":null,"zip":"01234","v":1.10,"200":"2027-01-01"}`)
	c.Want("cases", `{"city":"Oslo"}`, "cold")
	c.WantError("cases", `{"city":"Atlantis"}`, "No Atlantis")
	c.WantError("cases", `{"city":"Rome"}`, "no case for", "Rome")
	c.WantError("flaky", "", "first")
	for _, want := range []string{"second", "last", "last"} {
		c.Want("flaky", "", want)
	}
	c.Want("file", `{"kind":"text"}`, "a {{ note }}")
	for kind, want := range map[string]string{
		"image": `"type":"image","mimeType":"image/png","data":"iVBORw0KGgo="`,
		"audio": `"type":"audio","mimeType":"audio/wav","data":"UklGRg=="`,
		"blob":  `"mimeType":"application/octet-stream","blob":"AAE="`,
	} {
		result, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: "file", Arguments: map[string]any{"kind": kind}})
		if got, _ := json.Marshal(result); err != nil || !strings.Contains(string(got), want) {
			t.Errorf("%s: %s, %v", kind, got, err)
		}
	}
}

func TestExpressionsCountCharactersAndListKeysInOrder(t *testing.T) {
	c := testkit.Tools(t, `
tools:
  cut:
    input: {s: string}
    expr: '[s[:2], s[-2:], s[:len(s)-1], s[:indexOf(s, "@")], s[lastIndexOf(s, "é"):], s[3:1], s[-99:99], indexOf(s, "?")]'
  part: {input: {o: {type: object, optional: true}}, expr: '[o?.list?.[1:], o?.list?.[:-1]?.[0], "end"]'}
  list:
    input: {values: object}
    expr: '[keys(values), values(values), toPairs(values)[0], fromPairs(toPairs(values)).c, keys(groupBy([3, 2, 1], # % 2))]'
`).Serve()
	c.Want("cut", `{"s":"é😀@éa"}`, `["é😀","éa","é😀@é","é😀","éa","","é😀@éa",-1]`)
	c.Want("part", `{"o":{"list":[1,2,3]}}`, `[[2,3],1,"end"]`)
	c.Want("part", `{"o":{}}`, `[null,null,"end"]`)
	for range 20 {
		c.Want("list", `{"values":{"c":3,"a":1,"d":4,"b":2}}`, `[["a","b","c","d"],[1,2,3,4],["a",1],3,[0,1]]`)
	}
}
