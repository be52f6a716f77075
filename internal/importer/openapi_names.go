package importer

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/mcptool/mcptool/internal/phrase"
)

const (
	maxServerName = 14
	// maxName keeps within what Cursor allows for a server's name and a tool's name together.
	maxName = 59
)

// words splits a name at punctuation and humps: getHTTPStatus2 is get, http, status2.
func words(name string) []string {
	letters := []rune(norm.NFD.String(name))
	var spaced strings.Builder
	for i, r := range letters {
		if i > 0 && unicode.IsUpper(r) {
			// The s of IDs is a plural, not the start of a word.
			plural := i+1 < len(letters) && letters[i+1] == 's' && (i+2 == len(letters) || !unicode.IsLower(letters[i+2]))
			if !unicode.IsUpper(letters[i-1]) || i+1 < len(letters) && unicode.IsLower(letters[i+1]) && !plural {
				spaced.WriteByte(' ')
			}
		}
		if isAlphanumeric(r) {
			spaced.WriteRune(unicode.ToLower(r))
		} else if !unicode.IsMark(r) {
			spaced.WriteByte(' ')
		}
	}
	return strings.Fields(spaced.String())
}

func isAlphanumeric(r rune) bool {
	return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// snake joins words within a length. It drops them from the middle, as the first
// is often the verb and the last are what tells one operation from the next.
func snake(words []string, limit int) string {
	for len(words) > 2 && len(strings.Join(words, "_")) > limit {
		middle := max(1, (len(words)-1)/2)
		words = append(words[:middle:middle], words[middle+1:]...)
	}
	name := strings.Join(words, "_")
	return strings.TrimRight(name[:min(len(name), limit)], "_")
}

// serverName makes a short name of a document's title.
func serverName(title string) string {
	name := ""
	for _, word := range words(strings.ToLower(title)) {
		switch word {
		case "the", "api", "apis", "rest", "swagger", "openapi", "oas":
			continue
		}
		if unicode.IsDigit(rune(word[0])) || len(word) > 1 && word[0] == 'v' && unicode.IsDigit(rune(word[1])) {
			continue // a version
		}
		if name != "" && len(name)+len(word) >= maxServerName {
			break
		}
		name = snake([]string{strings.TrimPrefix(name+"_"+word, "_")}, maxServerName)
	}
	return cmp.Or(name, "api")
}

// routeWords names an operation that has no id: GET /pets/{id} is get, pets, by, id.
func routeWords(method, path string) []string {
	return words(strings.ToLower(method) + " " + strings.ReplaceAll(path, "{", " by "))
}

// argumentName returns a wire name that every client accepts, or else the nearest that they do.
func argumentName(wire string) string {
	name := strings.Join(strings.FieldsFunc(wire, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("_.-", r) }), "_")
	return cmp.Or(name[:min(len(name), maxName)], "value")
}

// names are those already taken.
type names map[string]bool

// claim takes the first candidate that is free, or else numbers the first.
func (taken names) claim(limit int, candidates ...string) string {
	for number := 2; ; number++ {
		for _, name := range candidates {
			if !taken[name] {
				taken[name] = true
				return name
			}
		}
		suffix, first := "_"+strconv.Itoa(number), candidates[0]
		if name := first[:min(len(first), limit-len(suffix))] + suffix; !taken[name] {
			taken[name] = true
			return name
		}
	}
}

// summarize cuts text to a limit, at the end of a paragraph or sentence if there is one.
func summarize(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if end := max(strings.LastIndex(text[:limit], "\n\n"), strings.LastIndex(text[:limit], ". ")+1); end > limit/4 {
		return strings.TrimSpace(text[:end])
	}
	return phrase.Shorten(text, limit)
}

// sentence ends text so that another sentence can follow.
func sentence(text string) string {
	if text == "" || strings.ContainsAny(text[len(text)-1:], ".!?:") || strings.HasSuffix(text, "…") {
		return text
	}
	return text + "."
}
