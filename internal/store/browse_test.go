package store

import "testing"

func TestEveryPageCountsAllTheRowsThatWereFound(t *testing.T) {
	db := open(t, t.TempDir(), "words: { columns: { word: text }, rows: [{word: ab}, {word: b}, {word: Ac}, {word: a}, {word: d}] }")
	for _, c := range []struct {
		Selection
		shown, found int
	}{
		{Selection{Limit: 2}, 2, 5},
		{Selection{Limit: 2, Offset: 4}, 1, 5},
		{Selection{Limit: 2, Offset: 10}, 0, 5},
		{Selection{Search: "a", Limit: 2}, 2, 3},
		{Selection{Search: "a", Limit: 3}, 3, 3},
		{Selection{Search: "a", Limit: 2, Offset: 2, Sort: "word"}, 1, 3},
		{Selection{Search: "a", Limit: 2, Offset: 4}, 0, 3},
		{Selection{Search: "z", Limit: 2}, 0, 0},
	} {
		rows, found, err := db.Browse(t.Context(), "words", c.Selection)
		if err != nil || rows.Count != c.shown || found != c.found {
			t.Errorf("%+v: %d of %d, %v", c, rows.Count, found, err)
		}
	}
}
