package stdio

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyARunOfQuickCallsGetsOneProcessor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var inRun atomic.Bool
		var said atomic.Int64
		w := newRunWatch()
		ctx, end := context.WithCancel(t.Context())
		go w.follow(ctx, func(now bool) {
			inRun.Store(now)
			said.Add(1)
		})
		expect := func(when string, want bool) {
			t.Helper()
			synctest.Wait()
			if inRun.Load() != want {
				t.Fatalf("%s: one processor is in use: %v", when, !want)
			}
		}
		call := func(open int, every time.Duration) {
			for range 3 * runPeriod / every {
				w.note(open)
				time.Sleep(every)
			}
		}
		const quick, slow = 500 * time.Microsecond, 5 * time.Millisecond

		call(1, slow)
		expect("with slow calls", false)
		call(1, quick)
		expect("with quick calls", true)
		w.note(2)
		expect("as soon as two overlap", false)
		call(2, quick)
		expect("with quick calls that overlap", false)
		call(1, quick)
		expect("with one at a time again", true)
		time.Sleep(2 * runPeriod)
		expect("after the run", false)

		time.Sleep(time.Second)
		before := said.Load()
		time.Sleep(time.Hour)
		if said.Load() != before {
			t.Error("it went on working at rest")
		}
		call(1, quick)
		expect("with quick calls after a rest", true)
		end()
		time.Sleep(runPeriod)
		expect("at the end", false)
	})
}

func TestAUsersNumberOfProcessorsStays(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	t.Setenv("GOMAXPROCS", "3")
	useOneProcessor(true)
	if got := runtime.GOMAXPROCS(0); got != 3 {
		t.Errorf("3 became %d", got)
	}
	t.Setenv("GOMAXPROCS", "")
	useOneProcessor(true)
	if got := runtime.GOMAXPROCS(0); got != 1 {
		t.Errorf("got %d, want 1", got)
	}
}
