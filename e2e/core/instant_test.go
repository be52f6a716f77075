package core

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

// Calls of a tool that never loops are answered ahead of the SDK, and those of its looping twin by the SDK.
func TestInstantCallsAreAnsweredAsTheSDKWould(t *testing.T) {
	const (
		version      = `"io.modelcontextprotocol/protocolVersion":"2026-07-28"`
		capabilities = `"io.modelcontextprotocol/clientCapabilities":{"roots":{}}`
		sender       = `"io.modelcontextprotocol/clientInfo":{"name":"raw","version":"1"}`
		whole        = version + "," + capabilities + "," + sender
	)
	values := []string{
		`"text"`, `{"a":9007199254740993}`, `"` + strings.Repeat(`é\"`, 200000) + `"`,
		`{"content":[{"type":"text","text":"own"}],"_meta":{"k":1}}`,
		`{"content":[{"type":"text","text":"` + strings.Repeat("x", 300000) + `"}],"isError":true,"_meta":{"k":1}}`,
		`1,"undeclared":2`,
	}
	var params []string
	for _, v := range values {
		params = append(params, `"arguments":{"v":`+v+`}`, `"arguments":{"v":`+v+`},"_meta":{`+whole+`}`)
	}
	for _, rest := range []string{
		`"_meta":null`, `"_meta":7`, `"_meta":{"progressToken":1}`, `"_meta":{` + version + `}`,
		`"_meta":{` + version + "," + capabilities + `}`, `"_meta":{` + version + "," + sender + `}`,
		`"_meta":{` + strings.Replace(whole, "2026-07-28", "2099-01-01", 1) + `}`,
		`"_meta":{` + strings.Replace(whole, `"raw"`, "7", 1) + `}`,
		`"_meta":{` + strings.Replace(whole, `{"roots":{}}`, "[]", 1) + `}`,
		`"_meta":{` + whole + `},"requestState":"made up"`, `"_meta":{` + whole + `},"inputResponses":7`,
	} {
		params = append(params, `"arguments":{"v":1},`+rest)
	}
	for name, begin := range map[string]string{"session": handshake, "stateless": request(0, "server/discover", `{"_meta":{`+whole+`}}`)} {
		t.Run(name, func(t *testing.T) {
			var twins [2]pipes
			for i, expr := range []string{"v", "'map([v], #)[0]'"} {
				twins[i] = open(t, testkit.Tools(t, "tools:\n  echo: {input: {v: any}, expr: "+expr+"}\n"))
				twins[i].exchange(begin, "serverInfo")
			}
			for i, p := range params {
				call, id := request(i+1, "tools/call", `{"name":"echo",`+p+`}`), fmt.Sprintf(`"id":%d,`, i+1)
				if instant, bySDK := twins[0].exchange(call, id), twins[1].exchange(call, id); instant != bySDK {
					t.Errorf("%.200s\ngot  %.300s\nwant %.300s", p, instant, bySDK)
				}
			}
		})
	}
}
