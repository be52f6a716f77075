package clients

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

type tomlFormat struct{}

func (tomlFormat) decode(text string) (map[string]any, error) {
	data := map[string]any{}
	err := toml.Unmarshal([]byte(text), &data)
	if err == nil {
		return data, nil
	}
	place := ""
	if positioned, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := positioned.Position()
		place = fmt.Sprintf("line %d, column %d: ", line, column)
	}
	return nil, errors.New("not valid TOML: " + place + strings.TrimPrefix(err.Error(), "toml: "))
}

// edit cuts out each header and key of the old entry, leaving the comments among them, and writes the new entry
// where the old one's header stood, or else at the end.
func (tomlFormat) edit(text, section, name string, e entry) (string, error) {
	table, err := tomlTable(section, name, e)
	if err != nil {
		return "", err
	}
	newline := lineEnd(text)
	table = strings.ReplaceAll(table, "\n", newline)

	var out strings.Builder
	copied := 0
	for _, s := range statementsUnder(text, []string{section, name}) {
		before := text[copied:s.start]
		if s.header && table == "" {
			before = trimBlankLine(before, newline)
		}
		out.WriteString(before)
		if s.header {
			out.WriteString(table)
			table = ""
		}
		copied = s.end
	}
	edited := out.String() + text[copied:]
	if table != "" && edited != "" {
		edited = strings.TrimSuffix(edited, newline) + newline + newline
	}
	return edited + table, nil
}

// trimBlankLine drops the empty line that set a table apart. lines starts at the start of a line.
func trimBlankLine(lines, newline string) string {
	if lines == newline || strings.HasSuffix(lines, newline+newline) {
		return strings.TrimSuffix(lines, newline)
	}
	return lines
}

func tomlTable(section, name string, e entry) (string, error) {
	if e == nil {
		return "", nil
	}
	var out strings.Builder
	fmt.Fprintf(&out, "[%s.%s]\n", section, name)
	for _, key := range orderedKeys(e) {
		if err := toml.NewEncoder(&out).SetTablesInline(true).Encode(entry{key: e[key]}); err != nil {
			return "", err
		}
	}
	return out.String(), nil
}

// A statement is a header, or a key with its value. It takes in its line's end unless a comment follows it.
type statement struct {
	start, end int
	header     bool
}

// statementsUnder finds the statements that define path and all below it.
func statementsUnder(text string, path []string) []statement {
	var found []statement
	var parser unstable.Parser
	var table []string
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		node := parser.Expression()
		s := statement{header: node.Kind != unstable.KeyValue}
		var key []string
		for parts := node.Key(); parts.Next(); {
			part := parts.Node()
			key = append(key, string(part.Data))
			s.end = int(part.Raw.Offset + part.Raw.Length)
		}
		s.start = strings.LastIndexByte(text[:s.end], '\n') + 1
		if s.header {
			table = key
			s.end = len(text) - len(strings.TrimLeft(text[s.end:], "] \t"))
		} else {
			key = slices.Concat(table, key)
			s.end = int(node.Raw.Offset + node.Raw.Length)
		}
		if len(key) >= len(path) && slices.Equal(key[:len(path)], path) {
			rest := strings.TrimLeft(text[s.end:], " \t\r")
			s.end = len(text) - len(strings.TrimPrefix(rest, "\n"))
			found = append(found, s)
		}
	}
	return found
}
