package core

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

const (
	echoTools = "tools:\n  echo: {input: {v: any}, expr: v}\n  slow: {mock: {result: late, delay: 200ms}}\n  stuck: {mock: {result: never, delay: 1h}, timeout: 2h}\n"
	stateless = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
)

var handshake = handshakeOf(testkit.WithSessions)

func handshakeOf(version string) string {
	return request(0, "initialize", `{"protocolVersion":"`+version+`","capabilities":{"elicitation":{}},"clientInfo":{"name":"raw","version":"1"}}`) +
		`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n"
}

func request(id any, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"method":%q,"params":%s}`+"\n", id, method, params)
}

func echo(id any, v string) string {
	return request(id, "tools/call", `{"name":"echo","arguments":{"v":`+v+`}}`)
}

type answer struct {
	JSONRPC    string
	Method     string
	ID, Result json.RawMessage
	Error      struct {
		Code    int
		Message string
	}
}

// answers pipes input through a server, and returns its responses by id. All of stdout must be protocol.
func answers(t *testing.T, p *testkit.Project, input string) map[string]answer {
	t.Helper()
	byID := map[string]answer{}
	for line := range strings.Lines(p.RunWithInput(input, "serve").Want(0).Stdout) {
		var a answer
		if err := json.Unmarshal([]byte(line), &a); err != nil || a.JSONRPC != "2.0" {
			t.Fatalf("stdout has %.200q: %v", line, err)
		}
		if a.Method == "" {
			byID[string(a.ID)] = a
		}
	}
	return byID
}

func wantText(t *testing.T, a answer, text string) {
	t.Helper()
	if !strings.Contains(string(a.Result), text) {
		t.Errorf("got %.300s %+v, want %.100s", a.Result, a.Error, text)
	}
}

func TestABadLineCostsOneRequest(t *testing.T) {
	p := testkit.Tools(t, echoTools+"limits: {request: 200KiB}\n")
	big := `"` + strings.Repeat("x", 1<<20) + `"`
	for name, c := range map[string]struct {
		line, id string
		code     int
	}{
		"garbage":           {"hello\n", "null", -32700},
		"binary":            {"\x00\xff\n", "null", -32700},
		"cut short":         {`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{` + "\n", "7", -32700},
		"two on a line":     {strings.TrimSpace(echo(7, "1")) + echo(8, "1"), "7", -32700},
		"no object":         {"42\n", "null", -32600},
		"no version":        {`{"id":7,"method":"ping"}` + "\n", "7", -32600},
		"no method":         {`{"jsonrpc":"2.0","id":7}` + "\n", "7", -32600},
		"object as id":      {request("{}", "ping", "{}"), "null", -32600},
		"empty batch":       {"[]\n", "null", -32600},
		"unknown method":    {request(7, "nope", "{}"), "7", -32601},
		"unknown tool":      {request(7, "tools/call", `{"name":"nope"}`), "7", -32602},
		"wrong params":      {request(7, "tools/call", `{"name":1}`), "7", -32602},
		"too deep":          {echo(7, strings.Repeat("[", 50000)+strings.Repeat("]", 50000)), "7", -32600},
		"too long":          {echo(`"a"`, big), `"a"`, -32600},
		"too long, id last": {`{"method":"tools/call","params":{"id":1,"v":` + big + `},"jsonrpc":"2.0","id":7}` + "\n", "7", -32600},
		"id of a slow call": {request(7, "tools/call", `{"name":"slow"}`) + echo(7, "1"), "null", -32600},
	} {
		t.Run(name, func(t *testing.T) {
			got := answers(t, p, handshake+c.line+echo(99, `"after"`))
			if got[c.id].Error.Code != c.code {
				t.Errorf("want error %d for id %s, got %+v", c.code, c.id, got[c.id].Error)
			}
			wantText(t, got["99"], "after")
		})
	}
}

func TestLinesAsShellsSendThem(t *testing.T) {
	input := "\uFEFF" + strings.ReplaceAll(handshake+"\n"+echo(9007199254740993, "1"), "\n", " \r\n") + strings.TrimSpace(echo(`"é"`, `"last"`))
	got := answers(t, testkit.Tools(t, echoTools), input)
	wantText(t, got["9007199254740993"], `"1"`)
	wantText(t, got[`"é"`], "last")
}

