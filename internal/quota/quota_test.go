package quota

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

var owner, ada, bob = Holder{"owner", true}, Holder{Name: "ada"}, Holder{Name: "bob"}

func TestTheOwnerAndWhoeverHoldsNothingGetAPlace(t *testing.T) {
	var pool Pool
	for i, step := range []struct {
		who  Holder
		want bool
	}{
		{ada, true}, {ada, true}, {ada, false},
		{bob, true}, {bob, false},
		{Holder{Name: "owner"}, true}, {Holder{Name: "owner"}, false},
		{owner, true}, {owner, true}, {owner, false},
	} {
		if _, ok := pool.Take(step.who, 1, 2); ok != step.want {
			t.Errorf("step %d: %v gets a place: %v", i, step.who, ok)
		}
	}
}

func TestAWaitEndsWithAReleaseOrItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pool Pool
		release, _ := pool.Take(ada, 8, 10)
		brief, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := pool.Wait(brief, ada, 3, 10); err == nil {
			t.Error("11 were taken from a pool of 10")
		}
		time.AfterFunc(time.Second, release)
		if _, err := pool.Wait(t.Context(), ada, 3, 10); err != nil {
			t.Error(err)
		}
		release()
		if got := pool.InUse(); got != 3 {
			t.Errorf("%d are in use after a second release, want 3", got)
		}
	})
}
