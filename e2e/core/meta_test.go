package core

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestACallIsAnsweredInTheRevisionThatItsMetaNames(t *testing.T) {
	const (
		version      = `"io.modelcontextprotocol/protocolVersion":"2026-07-28"`
		capabilities = `"io.modelcontextprotocol/clientCapabilities":{"roots":{}}`
		sender       = `"io.modelcontextprotocol/clientInfo":{"name":"raw","version":"1"}`
		whole        = version + "," + capabilities + "," + sender

		one        = `"result":{"content":[{"type":"text","text":"1"}]`
		complete   = `,"resultType":"complete","_meta":{"io.modelcontextprotocol/serverInfo":{"name":"mcptool",`
		badParams  = `"error":{"code":-32602,`
		badVersion = `"error":{"code":-32022,`
	)
	cases := map[string][]string{} // what follows the tool's name, and what the answer holds
	long := strings.Repeat(`é\"`, 200000)
	for _, c := range []struct{ v, result, meta string }{
		{`"text"`, `{"content":[{"type":"text","text":"text"}]`, ""},
		{`{"a":9007199254740993}`, `"structuredContent":{"a":9007199254740993}`, ""},
		{`"` + long + `"`, `"text":"` + long + `"}]`, ""},
		{`{"content":[{"type":"text","text":"own"}],"_meta":{"k":1}}`, `"type":"text","text":"own"}]`, `"k":1`},
		{`{"content":[{"type":"text","text":"` + long + `"}],"isError":true,"_meta":{"k":1}}`, long + `"}],"isError":true`, `"k":1`},
		{`1,"undeclared":2`, `"isError":true`, ""},
	} {
		end := "}}\n"
		if c.meta != "" {
			end = `,"_meta":{` + c.meta + "}" + end
		}
		cases[`"arguments":{"v":`+c.v+`}`] = []string{c.result + end}
		cases[`"arguments":{"v":`+c.v+`},"_meta":{`+whole+`}`] = []string{c.result + complete, c.meta + "}}}\n"}
	}
	for rest, want := range map[string]string{
		`"_meta":null`:                one + "}}\n",
		`"_meta":7`:                   badParams,
		`"_meta":{"progressToken":1}`: one + "}}\n",
		`"_meta":{` + version + `}`:   badParams,
		`"_meta":{` + version + "," + capabilities + `}`:                          one + complete,
		`"_meta":{` + version + "," + sender + `}`:                                badParams,
		`"_meta":{` + strings.Replace(whole, "2026-07-28", "2099-01-01", 1) + `}`: badVersion,
		`"_meta":{` + strings.Replace(whole, `"raw"`, "7", 1) + `}`:               badParams,
		`"_meta":{` + strings.Replace(whole, `{"roots":{}}`, "[]", 1) + `}`:       badParams,
		`"_meta":{` + whole + `},"requestState":"made up"`:                        badParams,
		`"_meta":{` + whole + `},"inputResponses":7`:                              badParams,
	} {
		cases[`"arguments":{"v":1},`+rest] = []string{want}
	}
	for name, begin := range map[string]string{"session": handshake, "stateless": request(0, "server/discover", `{"_meta":{`+whole+`}}`)} {
		t.Run(name, func(t *testing.T) {
			server, id := open(t, testkit.Tools(t, echoTools)), 0
			server.exchange(begin, "serverInfo")
			for params, wants := range cases {
				id++
				server.exchange(request(id, "tools/call", `{"name":"echo",`+params+`}`), append(wants, fmt.Sprintf(`"id":%d,`, id))...)
			}
		})
	}
}
