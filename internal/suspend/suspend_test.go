package suspend

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcptool/mcptool/internal/tool"
)

func caller(t *testing.T, name string) (*tool.Caller, context.CancelFunc) {
	life, revoke := context.WithCancel(t.Context())
	return &tool.Caller{ID: name, Name: name, Life: life}, revoke
}

// asking starts a call that asks two questions, and whose result tells what came of that.
func asking(t *testing.T, table *Table, who *tool.Caller, all bool) *Call {
	c, ctx := table.New(t.Context(), who, 2*runningSize, nil)
	go func() {
		answers, err := c.ask(ctx, map[string]any{"a": 1, "b": 2}, all)
		c.Finish(&tool.Result{Text: fmt.Sprint(answers, err)}, time.Minute)
	}()
	synctest.Wait()
	return c
}

func outcome(c *Call) string {
	synctest.Wait()
	if state := c.State(); state.Ended() {
		return state.Result.Text
	}
	return fmt.Sprint("open ", c.State().Open)
}

func TestARoundTakesOnlyTheAnswersThatItLacks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var table Table
		defer table.Close()
		ada, _ := caller(t, "ada")
		all, first := asking(t, &table, ada, true), asking(t, &table, ada, false)
		for _, step := range []struct {
			call    *Call
			round   int
			answers map[string]any
			want    string
		}{
			{all, 2, map[string]any{"a": "early"}, "open map[a:1 b:2]"},
			{all, 1, map[string]any{"a": "x", "c": "stray"}, "open map[b:2]"},
			{all, 1, map[string]any{"a": "again", "b": "y"}, "map[a:x b:y] <nil>"},
			{first, 1, map[string]any{"c": "stray"}, "open map[a:1 b:2]"},
			{first, 1, map[string]any{"b": "y"}, "map[b:y] <nil>"},
		} {
			step.call.Answer(step.round, step.answers)
			if got := outcome(step.call); got != step.want {
				t.Errorf("after %v: %s, want %s", step.answers, got, step.want)
			}
		}
	})
}

func TestACallEndsWithItsPatienceOrItsToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var table Table
		ada, revoke := caller(t, "ada")
		bob, _ := caller(t, "bob")
		revoked, _, refused := asking(t, &table, ada, true), asking(t, &table, ada, true), asking(t, &table, ada, true)
		idle := asking(t, &table, bob, true)
		if !strings.Contains(outcome(refused), "limits.suspended") || table.Find(bob, idle.ID) != idle || table.Find(ada, idle.ID) != nil {
			t.Errorf("the third call of ada gave %s, and the first of bob %s", outcome(refused), outcome(idle))
		}
		revoke()
		if got := outcome(revoked); !strings.Contains(got, "canceled") || table.Find(ada, revoked.ID) != nil {
			t.Errorf("after its token: %s", got)
		}
		time.Sleep(Patience)
		if got := outcome(idle); !strings.Contains(got, "did not answer within 10m") || table.Find(bob, idle.ID) == nil {
			t.Errorf("after its patience: %s", got)
		}
		time.Sleep(time.Minute)
		synctest.Wait()
		if table.Find(bob, idle.ID) != nil || table.room.InUse() != 0 {
			t.Errorf("%d bytes are still in use", table.room.InUse())
		}
	})
}
