package expression

import (
	"context"
	"errors"
	"regexp"
	"strings"
)

// maxPattern bounds the length of a caller's pattern. With counted repeats, each of its bytes can
// compile to about 140 instructions.
const maxPattern = 4096

// match is the operator matches, for a pattern that is not written in the expression.
// Its time is the pattern's size times the text's, and a caller may choose both.
func match(arguments ...any) (any, error) {
	if arguments[1] == nil || arguments[2] == nil {
		return false, nil
	}
	text, isText := arguments[1].(string)
	pattern, isPattern := arguments[2].(string)
	switch {
	case !isText || !isPattern:
		return nil, errors.New("matches takes two strings")
	case len(pattern) > maxPattern:
		return nil, errors.New("the pattern is longer than 4 KiB")
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	ctx := arguments[0].(context.Context)
	return compiled.MatchReader(&cancellableText{Reader: strings.NewReader(text), ctx: ctx}), ctx.Err()
}

// A cancellableText ends early when ctx does.
type cancellableText struct {
	*strings.Reader
	ctx  context.Context
	read int
}

func (t *cancellableText) ReadRune() (rune, int, error) {
	t.read++
	if t.read%16 == 0 && t.ctx.Err() != nil {
		return 0, 0, t.ctx.Err()
	}
	return t.Reader.ReadRune()
}
