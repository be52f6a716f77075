// Package pattern matches text with the globs that users write, and with the program's own regular expressions.
package pattern

import (
	"path"
	"regexp"
	"strings"
	"sync"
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

// Lazy returns a regular expression that is compiled on first use, so that it adds nothing to start-up.
func Lazy(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}
