package secret

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf16"

	"github.com/mcptool/mcptool/internal/value"
)

// spellings returns text as the usual URL and JSON encoders write it.
func spellings(text string) []string {
	query := url.QueryEscape(text)
	spaced := strings.ReplaceAll(query, "+", "%20")
	unescapeMarks := strings.NewReplacer("%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*")
	all := []string{text}
	for _, escaped := range []string{
		query, spaced, unescapeMarks.Replace(spaced), strings.ReplaceAll(spaced, "%2F", "/"),
		url.PathEscape(text), (&url.URL{Path: text}).EscapedPath(),
	} {
		all = append(all, escaped, lowerEscapes(escaped))
	}
	forHTML, _ := json.Marshal(text)
	for _, quoted := range [][]byte{value.AppendString(nil, text), forHTML} {
		escaped := string(quoted[1 : len(quoted)-1])
		for _, form := range []string{escaped, asciiOnly(escaped)} {
			all = append(all, form, strings.ReplaceAll(form, "/", `\/`))
		}
	}
	return all
}

func lowerEscapes(escaped string) string {
	parts := strings.Split(escaped, "%")
	for i := 1; i < len(parts); i++ {
		parts[i] = strings.ToLower(parts[i][:2]) + parts[i][2:]
	}
	return strings.Join(parts, "%")
}

func asciiOnly(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < 0x80 {
			out.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
