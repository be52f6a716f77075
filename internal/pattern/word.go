package pattern

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// HasWord reports whether text holds word with no letter, digit or _ joined to it.
func HasWord(text, word string) bool { return indexWord(text, word, 0) >= 0 }

// ReplaceWord replaces word wherever HasWord would find it.
func ReplaceWord(text, word, replacement string) string {
	var out strings.Builder
	done := 0
	for at := indexWord(text, word, 0); at >= 0; at = indexWord(text, word, done) {
		out.WriteString(text[done:at])
		out.WriteString(replacement)
		done = at + len(word)
	}
	if done == 0 {
		return text
	}
	out.WriteString(text[done:])
	return out.String()
}

// indexWord returns where word next stands whole in text, or -1. An escape just before it, such as \n, %20 or
// a terminal's colour, ends in a letter or digit but is not part of the word.
func indexWord(text, word string, from int) int {
	first, _ := utf8.DecodeRuneInString(word)
	last, _ := utf8.DecodeLastRuneInString(word)
	for at := from; word != ""; at++ {
		offset := strings.Index(text[at:], word)
		if offset < 0 {
			break
		}
		at += offset
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at+len(word):])
		starts := !inWord(first) || !inWord(before) || endsInEscape(text[max(0, at-16):at])
		if starts && (!inWord(last) || !inWord(after)) {
			return at
		}
	}
	return -1
}

// Scripts that put no spaces between words have no case, so their letters do not count.
func inWord(r rune) bool {
	return r == '_' || unicode.IsDigit(r) || unicode.IsLower(r) || unicode.IsUpper(r)
}

var escape = Lazy(`(?i)(\\[nrt]|\\u[0-9a-f]{4}|%[0-9a-f]{2}|\[[0-9;]*[mk])$`)

func endsInEscape(text string) bool {
	return strings.ContainsAny(text, `\%[`) && escape().MatchString(text)
}
