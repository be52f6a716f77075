package stdio

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

type recordedWrites chan string

func (r recordedWrites) Write(data []byte) (int, error) {
	r <- string(data)
	return len(data), nil
}

func TestALineWaitsOnlyBrieflyForTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		writes, long := make(recordedWrites, 10), strings.Repeat("x", maxDelayedBytes)
		w := newLineWriter(writes, func() { t.Error("the output failed") })
		want := func(text string, after time.Duration) {
			t.Helper()
			start := time.Now()
			if got := <-writes; got != text || time.Since(start) != after {
				t.Errorf("got %.20q after %s, want %.20q after %s", got, time.Since(start), text, after)
			}
		}
		w.writeLine([][]byte{[]byte("a")}, true)
		w.writeLine([][]byte{[]byte("b"), []byte("c")}, false)
		want("a\nbc\n", 0)
		w.writeLine([][]byte{[]byte("d")}, true)
		want("d\n", maxDelay)
		w.writeLine([][]byte{[]byte(long)}, true)
		want(long+"\n", 0)
	})
}
