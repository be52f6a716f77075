package catalog

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/mcptool/mcptool/internal/value"
)

// These weigh a match by where it is, against 1 for the description. prefixWeight is for
// two words of which one only begins the other, such as dir and directory.
const (
	nameWeight     = 4
	titleWeight    = 2
	argumentWeight = 0.5
	prefixWeight   = 0.5

	// The usual constants of BM25.
	saturation   = 1.2
	lengthEffect = 0.75

	maxQueryWords = 32
)

// An Index ranks tools against a query, by BM25.
type Index struct {
	entries []*Entry
	uses    map[string][]use
	lengths []float64
	average float64
}

type use struct {
	entry  int
	weight float64
}

// NewIndex indexes the entries' names, titles, descriptions and arguments.
func NewIndex(entries []*Entry) *Index {
	x := &Index{entries: entries, uses: map[string][]use{}, lengths: make([]float64, len(entries))}
	for i, entry := range entries {
		count := func(text string, weight float64) {
			for _, word := range words(text) {
				x.uses[word] = append(x.uses[word], use{i, weight})
				x.lengths[i] += weight
			}
		}
		count(entry.Name, nameWeight)
		count(entry.Title, titleWeight)
		count(entry.Description, 1)
		properties, _ := entry.Input.Get("properties").(value.Object)
		for _, property := range properties {
			schema, _ := property.Value.(value.Object)
			about, _ := schema.Get("description").(string)
			count(property.Key+" "+about, argumentWeight)
		}
		x.average += x.lengths[i] / float64(len(entries))
	}
	return x
}

// Search returns every entry that shares a word with the query, the best first.
// One that the query names exactly, with or without its upstream's prefix, leads.
func (x *Index) Search(query string) []*Entry {
	scores := make([]float64, len(x.entries))
	asked := words(query)
	for _, word := range asked[:min(len(asked), maxQueryWords)] {
		x.score(word, scores)
	}
	named := strings.FieldsFunc(strings.ReplaceAll(query, ".", "__"), func(r rune) bool { return unicode.IsSpace(r) || r == ',' })
	var found []int
	for i, entry := range x.entries {
		_, bare, _ := strings.Cut(entry.Name, "__")
		if slices.Contains(named, entry.Name) && (len(named) == 1 || strings.ContainsAny(entry.Name, "_-")) {
			scores[i] += 2000
		} else if len(named) == 1 && named[0] == bare {
			scores[i] += 1000
		}
		if scores[i] > 0 {
			found = append(found, i)
		}
	}
	slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	matches := make([]*Entry, len(found))
	for rank, i := range found {
		matches[rank] = x.entries[i]
	}
	return matches
}

func (x *Index) score(asked string, scores []float64) {
	frequency := map[int]float64{}
	for word, uses := range x.uses {
		share := 1.0
		if word != asked {
			if min(len(word), len(asked)) < 3 || !strings.HasPrefix(word, asked) && !strings.HasPrefix(asked, word) {
				continue
			}
			share = prefixWeight
		}
		for _, u := range uses {
			frequency[u.entry] += share * u.weight
		}
	}
	holders := float64(len(frequency))
	rarity := math.Log(1 + (float64(len(x.entries))-holders+0.5)/(holders+0.5))
	for i, f := range frequency {
		scores[i] += rarity * f * (saturation + 1) / (f + saturation*(1-lengthEffect+lengthEffect*x.lengths[i]/x.average))
	}
}

// words splits prose, snake_case and camelCase alike. Scripts without spaces give a word for each character.
func words(text string) (found []string) {
	start, previous := -1, ' '
	for i, r := range text + " " {
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
		boundary := !inWord || unicode.IsLower(previous) && unicode.IsUpper(r) || unspaced(r) || unspaced(previous)
		if boundary && start >= 0 {
			if word := strings.ToLower(text[start:i]); !isFiller(word) {
				found = append(found, stem(word))
			}
			start = -1
		}
		previous = r
		if inWord && start < 0 {
			start = i
		}
	}
	return found
}

func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

func isFiller(word string) bool {
	switch word {
	case "a", "an", "and", "as", "by", "for", "from", "i", "in", "is", "it", "my", "of", "on", "or", "that", "the", "this", "to", "with":
		return true
	}
	return false
}

// stem cuts endings, so that "files" matches "file" and "creating" matches "create".
func stem(word string) string {
	for _, ending := range []string{"ies", "ing", "es", "ed", "s", "e", "y"} {
		if root, ok := strings.CutSuffix(word, ending); ok && len(root) >= 3 && !strings.HasSuffix(word, "ss") {
			return root
		}
	}
	return word
}
