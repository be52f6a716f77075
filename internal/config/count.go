package config

import "strings"

// MaxValues bounds the keys, scalars, lists and mappings that are written in a file. Parsers take
// hundreds of bytes for each and cannot be stopped part way, so they are counted beforehand.
const MaxValues = 1_800_000

func reportTooManyValues(report *Report) *Problem {
	return report.Errorf(Pos{}, "the file holds more than 1,800,000 keys and values")
}

// hasTooManyValues spares small files the count: no value is written in less than half a byte.
func hasTooManyValues(text string) bool {
	return 2*len(text) >= MaxValues && CountValues(text) > MaxValues
}

// CountValues returns about how many values a text of YAML or JSON holds, and never fewer.
// It follows YAML only as far as it must to tell structure from text and comments.
func CountValues(text string) int {
	for _, lineBreak := range []string{"\r\n", "\r", "\u0085", "\u2028", "\u2029"} {
		text = strings.ReplaceAll(text, lineBreak, "\n")
	}
	text = strings.TrimPrefix(text, "\uFEFF")
	if rest, twice := strings.CutPrefix(text, "\uFEFF"); twice {
		text = " " + rest // The parser passes over a second byte order mark as it does a space.
	}
	c := valueCounter{text: text, values: 1, keyStart: -1, indents: []int{-1}}
	for c.skipSpace(); c.at < len(c.text); c.skipSpace() {
		c.token()
	}
	return c.values
}

type valueCounter struct {
	text          string
	at, lineStart int
	values        int
	indents       []int  // the columns of the open block lists and mappings
	open          []byte // the brackets of the open flow lists and mappings
	startsEntry   bool   // the next token starts an entry between brackets
	keyStart      int    // where the key starts, if a colon follows on the same line
}

func (c *valueCounter) indent() int { return c.indents[len(c.indents)-1] }

func (c *valueCounter) isBlank(at int) bool {
	return at >= len(c.text) || c.text[at] == ' ' || c.text[at] == '\n' || c.text[at] == '\t'
}

func (c *valueCounter) step() {
	if c.at < len(c.text) && c.text[c.at] == '\n' {
		c.lineStart = c.at + 1
	}
	c.at++
}

func (c *valueCounter) skipWhile(holds func(byte) bool) {
	for c.at < len(c.text) && holds(c.text[c.at]) {
		c.step()
	}
}

func (c *valueCounter) skipLine()   { c.skipWhile(func(b byte) bool { return b != '\n' }) }
func (c *valueCounter) skipBlanks() { c.skipWhile(func(byte) bool { return c.isBlank(c.at) }) }

func (c *valueCounter) skipSpace() {
	for c.skipBlanks(); c.at < len(c.text) && c.text[c.at] == '#'; c.skipBlanks() {
		c.skipLine()
	}
}

func (c *valueCounter) atDocumentMark() bool {
	rest := c.text[c.at:]
	return c.at == c.lineStart && (strings.HasPrefix(rest, "---") || strings.HasPrefix(rest, "...")) && c.isBlank(c.at+3)
}

func (c *valueCounter) token() {
	first, inFlow := c.text[c.at], len(c.open) > 0
	for !inFlow && c.indent() > c.at-c.lineStart {
		c.indents = c.indents[:len(c.indents)-1]
	}
	if !inFlow && c.keyStart < c.lineStart {
		c.keyStart = c.at
	}
	if c.startsEntry && first != ']' && first != '}' {
		c.values++
		if c.open[len(c.open)-1] == '{' {
			c.values++
		}
	}
	c.startsEntry = false
	switch {
	case c.atDocumentMark():
		c.at, c.values, c.indents, c.keyStart = c.at+3, c.values+1, c.indents[:1], -1
	case first == '%' && c.at == c.lineStart:
		c.skipLine()
	case first == '[' || first == '{':
		c.at, c.open, c.startsEntry = c.at+1, append(c.open, first), true
	case first == ']' || first == '}':
		c.at, c.open = c.at+1, c.open[:max(0, len(c.open)-1)]
	case first == ',':
		c.at, c.startsEntry = c.at+1, inFlow
	case (first == ':' || first == '?') && inFlow:
		c.at++
		if c.open[len(c.open)-1] == '[' {
			c.values += 2
		}
	case (first == ':' || first == '?' || first == '-') && c.isBlank(c.at+1):
		c.blockEntry(first)
	case first == '&' || first == '*':
		c.at++
		c.skipWhile(isAnchorCharacter)
	case first == '!':
		c.skipWhile(func(byte) bool { return !c.isBlank(c.at) })
	case first == '"' || first == '\'':
		c.quoted(first)
	case (first == '|' || first == '>') && !inFlow:
		c.blockScalar()
	default:
		c.plain(inFlow)
	}
}

func isAnchorCharacter(b byte) bool {
	return b == '_' || b == '-' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

func (c *valueCounter) blockEntry(mark byte) {
	if column := c.keyStart - c.lineStart; column > c.indent() {
		c.indents = append(c.indents, column)
	}
	c.at, c.keyStart = c.at+1, -1
	c.values++
	if mark != '-' {
		c.values++
	}
}

// quoted reads a doubled quote as the end of one text and the start of another, which counts the same.
func (c *valueCounter) quoted(quote byte) {
	for c.at++; c.at < len(c.text) && c.text[c.at] != quote; c.step() {
		if quote == '"' && c.text[c.at] == '\\' {
			c.at++
		}
	}
	c.at++
}

func (c *valueCounter) plain(inFlow bool) {
	for c.at++; c.at < len(c.text); {
		switch b := c.text[c.at]; {
		case b == ':' && c.isBlank(c.at+1), inFlow && strings.IndexByte(",?[]{}", b) >= 0:
			return
		case !c.isBlank(c.at):
			c.at++
			continue
		}
		c.skipBlanks()
		if c.at == len(c.text) || c.text[c.at] == '#' || c.atDocumentMark() || !inFlow && c.at-c.lineStart <= c.indent() {
			return
		}
	}
}

func (c *valueCounter) blockScalar() {
	indent := 0
	for c.at++; !c.isBlank(c.at) && c.text[c.at] != '#'; c.at++ {
		if digit := c.text[c.at]; '1' <= digit && digit <= '9' {
			indent = max(0, c.indent()) + int(digit-'0')
		}
	}
	for least := max(1, c.indent()+1); c.at < len(c.text); {
		c.skipLine()
		c.step()
		c.skipWhile(func(b byte) bool { return b == ' ' })
		column := c.at - c.lineStart
		least = max(least, column)
		if c.at >= len(c.text) || c.text[c.at] == '\n' {
			continue
		}
		if indent == 0 {
			indent = least
		}
		if column < indent {
			return
		}
	}
}

// measureCommentedJSON returns about how many values JSON with comments holds, and how deeply it nests.
func measureCommentedJSON(text string) (values, deepest int) {
	c, depth := valueCounter{text: text}, 0
	for c.at < len(text) {
		switch rest := text[c.at:]; {
		case rest[0] == '"':
			c.quoted('"')
			continue
		case strings.HasPrefix(rest, "//"):
			c.skipLine()
		case strings.HasPrefix(rest, "/*"):
			comment, _, _ := strings.Cut(rest[2:], "*/")
			c.at += len(comment) + 3
		case rest[0] == '[' || rest[0] == '{':
			values, depth, deepest = values+1, depth+1, max(deepest, depth+1)
		case rest[0] == ']' || rest[0] == '}':
			depth--
		case rest[0] == ',' || rest[0] == ':':
			values++
		}
		c.at++
	}
	return values, deepest
}
