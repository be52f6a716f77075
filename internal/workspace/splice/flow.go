package splice

import (
	"encoding/json"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// scanFlow outlines the { } or [ ] that opens at text[open]. It serves JSON and YAML alike.
func scanFlow(text string, open int) (*collection, error) {
	c := &collection{flow: true, list: text[open] == '[', open: open}
	for at := skipSpace(text, open+1); at < len(text); at = skipSpace(text, at) {
		switch text[at] {
		case '}', ']':
			c.close = at
			return c, nil
		case ',':
			at++
			continue
		}
		end := skipValue(text, at)
		if end == at {
			break
		}
		e := &entry{name: unquote(text[at:end]), start: at, key: at, keyEnd: end, colon: end, value: end, end: end}
		if next := skipSpace(text, end); strings.HasPrefix(text[next:], ":") {
			e.colon, e.value, e.end = next+1, next+1, next+1
			start := skipSpace(text, e.colon)
			if end := skipValue(text, start); end > start {
				e.value, e.end = start, end
				if text[start] == '&' {
					e.value = min(end, skipProperties(text, start))
				}
			}
		}
		c.add(e)
		// Anything else is a form that is not outlined here, such as a key after "?".
		at = skipSpace(text, e.end)
		if at < len(text) && !strings.ContainsRune(",]}", rune(text[at])) {
			return nil, unusual(len(splitLines(text[:at+1])))
		}
	}
	return nil, ErrUnreadable
}

func unquote(token string) string {
	name := token
	if token[0] == '\'' || token[0] == '"' && json.Unmarshal([]byte(token), &name) != nil {
		_ = yaml.Unmarshal([]byte(token), &name) // the parser has accepted this token already
	}
	return name
}

// skipSpace passes white space and comments.
func skipSpace(text string, at int) int {
	for at < len(text) {
		switch size := breakAt(text, at); {
		case size > 0:
			at += size
		case text[at] == '#':
			at = nextLine(text, at)
		case text[at] == ' ' || text[at] == '\t':
			at++
		default:
			return at
		}
	}
	return at
}

// skipProperties passes white space, comments, anchors and tags.
func skipProperties(text string, at int) int {
	for at = skipSpace(text, at); at < len(text) && (text[at] == '&' || text[at] == '!'); at = skipSpace(text, at) {
		for at < len(text) && !strings.ContainsRune(" \t\r\n,]}", rune(text[at])) {
			at++
		}
	}
	return at
}

// skipValue returns the end of the flow value that starts at text[at].
func skipValue(text string, at int) int {
	at = skipProperties(text, at)
	if at == len(text) || text[at] != '{' && text[at] != '[' {
		return skipScalar(text, at, true)
	}
	for depth := 0; at < len(text); at = skipProperties(text, at) {
		switch text[at] {
		case '{', '[':
			depth++
			at++
		case '}', ']':
			at++
			depth--
			if depth == 0 {
				return at
			}
		case ',', ':':
			at++
		default:
			at = max(at+1, skipScalar(text, at, true))
		}
	}
	return at
}

// skipScalar returns the end of the scalar that starts at text[at].
func skipScalar(text string, at int, flow bool) int {
	if at < len(text) && (text[at] == '"' || text[at] == '\'') {
		quote := text[at]
		for at++; at < len(text); at++ {
			switch {
			case quote == '"' && text[at] == '\\', quote == '\'' && strings.HasPrefix(text[at:], "''"):
				at++
			case text[at] == quote:
				return at + 1
			}
		}
		return len(text)
	}
	end := at
	for ; at < len(text); at++ {
		switch c := text[at]; {
		case flow && strings.ContainsRune(",[]{}", rune(c)),
			c == ':' && isBlank(text[at+1:min(at+2, len(text))]),
			c == '#' && at > end:
			return end
		case !isBlank(text[at : at+1]):
			end = at + 1
		}
	}
	return end
}

// appendToFlow adds an entry after the last, on a line of its own if that one has its own.
func (d *Document) appendToFlow(c *collection, key string, value func(margin string) (string, bool)) patch {
	if len(c.entries) == 0 {
		margin, before, after := d.marginAt(c.open), "", ""
		if d.json && !c.list {
			before, after = "\n"+margin+d.unit(), "\n"+margin
			margin += d.unit()
		}
		return flowPatch(c.open+1, c.open+1, before+key, after, margin, value)
	}
	last := c.entries[len(c.entries)-1]
	margin, comma := d.marginAt(last.start), ","
	if d.text[last.end-1] == ':' {
		comma = " ," // or it would be part of the key
	}
	if !d.startsLine(last.start) {
		return flowPatch(last.end, last.end, comma+" "+key, "", margin, value)
	}
	// A comment after the last entry stays on its line.
	lineEnd := last.end + strings.IndexAny(d.text[last.end:], "\r\n")
	if lineEnd > c.close {
		lineEnd = last.end
	}
	rest, after := d.text[last.end:lineEnd], ""
	if strings.HasPrefix(strings.TrimSpace(rest), ",") {
		comma, after = "", ","
	}
	return flowPatch(last.end, lineEnd, comma+rest+"\n"+margin+key, after, margin, value)
}

func flowPatch(from, to int, before, after, margin string, value func(margin string) (string, bool)) patch {
	text, asTyped := value(margin)
	p := patch{from: from, to: to, text: before + text + after, body: -1, margin: margin}
	if asTyped {
		p.body = len(before)
	}
	return p
}

func (d *Document) startsLine(at int) bool { return isBlank(d.text[d.lineStart(at):at]) }

// removeFromFlow takes out an entry and one comma. Comments around it stay.
func (d *Document) removeFromFlow(c *collection, e *entry) patch {
	from, to, kept := e.start, e.end, ""
	index := slices.Index(c.entries, e)
	if next := skipSpace(d.text, e.end); d.text[next] == ',' {
		to = next + 1
		kept = d.text[e.end:next]
		if isBlank(kept) {
			kept = ""
		}
	} else if index > 0 {
		comma := skipSpace(d.text, c.entries[index-1].end)
		from, kept = comma, d.text[comma+1:e.start]
		if isBlank(kept) {
			return patch{from: from, to: to}
		}
		kept = strings.TrimRight(kept, " \t")
		if rest := nextLine(d.text, to); isBlank(d.text[to:rest]) {
			to = rest
		}
		return patch{from: from, to: to, kept: kept}
	}
	if kept == "" && d.startsLine(from) && isBlank(d.text[to:nextLine(d.text, to)]) {
		return patch{from: d.lineStart(from), to: nextLine(d.text, to)}
	}
	if index+1 < len(c.entries) && d.text[to] == ' ' {
		to++
	}
	return patch{from: from, to: to, kept: kept}
}