func TestRequestsJustUnderTheLimitsAreAnswered(t *testing.T) {
	text, nested := strings.Repeat("x", 8<<20-200), strings.Repeat("[", 197)+strings.Repeat("]", 197)
	got := answers(t, testkit.Tools(t, echoTools), handshake+echo(1, `"`+text+`"`)+echo(2, nested))
	wantText(t, got["1"], text)
	wantText(t, got["2"], nested)
}

func TestEveryRequestBeforeTheEndOfInputIsAnswered(t *testing.T) {
	var input strings.Builder
	input.WriteString(handshake + request(`"slow"`, "tools/call", `{"name":"slow"}`))
	for i := 1; i <= 5000; i++ {
		input.WriteString(echo(i, fmt.Sprintf(`"<%d>"`, i)))
	}
	got := answers(t, testkit.Tools(t, echoTools), input.String())
	wantText(t, got[`"slow"`], "late")
	for i := 1; i <= 5000 && !t.Failed(); i++ {
		wantText(t, got[fmt.Sprint(i)], fmt.Sprintf("<%d>", i))
	}
}

func TestTheEndOfInputEndsWhatWaitsForTheClient(t *testing.T) {
	p := testkit.Tools(t, needsConfirming)
	wantText(t, answers(t, p, handshake+request(1, "tools/call", `{"name":"drop","arguments":{"table":"a"}}`))["1"], `"isError":true`)
	listen := request(1, "subscriptions/listen", `{"notifications":{"toolsListChanged":true},`+stateless+`}`)
	wantText(t, answers(t, p, listen+request(2, "tools/list", `{`+stateless+`}`))["2"], `"resultType":"complete"`)
}

// A pipes is a server whose lines are sent and read one by one.
type pipes struct {
	t       *testing.T
	in      io.WriteCloser
	out     *bufio.Reader
	process *os.Process
}

func open(t *testing.T, p *testkit.Project) pipes {
	command := p.Command("serve")
	in, _ := command.StdinPipe()
	out, _ := command.StdoutPipe()
	if _, err := command.StderrPipe(); err != nil { // and never read
		t.Fatal(err)
	}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	return pipes{t, in, bufio.NewReader(out), command.Process}
}

func (p pipes) exchange(lines string, wants ...string) (got string) {
	p.t.Helper()
	_, _ = io.WriteString(p.in, lines)
	got, _ = p.out.ReadString('\n')
	for _, want := range wants {
		if !strings.Contains(got, want) {
			p.t.Fatalf("got %.500q, want %.500q in it", got, want)
		}
	}
	return got
}

func TestBatchesOfTheRevisionThatHasThem(t *testing.T) {
	batch := "[" + strings.ReplaceAll(echo(1, `"a"`)+"3\n"+request(2, "tools/call", `{"name":"slow"}`), "\n", ",") + `{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}]` + "\n"
	old, current := open(t, testkit.Tools(t, echoTools)), open(t, testkit.Tools(t, echoTools))
	old.exchange(handshakeOf("2025-03-26"), "2025-03-26")
	old.exchange(batch, `[{`, `"text":"a"`, "-32600", `"late"`, "}]\n")
	current.exchange(handshake, "serverInfo")
	current.exchange(batch, "no batches")
}

func TestLargeResultsArriveWholeOnEveryPath(t *testing.T) {
	text := strings.Repeat(`é\"\n😀`, 100000)
	inBatch := "[" + strings.TrimSpace(echo(2, `"`+text+`"`)) + "]\n"
	session := open(t, testkit.Tools(t, echoTools))
	session.exchange(handshakeOf("2025-03-26"), "2025-03-26")
	session.exchange(echo(1, `"`+text+`"`), `"id":1,"result":{"content":[{"type":"text","text":"`+text+`"}]}}`+"\n")
	session.exchange(inBatch, `[{"jsonrpc":"2.0","id":2,"result":{"content":[{"type":"text","text":"`+text+`"}]}}]`+"\n")
	session.exchange(request(3, "tools/call", `{"name":"echo","arguments":{"v":"`+text+`"},`+stateless+`}`), text+`"}],"resultType":"complete"`)
}

