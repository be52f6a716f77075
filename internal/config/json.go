package config

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	fastjson "github.com/segmentio/encoding/json"
)

// isJSON picks out JSON files. They have their own parser because YAML's refuses some of JSON,
// such as a character escaped as a surrogate pair.
func isJSON(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text))
}

// ParseJSON returns the nodes of JSON that came from elsewhere, or nil if it is not JSON.
func ParseJSON(data []byte) *Node {
	if !json.Valid(data) {
		return nil
	}
	return parseJSON(string(data), &Report{})
}

func parseJSON(text string, report *Report) *Node {
	tokens := fastjson.NewTokenizer([]byte(text))
	top := &Node{Kind: List}
	open := []*Node{top}
	at, offset := Pos{1, 1}, 0
	var key *Node
	for tokens.Next() {
		start := len(text) - tokens.Remaining() - len(tokens.Value)
		at, offset = advance(at, text[offset:start]), start
		parent := open[len(open)-1]
		kind := Scalar
		switch tokens.Delim {
		case ':', ',':
			continue
		case '}', ']':
			dropRepeatedKeys(parent, len(parent.Pairs), report)
			open = open[:len(open)-1]
			continue
		case '{':
			kind = Mapping
		case '[':
			kind = List
		}
		node := &Node{Pos: at, Kind: kind}
		switch {
		case kind != Scalar:
			open = append(open, node)
		case tokens.Value.String():
			node.Text, node.Quoted = string(tokens.String()), true
		default:
			node.Text = string(tokens.Value)
		}
		if len(open) > maxNesting+1 {
			report.Errorf(at, "the file is nested more than %d deep", maxNesting)
			return nil
		}
		switch {
		case parent.Kind == List:
			parent.Items = append(parent.Items, node)
		case key == nil:
			key = node
		default:
			parent.Pairs, key = append(parent.Pairs, Pair{key, node}), nil
		}
	}
	return top.Items[0]
}

// advance returns the place that follows text, which starts at from.
func advance(from Pos, text string) Pos {
	if last := strings.LastIndexByte(text, '\n'); last >= 0 {
		from, text = Pos{from.Line + strings.Count(text, "\n"), 1}, text[last+1:]
	}
	from.Column += utf8.RuneCountInString(text)
	return from
}
