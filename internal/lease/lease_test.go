package lease

import "testing"

func TestAValueLivesUntilItsLastLeaseIsReleased(t *testing.T) {
	var pool Pool
	var opened, closed int
	hold := func() *Lease {
		l := pool.Lease()
		Hold(l, "key", func() int { opened++; return opened }, func(int) { closed++ })
		return l
	}
	want := func(when string, opens, closes int) {
		if opened != opens || closed != closes {
			t.Errorf("%s: opened %d and closed %d times", when, opened, closed)
		}
	}
	first, second := hold(), hold()
	first.Release()
	want("while one lease is left", 1, 0)
	second.Release()
	want("after the last", 1, 1)
	hold()
	want("held again", 2, 1)
}