func TestCallsRunSideBySideAndCanBeCancelled(t *testing.T) {
	cancel := cancellation(1)
	session := open(t, testkit.Tools(t, echoTools))
	session.exchange(handshake, "serverInfo")
	session.exchange(request(1, "tools/call", `{"name":"stuck"}`)+echo(2, "1"), `"id":2`)
	session.exchange(cancel, `"id":1`, "cancelled")

	modern := open(t, testkit.Tools(t, echoTools))
	modern.exchange(request(1, "tools/call", `{"name":"stuck",`+stateless+`}`)+request(2, "tools/call", `{"name":"slow",`+stateless+`}`), `"id":2`)
	_, _ = io.WriteString(modern.in, cancel)
	_ = modern.in.Close()
	if rest, _ := io.ReadAll(modern.out); len(rest) > 0 {
		t.Errorf("a cancelled stateless request was answered: %s", rest)
	}
}

func TestAClientThatNeverReadsStderrIsStillServed(t *testing.T) {
	session := open(t, testkit.Tools(t, echoTools))
	session.exchange(handshake, "serverInfo")
	for i := range 3000 {
		session.exchange(request(i+1, "tools/call", `{"name":"echo"}`), "is required")
	}
}

func cancellation(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`+"\n", id)
}

func TestACancellationBehindManySlowCallsActsAtOnce(t *testing.T) {
	session := open(t, testkit.Tools(t, echoTools))
	session.exchange(handshake, "serverInfo")
	var calls strings.Builder
	for id := 1; id <= 1025; id++ {
		calls.WriteString(request(id, "tools/call", `{"name":"stuck"}`))
	}
	session.exchange(calls.String()+echo(2000, `"its turn"`)+cancellation(1025), `"id":1025`, "cancelled")
	// The place that this frees goes to the call that waits, with no further input.
	session.exchange(cancellation(1), `"id":1,`, "cancelled")
	session.exchange("", `"id":2000`, "its turn")
}

func TestSmallCallsAndAnswersPassLargeOnesThatWait(t *testing.T) {
	session := open(t, testkit.Tools(t, echoTools+"  ask: {input: {v: any}, confirm: true, mock: confirmed}\nlimits: {in_flight: 2MiB}\n"))
	session.exchange(handshake, "serverInfo")
	large := `"` + strings.Repeat("x", 200_000) + `"`
	var question answer
	if err := json.Unmarshal([]byte(session.exchange(request(1, "tools/call", `{"name":"ask","arguments":{"v":`+large+`}}`), "elicitation")), &question); err != nil {
		t.Fatal(err)
	}
	session.exchange(echo(2, large)+echo(3, large)+echo(4, "1"), `"id":4`)
	session.exchange(cancellation(2), `"id":2`, "cancelled")
	session.exchange(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{"action":"accept"}}`+"\n", question.ID), "confirmed")
	session.exchange("", `"id":3`, large)
}

func TestABatchOfLargeResultsArrivesWhole(t *testing.T) {
	p := testkit.Tools(t, "tools: {large: {mock: "+strings.Repeat("x", 1<<20)+"}}\nlimits: {in_flight: 64MiB}\n")
	var calls []string
	for id := 1; id <= 40; id++ {
		calls = append(calls, strings.TrimSpace(request(id, "tools/call", `{"name":"large"}`)))
	}
	session := open(t, p)
	session.exchange(handshakeOf("2025-03-26"), "2025-03-26")
	for lines, missing := "["+strings.Join(calls, ",")+"]\n", len(calls); missing > 0; lines = "" {
		var part []answer
		if err := json.Unmarshal([]byte(session.exchange(lines)), &part); err != nil || len(part) > 17 {
			t.Fatalf("got %d answers on a line: %v", len(part), err)
		}
		for _, a := range part {
			wantText(t, a, "xxx")
		}
		missing -= len(part)
	}
}
