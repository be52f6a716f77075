package stdio

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/tool"
)

func FuzzStdioAnswersAfterAnyInput(f *testing.F) {
	const begin = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26","clientInfo":{"name":"a"}}}` + "\n"
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":{"a":1},"_meta":{"progressToken":1}}}`,
		`[{"jsonrpc":"2.0","id":"a","method":"tools/list"},{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"a"}},1]`,
		`{"jsonrpc":"2.0","id":2,"method":"completion/complete","params":{"ref":{"type":"ref/prompt","name":"a"},"argument":{"name":"b"}}}`,
		`{"jsonrpc":"2.0","id":3,"method":"subscriptions/listen","params":{"notifications":{"resourceSubscriptions":["a:b"]}}}`,
		`{"jsonrpc":"2.0","id":4,"error":{"code":1}}`,
	} {
		f.Add(begin + seed)
	}
	run := func(_ context.Context, call *tool.Call) (any, error) { return call.Args, nil }
	e := engine.NewFixed(engine.Options{}, "test", "", []*tool.Tool{{
		Name:       "echo",
		Definition: tool.Definition{Input: schema.FromJSON([]byte(`{}`))},
		Behaviour:  tool.Behaviour{Pure: true, Run: run},
	}})
	f.Cleanup(e.Close)
	f.Fuzz(func(t *testing.T, input string) {
		var out bytes.Buffer
		in := strings.NewReader(input + "\n" + `{"jsonrpc":"2.0","id":"the last one","method":"ping"}`)
		if err := Serve(t.Context(), e, tool.View{Group: tool.DefaultGroup, Caller: tool.Owner(nil)}, in, &out); err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(out.Bytes()) {
			if !json.Valid(line) {
				t.Errorf("wrote %q", line)
			}
		}
		if !strings.Contains(out.String(), `"the last one"`) {
			t.Errorf("the last request has no answer in %s", &out)
		}
	})
}
