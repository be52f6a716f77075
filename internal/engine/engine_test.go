package engine

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/tool"
)

func TestAPanicCostsOneCall(t *testing.T) {
	run := func(_ context.Context, call *tool.Call) (any, error) { return call.Args["text"].(string), nil }
	e := NewFixed(Options{}, "test", "", []*tool.Tool{{
		Name:       "echo",
		Definition: tool.Definition{Input: schema.FromJSON([]byte(`{}`))},
		Behaviour:  tool.Behaviour{Run: run},
	}})
	defer e.Close()
	call := func(arguments string) *tool.Result {
		return e.Call(t.Context(), &tool.Call{View: tool.View{Group: tool.DefaultGroup, Caller: tool.Owner(nil)}, Name: "echo", Raw: []byte(arguments)})
	}
	if result := call(`{}`); !result.IsError || !strings.Contains(result.Text, "internal error") {
		t.Errorf("got %+v", result)
	}
	if result := call(`{"text":"still here"}`); result.Text != "still here" {
		t.Errorf("got %+v", result)
	}
}

// Whatever is saved, it is compiled without a panic, and either reported or published as JSON.
func FuzzAnyFileIsServedOrReported(f *testing.F) {
	examples, _ := filepath.Glob("../../examples/*/tools.yaml")
	for _, path := range append(examples, "../../tools.yaml.example") {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Add([]byte(`{"tools": {"a": {"input": {"n": {"items": {"enum": [1]}}}, "mock": "{{ n }} {{ '}}' }}"}}}`))
	f.Add([]byte("x-a: &a {expr: 1}\ntools: {b: {<<: *a, require: [true]}}\nupstreams: {u: {url: 'http://127.0.0.1:1', tools: [a]}}\ncode: gateway\n"))
	location, _ := config.Locate(filepath.Join(f.TempDir(), "tools.yaml"))
	e := New(Options{Location: location})
	f.Cleanup(e.Close)
	f.Fuzz(func(t *testing.T, data []byte) {
		env := e.Check(data, nil)
		if err := env.Report.Err(); err != nil {
			if err.Error() == "" {
				t.Error("an error with no message")
			}
			return
		}
		for _, item := range env.Items {
			if item.Broken != nil {
				continue
			}
			definition := item.Publish(t.Context(), e.Now().Vars(tool.View{Caller: tool.Owner(nil)}))
			if item.Run == nil || !json.Valid(definition) {
				t.Errorf("%s was accepted, with the definition %s and Run %p", item.Name, definition, item.Run)
			}
		}
	})
}
