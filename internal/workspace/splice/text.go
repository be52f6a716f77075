package splice

import (
	"bytes"
	"errors"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// A form is how a file spells its text.
type form struct {
	encoding     encoding.Encoding
	newline      string
	unterminated bool // its last line has no line break
}

func decode(data []byte) (string, form, error) {
	f := form{encoding: encoding.Nop, newline: "\n"}
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		f.encoding = unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		f.encoding = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		f.encoding = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	text, err := config.DecodeText(data)
	if err != nil || strings.ToValidUTF8(text, "") != text || text != "" && !bytes.Equal(f.encode(text), data) {
		return "", f, errors.New("some of its bytes are not text: save it as UTF-8")
	}
	if at := strings.IndexAny(text, "\r\n"); at >= 0 {
		f.newline = text[at : at+breakAt(text, at)]
	}
	f.unterminated = text != "" && !strings.ContainsAny(text[len(text)-1:], "\r\n")
	if f.unterminated {
		text += f.newline
	}
	return text, f, nil
}

func (f form) encode(text string) []byte {
	if f.unterminated {
		text = strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
	}
	data, _ := f.encoding.NewEncoder().Bytes([]byte(text)) // Unicode encoders take any text
	return data
}

// Text returns any text file as an editor shows it: with line feeds, and one at its end.
func Text(data []byte) (string, error) {
	text, _, err := decode(data)
	return withLineFeeds(text), err
}

// Rewrite returns a text file with other text, in its own encoding and line breaks.
// Lines that stay at its start and at its end keep their bytes.
func Rewrite(data []byte, text string) ([]byte, error) {
	before, f, err := decode(data)
	if err != nil {
		return nil, err
	}
	text = withLineFeeds(strings.TrimPrefix(text, "\ufeff"))
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	old, typed := splitLines(before), splitLines(f.withNewlines(text))
	keep := func(i, j int) bool {
		same := withLineFeeds(old[i]) == withLineFeeds(typed[j])
		if same {
			typed[j] = old[i]
		}
		return same
	}
	shared, head := min(len(old), len(typed)), 0
	for head < shared && keep(head, head) {
		head++
	}
	for tail := 1; head+tail <= shared && keep(len(old)-tail, len(typed)-tail); {
		tail++
	}
	// A new last line keeps its break, which in a block scalar is part of the value.
	f.unterminated = f.unterminated && shared > 0 && keep(len(old)-1, len(typed)-1)
	return f.encode(strings.Join(typed, "")), nil
}

func (f form) withNewlines(text string) string { return strings.ReplaceAll(text, "\n", f.newline) }

func withLineFeeds(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// breakAt returns the length of the line break at text[i], or 0. The YAML parser counts the
// three Unicode breaks too, so a line that follows one must be indented like any other.
func breakAt(text string, i int) int {
	if c := text[i]; c > '\r' && c < 0xc2 {
		return 0
	}
	for _, mark := range [...]string{"\n", "\r\n", "\r", "\u0085", "\u2028", "\u2029"} {
		if strings.HasPrefix(text[i:], mark) {
			return len(mark)
		}
	}
	return 0
}

// nextLine returns the start of the line after the one that holds text[i].
func nextLine(text string, i int) int {
	for ; i < len(text); i++ {
		if size := breakAt(text, i); size > 0 {
			return i + size
		}
	}
	return len(text)
}

func lineStartsOf(text string) []int {
	starts := []int{0}
	for start := nextLine(text, 0); start < len(text); start = nextLine(text, start) {
		starts = append(starts, start)
	}
	return starts
}

// unitOf returns the first indentation in text.
func unitOf(text string) string {
	for start := 0; start < len(text); {
		end := nextLine(text, start)
		if line := text[start:end]; !isBlank(line) && !isComment(line) && marginOf(line) != "" {
			return marginOf(line)
		}
		start = end
	}
	return "  "
}

// splitLines returns the lines of text with their breaks.
func splitLines(text string) []string {
	var lines []string
	for text != "" {
		end := nextLine(text, 0)
		lines, text = append(lines, text[:end]), text[end:]
	}
	return lines
}

func isBlank(line string) bool { return strings.Trim(line, " \t\r\n") == "" }

func isComment(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, " \t"), "#") }

func marginOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// indent puts margin before each line of text but the first, and leaves empty lines empty.
func indent(text, margin string) string {
	lines := splitLines(text)
	for i, line := range lines {
		if i > 0 && line != "\n" {
			lines[i] = margin + line
		}
	}
	return strings.Join(lines, "")
}

// dedent takes up to width characters of margin off each line.
func dedent(text string, width int) string {
	lines := splitLines(text)
	for i, line := range lines {
		lines[i] = line[min(width, len(marginOf(line))):]
	}
	return strings.Join(lines, "")
}

// contentMargin returns the margin of the first line that is neither blank nor a comment.
func contentMargin(text string) string {
	for start := 0; start < len(text); {
		end := nextLine(text, start)
		if line := text[start:end]; !isBlank(line) && !isComment(line) {
			return marginOf(line)
		}
		start = end
	}
	return ""
}
