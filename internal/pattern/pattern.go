// Package pattern matches text with the globs that users write, and with the program's own regular expressions.
package pattern

import (
	"path"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// IsGlob reports whether glob is well formed. One that is not matches nothing.
func IsGlob(glob string) bool {
	_, err := path.Match(glob, "")
	return err == nil
}

// MatchPath reports whether all of text fits a glob of *, ? and [a-z]. No wildcard matches a slash.
func MatchPath(glob, text string) bool {
	matched, _ := path.Match(glob, text)
	return matched
}

// MatchName is MatchPath for names, in which a slash is a character like any other.
func MatchName(glob, name string) bool {
	return MatchPath(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
}

// MatchLoosely is MatchName in any case, with only * and ? as wildcards.
func MatchLoosely(glob, name string) bool {
	glob = strings.ReplaceAll(strings.ReplaceAll(glob, `\`, `\\`), "[", `\[`)
	return MatchName(strings.ToLower(glob), strings.ToLower(name))
}

// HasWord reports whether text holds word with no letter, digit or _ joined to it.
func HasWord(text, word string) bool { return IndexWord(text, word) >= 0 }

// IndexWord returns where word first stands whole in text, or -1. An escape just before it, such as \n, %20 or
// a terminal's colour, ends in a letter or digit but is not part of the word.
func IndexWord(text, word string) int {
	first, _ := utf8.DecodeRuneInString(word)
	last, _ := utf8.DecodeLastRuneInString(word)
	for at := 0; word != ""; at++ {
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

// Lazy returns a regular expression that is compiled on first use, so that it adds nothing to start-up.
func Lazy(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}
