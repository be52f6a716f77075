package stdio

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheProcessorsFollowTheLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all atomic.Bool
		var said atomic.Int64
		all.Store(true)
		l := newLoad()
		ctx, end := context.WithCancel(t.Context())
		go l.follow(ctx, func(needed bool) {
			all.Store(needed)
			said.Add(1)
		})
		expect := func(when string, want bool) {
			t.Helper()
			synctest.Wait()
			if all.Load() != want {
				t.Fatalf("%s: all processors are in use: %v", when, !want)
			}
		}
		callInTurn := func() {
			for range 400 {
				l.note(1)
				time.Sleep(time.Millisecond)
				l.note(0)
			}
		}

		expect("at the start", true)
		callInTurn()
		expect("with one quick call at a time", false)
		l.note(2)
		expect("as soon as two overlap", true)
		time.Sleep(time.Minute)
		expect("while both run", true)
		callInTurn()
		expect("with one at a time again", false)
		l.note(1)
		time.Sleep(2*loadPeriod + time.Millisecond)
		expect("during a slow call", true)
		l.note(0)
		time.Sleep(time.Second)
		expect("at rest", false)

		before := said.Load()
		time.Sleep(time.Hour)
		if said.Load() != before {
			t.Error("it went on working at rest")
		}
		end()
		expect("at the end", true)
	})
}

func TestAUsersNumberOfProcessorsStays(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	t.Setenv("GOMAXPROCS", "3")
	setProcessors(false)
	if got := runtime.GOMAXPROCS(0); got != 3 {
		t.Errorf("3 became %d", got)
	}
	t.Setenv("GOMAXPROCS", "")
	setProcessors(false)
	if got := runtime.GOMAXPROCS(0); got != 1 {
		t.Errorf("got %d, want 1", got)
	}
}
