package splice

import (
	"encoding/json"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/value"
)

// A Snippet is the text of one value, written as if it stood alone.
type Snippet struct {
	text string // with line feeds, and one at its end
	// Node is what it means. It is nil if it does not parse, or needs an anchor from outside.
	Node *config.Node
	// Problems say why Node is nil, or what was left out of it. Their places are in the snippet.
	Problems []config.Problem
}

// NewSnippet reads the text of one value.
func NewSnippet(text string) Snippet {
	text = withLineFeeds(strings.TrimPrefix(text, "\ufeff"))
	text = dedent(text, len(contentMargin(text)))
	if !keepsBlanks().MatchString(text) {
		lines := splitLines(text)
		for len(lines) > 0 && isBlank(lines[len(lines)-1]) {
			lines = lines[:len(lines)-1]
		}
		text = strings.Join(lines, "")
	}
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	wrapped, margin := "x-value:\n "+indent(text, " "), 1
	if json.Valid([]byte(text)) {
		wrapped, margin = "{\"x-value\":\n"+text+"}", 0
	}
	file, report := config.Parse(config.Location{}, []byte(wrapped))
	s := Snippet{text: text, Node: file.Node.Get("x-value")}
	for _, problem := range report.Problems() {
		if !problem.Warning {
			problem.Line, problem.Column = max(1, problem.Line-1), max(1, problem.Column-margin)
			problem.Snippet = strings.TrimPrefix(problem.Snippet, strings.Repeat(" ", margin))
			s.Problems = append(s.Problems, *problem)
		}
	}
	return s
}

// A SnippetError holds problems whose places are in a snippet.
type SnippetError []config.Problem

func (e SnippetError) Error() string { return e[0].String() }

// HasAnchor reports whether the snippet defines an anchor.
func (s Snippet) HasAnchor() bool { return s.has(func(n *yaml.Node) bool { return n.Anchor != "" }) }

func (s Snippet) hasComment() bool {
	return s.has(func(n *yaml.Node) bool { return n.HeadComment+n.LineComment+n.FootComment != "" })
}

func (s Snippet) has(test func(*yaml.Node) bool) bool {
	var walk func(*yaml.Node) bool
	walk = func(n *yaml.Node) bool { return test(n) || slices.ContainsFunc(n.Content, walk) }
	var document yaml.Node
	return s.Node != nil && yaml.Unmarshal([]byte(s.text), &document) == nil && walk(&document)
}

// inline reports whether the snippet can start on its key's line.
func (s Snippet) inline() bool {
	first := s.text[:nextLine(s.text, 0)]
	if isBlank(first) || isComment(first) || strings.HasPrefix(first, "- ") || first == "-\n" || first[0] == '?' {
		return false
	}
	at := skipProperties(first, 0)
	if at == len(first) {
		return false
	}
	return strings.ContainsRune("{[|>", rune(first[at])) || !strings.HasPrefix(strings.TrimLeft(first[skipScalar(first, at, false):], " "), ":")
}

// inFlow returns the snippet as it can be written inside { }, given the margin of its line.
func (s Snippet) inFlow(d *Document) (func(margin string) (text string, asTyped bool), error) {
	text := strings.TrimSpace(s.text)
	fits := json.Valid([]byte(text))
	if !d.json {
		fits = text != "" && s.inline() && !strings.ContainsAny(text[:1], "|>") && skipValue(text, 0) == len(text)
	}
	switch {
	case fits:
		return func(margin string) (string, bool) { return indent(text, margin), true }, nil
	case len(s.Problems) > 0:
		return nil, SnippetError(s.Problems)
	case s.hasComment():
		return nil, SnippetError{{Message: "this part of the file is written inside { }, where the comments would be lost", Hint: "remove the comments"}}
	case d.json && s.Node.Kind == config.Mapping:
		return func(margin string) (string, bool) { return indent(indentedJSON(s.Node, d.unit()), margin), false }, nil
	case d.json:
		encoded, err := s.Node.MarshalJSON()
		return func(string) (string, bool) { return string(encoded), false }, err
	}
	return func(string) (string, bool) { return Format(s.Node.Value()), false }, nil
}

// under returns the snippet as the value of nested keys.
func (s Snippet) under(keys []string, unit string) Snippet {
	if len(keys) == 0 {
		return s
	}
	text, unit := s.text, strings.ReplaceAll(unit, "\t", "  ") // JSON may indent with tabs
	for i, key := range slices.Backward(keys) {
		if i == len(keys)-1 && s.inline() {
			text = Format(key) + ": " + text
		} else {
			text = Format(key) + ":\n" + unit + indent(text, unit)
		}
	}
	nested := NewSnippet(text)
	if len(s.Problems) > 0 {
		nested.Problems = s.Problems
	}
	return nested
}

// Format returns a value as one line of YAML that reads back the same, also inside { }.
func Format(v any) string {
	var parts []string
	switch v := v.(type) {
	case string:
		return formatString(v)
	case []any:
		for _, item := range v {
			parts = append(parts, Format(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case value.Object:
		for _, member := range v {
			parts = append(parts, Format(member.Key)+": "+Format(member.Value))
		}
		if parts == nil {
			return "{}"
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	}
	encoded, _ := value.Encode(v) // numbers, booleans and null
	return string(encoded)
}

func formatString(text string) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	bare := &config.Node{Kind: config.Scalar, Text: text}
	if text != "" && strings.ContainsAny(text[:1], letters) && strings.Trim(text, letters+"0123456789-./ ") == "" &&
		!strings.HasSuffix(text, " ") && bare.Value() == any(text) {
		return text
	}
	quoted, _ := yaml.Marshal(&yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: strings.ToValidUTF8(text, "\uFFFD")})
	return strings.TrimSuffix(string(quoted), "\n")
}
