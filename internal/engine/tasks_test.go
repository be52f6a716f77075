package engine_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/engine/enginetest"
	"github.com/mcptool/mcptool/internal/tool"
)

func TestASlowCallBecomesATaskThatIsKeptForAnHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := enginetest.Serve(t, `
tools:
  quick: { mock: { delay: 19s, result: soon } }
  slow: { mock: { delay: 25s, result: late } }
`)
		owner := enginetest.Owner()
		converse := func(name string, tasks bool) engine.Outcome {
			outcome, err := s.Converse(t.Context(), engine.Request{Call: &tool.Call{View: owner, Name: name, Client: tool.Silent("")}, Tasks: tasks})
			if err != nil {
				t.Fatal(err)
			}
			return outcome
		}
		if converse("quick", true).Result == nil || converse("slow", false).Result == nil {
			t.Error("a quick call, or one of a client without the extension, became a task")
		}
		start := time.Now()
		task := converse("slow", true).Task
		if task == nil || task.Status != "working" || time.Since(start) != 20*time.Second {
			t.Fatalf("after %s: %+v", time.Since(start), task)
		}
		time.Sleep(time.Hour + 4*time.Second)
		if done, err := s.Task(owner.Caller, task.ID); err != nil || !strings.Contains(string(done.Result), "late") || done.Expires.Sub(done.Created) != time.Hour+25*time.Second {
			t.Errorf("just before it expires: %+v, %v", done, err)
		}
		time.Sleep(2 * time.Second)
		if expired, err := s.Task(owner.Caller, task.ID); err == nil {
			t.Errorf("after its time: %+v", expired)
		}
	})
}
