package engine

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/mcptool/mcptool/internal/inflight"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/tool"
)

type madeLate struct{ encode func() []byte }

func (m *madeLate) MarshalJSON() ([]byte, error) { return m.encode(), nil }

func TestOnlyAFewLargeResultsAreMadeAheadOfTheLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var encoded atomic.Int64
		answering := func(name string, encode func() []byte) *tool.Tool {
			run := func(context.Context, *tool.Call) (any, error) { return &madeLate{encode}, nil }
			return &tool.Tool{Name: name, Definition: tool.Definition{Input: schema.FromJSON([]byte(`{}`))}, Behaviour: tool.Behaviour{Run: run}}
		}
		list := func(size int) func() []byte {
			return func() []byte {
				encoded.Add(1)
				return []byte(`["` + strings.Repeat("x", size) + `"]`)
			}
		}
		stalled := make(chan struct{})
		stallAtTheEnd := func(ctx context.Context, call *tool.Call) (context.Context, func(*tool.Result)) {
			return ctx, func(*tool.Result) {
				if call.Name != "broken" {
					<-stalled
				}
			}
		}
		e := NewFixed(Options{Trace: stallAtTheEnd}, "test", "", []*tool.Tool{
			answering("small", list(1)), answering("large", list(inflight.Small)), answering("broken", func() []byte { panic("broken") }),
		})
		defer e.Close()
		var calls sync.WaitGroup
		for _, step := range []struct {
			tool        string
			caller      *tool.Caller
			calls, want int64
		}{
			{"broken", tool.Owner(nil), 100, 0},
			{"small", tool.Owner(nil), 100, 100},
			{"large", tool.Owner(nil), 100, 16},
			{"large", &tool.Caller{Name: "another"}, 100, 1},
		} {
			before := encoded.Load()
			for range step.calls {
				calls.Go(func() {
					result := e.Call(t.Context(), &tool.Call{View: tool.View{Group: tool.DefaultGroup, Caller: step.caller}, Name: step.tool})
					if result.IsError != (step.tool == "broken") {
						t.Errorf("%s: %.100s", step.tool, result.Text)
					}
				})
			}
			synctest.Wait()
			if got := encoded.Load() - before; got != step.want {
				t.Errorf("%s has %d results of %s, want %d", step.caller.Name, got, step.tool, step.want)
			}
		}
		close(stalled)
		calls.Wait()
		if encoded.Load() != 300 {
			t.Errorf("%d of 300 were answered", encoded.Load())
		}
	})
}
