package secret

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf16"

	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/value"
)

// Masked stands in for a secret.
const Masked = "[masked]"

const (
	// Masking a shorter value would also mask ordinary words.
	minMaskedLength = 8
	// The start of a secret that was cut short is masked from this length on.
	minMaskedStart = 4
	// A secret that rotates for months must not slow every call.
	maxRemembered = 500
)

// A Vault resolves references and masks their values. The zero Vault is ready to use.
type Vault struct {
	mu        sync.Mutex
	values    []string                 // least recently used first
	spellings atomic.Pointer[[]string] // longest first
}

// Remember masks text from now on.
func (v *Vault) Remember(text string) {
	text = strings.TrimSpace(text)
	if len(text) < minMaskedLength {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if i := slices.Index(v.values, text); i >= 0 {
		v.values = append(slices.Delete(v.values, i, i+1), text)
		return
	}
	v.values = append(v.values[max(0, len(v.values)+1-maxRemembered):], text)
	var all []string
	for _, known := range v.values {
		all = append(all, spellings(known)...)
	}
	slices.SortFunc(all, func(a, b string) int {
		if len(a) != len(b) {
			return len(b) - len(a)
		}
		return strings.Compare(a, b)
	})
	all = slices.Compact(all)
	v.spellings.Store(&all)
}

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

// Mask returns text without the secrets that it holds. Mask before cutting text: half a secret is not found.
func (v *Vault) Mask(text string) string {
	if known := v.spellings.Load(); known != nil {
		for _, spelling := range *known {
			text = strings.ReplaceAll(text, spelling, Masked)
		}
	}
	return text
}

// MaskMessage is Mask for a message, in which phrase.Shorten may have cut a secret short.
func (v *Vault) MaskMessage(text string) string {
	known := v.spellings.Load()
	if known == nil {
		return text
	}
	pieces := strings.Split(v.Mask(text), phrase.Ellipsis)
	for i, piece := range pieces[:len(pieces)-1] {
		longest := minMaskedStart - 1
		for _, spelling := range *known {
			for length := min(len(spelling), len(piece)); length > longest; length-- {
				if strings.HasSuffix(piece, spelling[:length]) {
					longest, pieces[i] = length, piece[:len(piece)-length]+Masked
				}
			}
		}
	}
	return strings.Join(pieces, phrase.Ellipsis)
}

// MaskJSON is Mask for JSON, which stays JSON. It does not change data.
func (v *Vault) MaskJSON(data []byte) []byte {
	known := v.spellings.Load()
	if known == nil || len(data) == 0 {
		return data
	}
	holdsAny := func(text []byte) bool {
		return slices.ContainsFunc(*known, func(spelling string) bool { return bytes.Contains(text, []byte(spelling)) })
	}
	if bytes.IndexByte(data, '\\') < 0 && !holdsAny(data) {
		return data
	}
	var out []byte
	copied := 0
	r := value.NewReader(data)
	for r.Next() {
		if len(r.Token()) < minMaskedLength {
			continue
		}
		text := r.Token()
		if bytes.IndexByte(text, '\\') >= 0 {
			text = r.Text()
		} else if text[0] == '"' {
			text = text[1 : len(text)-1] // Text would change a secret that is not UTF-8
		}
		if holdsAny(text) {
			out = value.AppendString(append(out, data[copied:r.Offset()]...), v.Mask(string(text)))
			copied = r.Offset() + len(r.Token())
		}
	}
	if r.Err() != nil {
		return []byte(v.Mask(string(data)))
	}
	if out == nil {
		return data
	}
	return append(out, data[copied:]...)
}
