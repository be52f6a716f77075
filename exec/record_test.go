package exec

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestARecordKeepsTheStartAndTheEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(1, 20).Draw(t, "limit")
		r, all := NewRecord(limit), []byte{}
		for _, piece := range rapid.SliceOf(rapid.SliceOf(rapid.Byte())).Draw(t, "writes") {
			recorder{r, &r.stdout}.write(piece)
			all = append(all, piece...)
		}
		want := Output{Head: all}
		if len(all) > limit {
			want = Output{all[:limit-limit/2], all[len(all)-limit/2:], int64(len(all) - limit)}
		}
		if got := r.Take(false).Stdout; !slices.Equal(got.Head, want.Head) || !slices.Equal(got.Tail, want.Tail) || got.Dropped != want.Dropped {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestNotesAreFewAndSaidOnce(t *testing.T) {
	r := NewRecord(1)
	for i := range 100 {
		r.note("%d", i/2)
	}
	if got := fmt.Sprint(r.Take(true).Notes, r.Take(true).Notes); got != "[0 1 2 3 4 More was refused than is listed here.] []" {
		t.Error(got)
	}
}
