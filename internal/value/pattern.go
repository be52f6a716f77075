package value

import (
	"regexp"
	"sync"
)

// A Pattern is a regular expression that is compiled on first use. Unlike sync.OnceValue it
// gives its package no init, each of which maps 64 KB of the binary into every server.
type Pattern struct {
	Source   string
	once     sync.Once
	compiled *regexp.Regexp
}

// Regexp returns the compiled expression.
func (p *Pattern) Regexp() *regexp.Regexp {
	p.once.Do(func() { p.compiled = regexp.MustCompile(p.Source) })
	return p.compiled
}
