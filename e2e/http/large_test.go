package http_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestLargeResultsArriveWhole(t *testing.T) {
	s := testkit.Tools(t, shop+`  big: { description: x, input: { s: string }, expr: '{"text": repeat(s, 50000)}' }`).ServeHTTP()
	const arguments = `{"s":"é\"\n,}"}`
	want, _ := json.Marshal(map[string]string{"text": strings.Repeat("é\"\n,}", 50000)})
	everyTransport(t, func(t *testing.T, options testkit.ClientOptions) {
		result, err := s.Connect("", options).Try("big", arguments)
		if err != nil {
			t.Fatal(err)
		}
		if structured, _ := json.Marshal(result.StructuredContent); testkit.Text(result) != string(want) || string(structured) != string(want) {
			t.Errorf("got %.200s", testkit.Text(result))
		}
	})

	rest := strings.TrimSpace(s.Do("POST /api/big", arguments).Want(200).Body)
	if !json.Valid([]byte(rest)) || !strings.HasSuffix(rest, `"structuredContent":`+string(want)+"}") {
		t.Fatalf("REST answered %.200s", rest)
	}
	// An ID may hold the very text that follows it.
	ids := []string{`1`, `"a,"`, `",\"result\":"`}
	var calls []string
	for _, id := range ids {
		calls = append(calls, `{"jsonrpc":"2.0","id":`+id+`,"method":"tools/call","params":{"name":"big","arguments":`+arguments+`}}`)
	}
	for _, headers := range [][]string{nil, {openSession(s.Visitor, "/mcp")}} {
		answer := s.Do("POST /mcp", "["+strings.Join(calls, ",")+"]", headers...).Want(200).Body
		for _, id := range ids {
			if !strings.Contains(answer, `"id":`+id+`,"result":`+rest+"}\n\n") {
				t.Errorf("the answer to %s is not whole: %.200s", id, answer)
			}
		}
	}
}

func TestALongListingArrivesWhole(t *testing.T) {
	description := strings.Repeat("Some words, ", 100_000) + "and the end."
	p := testkit.Tools(t, "metadata: false\ntools:\n  long: { mock: x, description: '"+description+"' }\n")
	s := p.ServeHTTP()
	everyTransport(t, func(t *testing.T, options testkit.ClientOptions) {
		for _, client := range []*testkit.Client{s.Connect("", options), p.ServeWith(options)} {
			listed, err := client.ListTools(t.Context(), nil)
			if err != nil || len(listed.Tools) != 1 || listed.Tools[0].Description != description {
				t.Errorf("the listing is not whole: %v", err)
			}
		}
	})
}

func TestBatchesAreBounded(t *testing.T) {
	batch := func(size int) string {
		pings := make([]string, size)
		for i := range pings {
			pings[i] = fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"ping"}`, i+1)
		}
		return "\n[" + strings.Join(pings, ",") + "]"
	}
	p := testkit.Tools(t, shop)
	s := p.ServeHTTP()
	session := openSession(s.Visitor, "/mcp")
	for _, c := range []struct {
		testkit.Visitor
		headers []string
	}{
		{s.Visitor, nil}, {s.Visitor, []string{session}}, {s.Visitor, []string{session, "Mcp-Protocol-Version: 2025-03-26"}},
		{p.ServeHTTP("--stateless").Visitor, nil},
	} {
		if got := strings.Count(c.Do("POST /mcp", batch(1024), c.headers...).Want(200).Body, `"result"`); got != 1024 {
			t.Errorf("%d of a full batch were answered", got)
		}
		c.Do("POST /mcp", batch(1025), c.headers...).Want(400, "at most 1024")
	}
}

func TestCallsOfEverySizeArriveWhole(t *testing.T) {
	p := testkit.Tools(t, "tools:\n  echo: { description: x, input: { s: string }, expr: 'map([s], #)[0]' }\n")
	check := func(t *testing.T, c *testkit.Client) {
		for _, size := range []int{1, 80, 90, 100, 700, 5000, 70000} {
			text := strings.Repeat("é\"\n}", size)
			arguments, _ := json.Marshal(map[string]string{"s": text})
			c.Want("echo", string(arguments), text)
			c.WantError("echo", `{"more":1,`+string(arguments[1:]), "more")
		}
	}
	s := p.ServeHTTP()
	everyTransport(t, func(t *testing.T, options testkit.ClientOptions) {
		s.T = t
		check(t, s.Connect("", options))
	})
	testkit.BothGenerations(t, func(t *testing.T, version string) {
		p.T = t
		check(t, p.ServeWith(testkit.ClientOptions{Version: version}))
	})
}

func TestSizeableCallsAreJudgedAsSmallOnes(t *testing.T) {
	s := testkit.Tools(t, `tools:
  echo: { description: x, input: { s: string }, expr: s }
  routed:
    description: x
    groups: [routed]
    input_schema: { type: object, properties: { region: { type: string, x-mcp-header: Region }, s: { type: string } } }
    expr: region
`).ServeHTTP()
	long := strings.Repeat("x", 2000)
	call := func(params string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{` + params + `}}`
	}
	s.Do("POST /mcp", " \n"+call(` "arguments" : {"s":"`+long+`"} , "name":"echo"`)).Want(200, `"text":"`+long+`"`)
	s.Do("POST /mcp", call(`"name":"echo","arguments":{"s":"`+long+`"},"arguments":{"s":"last"}`)).Want(200, `"text":"last"`)
	s.Do("POST /mcp", call(`"name":"echo","arguments":["`+long+`"]`)).Want(200, "must be a JSON object")
	s.Do("POST /mcp", call(`"name":"echo","arguments":{"s":"`+long+`",}`)).Want(400)

	routed := call(`"name":"routed","arguments":{"region":"eu","s":"` + long + `"},` +
		`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`)
	headers := []string{"Mcp-Protocol-Version: 2026-07-28", "Mcp-Method: tools/call", "Mcp-Name: routed"}
	s.Do("POST /mcp/routed", routed, append(headers, "Mcp-Param-Region: eu")...).Want(200, `"text":"eu"`)
	s.Do("POST /mcp/routed", routed, append(headers, "Mcp-Param-Region: us")...).Want(400, "Region")
	s.Do("POST /mcp/routed", routed, headers...).Want(400, "Region")
}
