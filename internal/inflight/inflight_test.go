package inflight

import (
	"context"
	"errors"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcptool/mcptool/internal/quota"
	"github.com/mcptool/mcptool/internal/value"
)

const limit = 256 << 20

var owner, ada = quota.Holder{Name: "owner", Owner: true}, quota.Holder{Name: "ada"}

func newBudget() *Budget { return &Budget{Limit: func() int { return limit }} }

// admit returns how long the request waited.
func admit(t *testing.T, b *Budget, who quota.Holder, cost int, isAnswer bool) (release func(), waited time.Duration, err error) {
	arrived := time.Now()
	release, err = b.Admit(t.Context(), who, cost, arrived, func() bool { return isAnswer })
	return release, time.Since(arrived), err
}

func TestCostCoversWhatDecodingKeeps(t *testing.T) {
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	for _, item := range []string{"{}", "[]", "1", "1.5", `""`, `{"a":1}`, `{"a":{"b":[0]}}`, `[[[[]]]]`, `"some words"`} {
		data := []byte("[" + strings.Repeat(item+",", 100_000) + "0]")
		before := live()
		decoded, _ := value.Decode(data)
		kept := live() - before
		runtime.KeepAlive(decoded)
		if cost := Cost(data); cost < kept || cost > 5*kept {
			t.Errorf("a list of %s costs %d, and keeps %d", item, cost, kept)
		}
	}
	if cost := Cost([]byte(`{"text":"` + strings.Repeat("x", Small) + `"}`)); cost != 0 {
		t.Errorf("a small request costs %d", cost)
	}
}

func TestTheCostliestRequestsRunOneAtATime(t *testing.T) {
	for name, holder := range map[string]func(int) quota.Holder{
		"the owner's":   func(int) quota.Holder { return owner },
		"of one token":  func(int) quota.Holder { return ada },
		"of 16 callers": func(i int) quota.Holder { return quota.Holder{Name: strconv.Itoa(i)} },
	} {
		synctest.Test(t, func(t *testing.T) {
			b := newBudget()
			var running, ran atomic.Int32
			for i := range 16 {
				go func() {
					release, _, err := admit(t, b, holder(i), limit, false)
					if err != nil {
						return
					}
					defer release()
					if running.Add(1) > 1 {
						t.Errorf("two %s ran together", name)
					}
					time.Sleep(time.Second)
					running.Add(-1)
					ran.Add(1)
				}()
			}
			time.Sleep(Patience)
			if ran.Load() != 16 || b.running.pool.InUse() != 0 {
				t.Errorf("%s: %d ran, and %d bytes are held", name, ran.Load(), b.running.pool.InUse())
			}
		})
	}
}

func TestWhoGetsPastAFullBudget(t *testing.T) {
	for name, c := range map[string]struct {
		who      quota.Holder
		isAnswer bool
		gets     bool
	}{
		"its holder":          {ada, false, false},
		"its holder's answer": {ada, true, true},
		"the owner":           {owner, false, true},
		"a newcomer":          {quota.Holder{Name: "bob"}, false, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			b := newBudget()
			_, _, _ = admit(t, b, ada, limit, false)
			b.Count(ada, limit)
			_, waited, err := admit(t, b, c.who, 1<<20, c.isAnswer)
			if c.gets && (err != nil || waited > Turn) || !c.gets && (err == nil || waited != Patience) {
				t.Errorf("%s waited %s, and got %v", name, waited, err)
			}
		})
	}
}

func TestAWaitEndsWithItsRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBudget()
		release, _, _ := admit(t, b, ada, limit, false)
		for _, who := range []quota.Holder{ada, owner} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			_, err := b.Admit(ctx, who, limit, time.Now(), func() bool { return false })
			cancel()
			if !errors.Is(err, ErrCancelled) {
				t.Errorf("%s got %v", who.Name, err)
			}
		}
		release()
		if held := b.running.pool.InUse(); held != 0 {
			t.Errorf("%d bytes are held", held)
		}
	})
}

func produce(t *testing.T, b *Budget, who quota.Holder, source Source, run func() (size int)) (written func(), err error) {
	expected, err := b.Expect(t.Context(), who, source)
	if err != nil {
		return nil, err
	}
	return expected.Deliver(t.Context(), run())
}

// flood starts 1,000 calls that each take a second to give 1 MiB. Their results are written as read is received from.
func flood(t *testing.T, b *Budget, source Source, read chan<- error) (ran *atomic.Int32) {
	ran = new(atomic.Int32)
	for range 1000 {
		go func() {
			written, err := produce(t, b, ada, source, func() int {
				ran.Add(1)
				time.Sleep(time.Second)
				return 1 << 20
			})
			read <- err
			if written != nil {
				written()
			}
		}()
	}
	time.Sleep(2 * time.Second)
	return ran
}

func TestUnreadResultsStopTheirSourceAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, source, read := newBudget(), Source{"tools/call", "large"}, make(chan error)
		written, _ := produce(t, b, ada, source, func() int { return 1 << 20 })
		written()
		if ran := flood(t, b, source, read).Load(); ran != 64 {
			t.Errorf("%d calls ran", ran)
		}
		start := time.Now()
		_, small := produce(t, b, ada, Source{"tools/call", "small"}, func() int { return Small })
		written, others := produce(t, b, owner, source, func() int { return 1 << 20 })
		written()
		if small != nil || others != nil || time.Since(start) > 0 {
			t.Errorf("after %s, a small call got %v and another caller %v", time.Since(start), small, others)
		}
		for range 1000 {
			if err := <-read; err != nil {
				t.Error(err)
			}
		}
	})
}

func TestOnlyAFloodThatNothingForetoldIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, read, kept := newBudget(), make(chan error), 0
		flood(t, b, Source{}, read)
		for range 1000 {
			if <-read == nil {
				kept++
			}
		}
		synctest.Wait()
		if held := b.holding.InUse() + b.writing.InUse(); kept != 256 || held != 0 {
			t.Errorf("%d results were kept, and %d bytes are held", kept, held)
		}
	})
}
