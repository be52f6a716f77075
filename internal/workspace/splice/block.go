package splice

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// afterKey returns the patch whose text is head, then the snippet as the value of a key with
// that margin. comment ends the key's line.
func afterKey(head, comment string, s Snippet, margin, innerMargin string) patch {
	if s.inline() {
		text := indent(s.text, margin)
		first := strings.IndexByte(text, '\n')
		return patch{text: head + " " + text[:first] + comment + text[first:], body: len(head) + 1, margin: margin}
	}
	return below(head+comment+"\n", s, innerMargin)
}

func below(head string, s Snippet, margin string) patch {
	if s.text[0] != '\n' {
		head += margin
	}
	return patch{text: head + indent(s.text, margin), body: len(head), margin: margin}
}

// appendToBlock adds a key after the last. A blank line sets it off where that is the file's habit.
func (d *Document) appendToBlock(c *collection, key string, s Snippet, depth int) patch {
	at, margin, gap := c.close, "", ""
	if count := len(c.entries); count > 0 {
		last := c.entries[count-1]
		at, margin = last.end, d.marginAt(last.key)
		spaced := depth <= 1 && !s.inline()
		if count > 1 && depth > 0 {
			spaced = slices.ContainsFunc(splitLines(d.text[c.entries[count-2].end:last.start]), isBlank)
		}
		if spaced && !keepsBlanks().MatchString(d.text[last.start:last.end]) {
			gap = "\n"
		}
	}
	p := afterKey(gap+margin+Format(key)+":", "", s, margin, margin+d.unit())
	p.from, p.to = at, at
	return p
}

// commentsIn returns the comments and blank lines in the text of a value, each on a line of its own.
func commentsIn(text string, n *yaml.Node) string {
	scalar := n.Kind == yaml.ScalarNode
	if scalar && n.Style&^yaml.TaggedStyle != 0 {
		return "" // in quotes or a block scalar, a # is text
	}
	var comments strings.Builder
	for _, line := range splitLines(withLineFeeds(text)) {
		if isComment(line) || isBlank(line) {
			comments.WriteString(line)
		} else if at := strings.Index(strings.ReplaceAll(line, "\t", " "), " #"); scalar && at >= 0 {
			comments.WriteString(marginOf(line) + line[at+1:])
		}
	}
	return comments.String()
}

// replaceInBlock gives an entry another value. With keepComment, the comments after and below its key stay.
func (d *Document) replaceInBlock(e *entry, s Snippet, keepComment bool) patch {
	margin := d.marginAt(e.key)
	inner := margin + d.unit()
	if old := contentMargin(d.text[e.value:e.end]); e.below && len(old) > len(margin) {
		inner = old
	}
	keyLine := d.text[:nextLine(d.text, e.colon)]
	comments := ""
	if keepComment {
		comments = commentsIn(d.text[len(keyLine):e.end], e.node)
	}
	var p patch
	if e.below && (!keepComment || !s.inline() || !isBlank(keyLine[e.colon:])) {
		p = below(comments, s, inner) // an anchor or a comment after the key stays
		p.from = e.value
	} else {
		comment := ""
		if keepComment && !e.below {
			end := skipScalar(keyLine, e.value, false)
			if strings.ContainsAny(keyLine[e.value:e.value+1], "[{") {
				end = skipValue(keyLine, e.value)
			}
			if isComment(keyLine[end:]) {
				comment = strings.TrimRight(keyLine[end:], "\r\n")
			}
		}
		p = afterKey("", comment, s, margin, inner)
		p.from, p.text = e.colon, p.text+comments
	}
	p.to = e.end
	return p
}

// remove takes out an entry, and in a block the blank line that set it off.
func (d *Document) remove(c *collection, e *entry) patch {
	if c.flow {
		return d.removeFromFlow(c, e)
	}
	p := patch{from: e.start, to: e.end}
	index, after := slices.Index(c.entries, e), nextLine(d.text, e.end)
	blankAfter := index < len(c.entries)-1 && isBlank(d.text[e.end:after])
	if index == 0 {
		if blankAfter {
			p.to = after
		}
		return p
	}
	gap := splitLines(d.text[c.entries[index-1].end:e.start])
	if len(gap) > 0 && isBlank(gap[len(gap)-1]) && (blankAfter || index == len(c.entries)-1) {
		p.from -= len(gap[len(gap)-1])
	}
	return p
}
