package httpd

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcptool/mcptool/internal/inflight"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/server"
	"github.com/mcptool/mcptool/internal/suspend"
	"github.com/mcptool/mcptool/internal/tool"
)

// costly is a member of an object that counts as three quarters of the room for requests, yet is quick to decode.
var costly = `"text":"` + strings.Repeat("{:", 300_000) + `"`

func budgetTools() []*tool.Tool {
	open := tool.Definition{Input: schema.FromJSON([]byte(`{}`))}
	says := func(text string, after time.Duration) tool.Behaviour {
		return tool.Behaviour{Run: func(ctx context.Context, _ *tool.Call) (any, error) { return text, tool.Sleep(ctx, after) }}
	}
	return []*tool.Tool{
		{Name: "quick", Definition: open, Behaviour: says("done", 0)},
		{Name: "ask", Definition: open, Controls: tool.Controls{Confirm: true}, Behaviour: says("confirmed", 0)},
		{Name: "long", Definition: open, Controls: tool.Controls{Timeout: time.Hour}, Behaviour: says("finished", suspend.Patience)},
	}
}

func callWith(name, params string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + name + `",` + params + `}}`
}

func (p *pipeServer) callSessionless(name, params string) string {
	meta := `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}`
	if name == "long" {
		meta += `,"extensions":{"io.modelcontextprotocol/tasks":{}}`
	}
	response := p.send(http.MethodPost, "/mcp", "", callWith(name, params+","+meta+"}}"), "Mcp-Protocol-Version", server.FirstStateless, "Mcp-Method", "tools/call", "Mcp-Name", name)
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return string(answer)
}

// wantRoom also wants a small call to be answered at once.
func (p *pipeServer) wantRoom(want bool) {
	p.t.Helper()
	start := time.Now()
	if answer, _ := p.post("/api/quick", "", "{}"); !strings.Contains(answer, "done") || time.Since(start) > 0 {
		p.t.Errorf("a small call got %s after %s", answer, time.Since(start))
	}
	response := p.send(http.MethodPost, "/api/quick", "", "{"+costly+"}")
	response.Body.Close()
	busy := response.StatusCode == http.StatusServiceUnavailable && response.Header.Get("Retry-After") != ""
	if want && (busy || time.Since(start) > 0) || !want && !busy {
		p.t.Errorf("a large call got %s after %s", response.Status, time.Since(start))
	}
}

func TestALargeCallHoldsItsShareForAsLongAsItLasts(t *testing.T) {
	arguments := `"arguments":{` + costly + `}`
	for name, start := range map[string]func(*pipeServer){
		"REST":    func(p *pipeServer) { go p.post("/api/long", "", "{"+costly+"}") },
		"a round": func(p *pipeServer) { p.callSessionless("ask", arguments) },
		"a task":  func(p *pipeServer) { p.callSessionless("long", arguments) },
		"a session whose client hung up": func(p *pipeServer) {
			p.send(http.MethodPost, "/mcp", p.initialize(), callWith("long", `"_meta":{`+costly+`}`)).Body.Close()
		},
		"SSE": func(p *pipeServer) { p.post(p.openSSE(make(chan string, 1)), "", callWith("long", arguments)) },
	} {
		t.Run(name, func(t *testing.T) {
			withPipeServer(t, func(t *testing.T, p *pipeServer) {
				start(p)
				time.Sleep(2 * inflight.Turn)
				p.wantRoom(false)
				time.Sleep(suspend.Patience)
				p.wantRoom(true)
			})
		})
	}
}

func TestALargeAnswerGetsPastTheCallThatAwaitsIt(t *testing.T) {
	withPipeServer(t, func(t *testing.T, p *pipeServer) {
		arguments := `"arguments":{` + costly + `}`
		var asked struct{ Result struct{ RequestState string } }
		if err := json.Unmarshal([]byte(p.callSessionless("ask", arguments)), &asked); err != nil {
			t.Fatal(err)
		}
		p.wantRoom(false)
		accept := fmt.Sprintf(`,"requestState":%q,"inputResponses":{%q:{"action":"accept"}}`, asked.Result.RequestState, tool.ConfirmKey)
		if answer := p.callSessionless("ask", arguments+accept); !strings.Contains(answer, "confirmed") {
			t.Errorf("got %.300s", answer)
		}
		synctest.Wait()
		p.wantRoom(true)
	})
}

func TestABodyWithNoLengthIsReadWhole(t *testing.T) {
	withPipeServer(t, func(t *testing.T, p *pipeServer) {
		defer time.Sleep(time.Second) // The server lingers after it has refused a body.
		for size, want := range map[int]int{10: 200, inflight.Small: 200, 1 << 20: 200, 9 << 20: 413} {
			body := io.MultiReader(strings.NewReader(`{"text":"` + strings.Repeat("x", size) + `"}`))
			request, _ := http.NewRequest(http.MethodPost, "http://localhost/api/quick", body)
			response, err := p.client.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			response.Body.Close()
			if response.StatusCode != want {
				t.Errorf("%d bytes got %s", size, response.Status)
			}
		}
	})
}
