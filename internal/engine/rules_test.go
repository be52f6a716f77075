package engine_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/engine/enginetest"
	"github.com/mcptool/mcptool/internal/tool"
)

func TestEachStepOfThePathRefusesInItsTurn(t *testing.T) {
	enginetest.Serve(t, `
tools:
  order:
    input: { n: { type: integer, default: 1 } }
    require: [{ that: n < 10, message: "{{ n }} is too many" }]
    rate_limit: 2/1h
    expr: n
  asks: { confirm: true, input: { n: integer }, require: [n > 0], expr: n }
  slow: { timeout: 1ms, mock: { delay: 1h, result: late } }
  typed: { input: { v: any }, output_schema: { type: object, required: [id] }, expr: v }
`).Run([]enginetest.Case{
		{"ordr", ``, `not_found: unknown tool "ordr": did you mean "order"?`},
		{"order", `[]`, "bad_arguments: the arguments must be a JSON object…"},
		{"order", `{"n":"many"}`, "bad_arguments…"},
		{"order", `{"n":10}`, "refused: 10 is too many"},
		{"order", ``, "1"},
		{"order", `{"n":2}`, "2"},
		{"order", `{"n":3}`, "rate_limited: the rate limit of 2 in 1h0m0s is used up…"},
		{"asks", `{"n":0}`, "refused: this tool requires n > 0"},
		{"asks", `{"n":1}`, "refused: a person must confirm…"},
		{"slow", ``, "timed_out: slow timed out after 1ms"},
		{"typed", `{"v":{"id":1}}`, `{"id":1}`},
		{"typed", `{"v":{}}`, "failed: the result does not fit the tool's output schema…"},
	})
}

func TestWhatIsListedIsWhatCanBeCalled(t *testing.T) {
	s := enginetest.Serve(t, `
metadata: false
tools:
  plain: { expr: 1 }
  off: { expr: 1, enabled: false }
  nowhere: { expr: 1, groups: [] }
  staff: { expr: 1, groups: [staff] }
  admin: { expr: 1, groups: [default, staff], when: $caller.claims.admin == true }
`)
	reader, admin := &tool.Caller{Groups: []string{"default"}}, &tool.Caller{Claims: map[string]any{"admin": true}}
	for _, c := range []struct {
		group  string
		caller *tool.Caller
		want   []string
	}{
		{"default", reader, []string{"plain"}},
		{"staff", reader, nil},
		{"*", admin, nil},
		{"staff", admin, []string{"staff", "admin"}},
		{"*", tool.Owner(nil), []string{"plain", "nowhere", "staff"}},
	} {
		view := tool.View{Group: c.group, Caller: c.caller}
		var listed, called []string
		for _, item := range s.Now().Listed(t.Context(), view, tool.Tools, false) {
			listed = append(listed, item.Name)
		}
		for _, name := range s.Now().File.Tools.Names() {
			if s.Outcome(&tool.Call{View: view, Name: name}) == "1" {
				called = append(called, name)
			}
		}
		if !slices.Equal(listed, c.want) || !slices.Equal(called, c.want) {
			t.Errorf("%s: listed %v and called %v, want %v", c.group, listed, called, c.want)
		}
	}
}

func TestTheCacheTellsApartArgumentsStateAndDefinitions(t *testing.T) {
	const file = `tools: { turn: { input: { n: integer }, cache: 1h, mock: { sequence: [a, b, c, d] }, description: %s } }`
	s := enginetest.Serve(t, fmt.Sprintf(file, "one"))
	s.Run([]enginetest.Case{{"turn", `{"n":1}`, "a"}, {"turn", `{"n":1}`, "a"}, {"turn", `{"n":2}`, "b"}})
	_, _ = s.SetState(map[string]any{"changed": true})
	s.Run([]enginetest.Case{{"turn", `{"n":1}`, "c"}})
	s.Save(fmt.Sprintf(file, "two"))
	s.Run([]enginetest.Case{{"turn", `{"n":1}`, "d"}})
}

func TestAReloadResetsOnlyTheStateWhoseStartChanged(t *testing.T) {
	s := enginetest.Serve(t, `state: { same: 1, edited: 1, removed: 1 }`)
	_, _ = s.SetState(map[string]any{"same": 2, "edited": 2, "removed": 2, "set": 2})
	s.Save(`state: { same: 1, edited: 3, added: 3 }`)
	if got, want := s.Now().State, (map[string]any{"same": 2, "edited": 3, "added": 3, "set": 2}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestARefusedCallSpendsNoRateLimit(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer api.Close()
	file := func(apiRate string) string {
		return fmt.Sprintf(`
apis: { a: { base_url: %q, rate_limit: %s, headers: { X-Key: "${env:RULES_KEY}" } } }
tools: { get: { rate_limit: 2/1h, http: { api: a, request: GET / } } }`, api.URL, apiRate)
	}
	s := enginetest.Serve(t, file("1/1h"))
	s.Run([]enginetest.Case{{"get", ``, "failed: the secret…"}, {"get", ``, "failed: the secret…"}})
	t.Setenv("RULES_KEY", "a-long-secret")
	s.Run([]enginetest.Case{{"get", ``, `{"coverage"…`}, {"get", ``, "rate_limited: the rate limit of 1 in…"}})
	s.Save(file("9/1h"))
	s.Run([]enginetest.Case{{"get", ``, `{"coverage"…`}, {"get", ``, "rate_limited: the rate limit of 2 in…"}})
}

type answering struct {
	tool.Silent
	action string
}

func (a answering) Ask(context.Context, mcp.InputRequestMap) (mcp.InputResponseMap, error) {
	return mcp.InputResponseMap{tool.ConfirmKey: &mcp.ElicitResult{Action: a.action}}, nil
}

func TestConfirmAsksWhenItsConditionIsNotFalse(t *testing.T) {
	s := enginetest.Serve(t, `tools: { pay: { input: { sum: any }, confirm: sum > 100, mock: paid } }`)
	for _, c := range []struct{ sum, action, want string }{
		{"100", "decline", "paid"},
		{"101", "accept", "paid"},
		{"101", "decline", "the person did not accept"},
		{"101", "cancel", "the client closed the question unanswered"},
		{`"all"`, "decline", "the person did not accept"},
	} {
		got := s.Outcome(&tool.Call{Name: "pay", Raw: []byte(`{"sum":` + c.sum + `}`), Client: answering{action: c.action}})
		if !strings.Contains(got, c.want) {
			t.Errorf("%s and %s: %s", c.sum, c.action, got)
		}
	}
}

func TestTheStateCannotGrowPastItsLimit(t *testing.T) {
	s := enginetest.Serve(t, `{ limits: { state: 20 }, state: { start: "larger than the limit already" } }`)
	for _, step := range []struct {
		values  map[string]any
		refused bool
	}{
		{map[string]any{"more": 1}, true},
		{map[string]any{"start": "smaller, but still over"}, false},
		{map[string]any{"start": nil, "a": "twelve bytes"}, false},
		{map[string]any{"a": "thirteen byte"}, true},
	} {
		before := s.Now().State
		if after, err := s.SetState(step.values); (err != nil) != step.refused || maps.Equal(before, after) != step.refused {
			t.Errorf("%v: %v, %v", step.values, after, err)
		}
	}
}

func TestAnEmptyContentListAloneIsData(t *testing.T) {
	enginetest.Serve(t, `
tools:
  page: { mock: { result: { content: [] } } }
  nothing: { mock: { result: { content: [], isError: false } } }
`).Run([]enginetest.Case{{"page", ``, `{"content":[]}`}, {"nothing", ``, ""}})
}
