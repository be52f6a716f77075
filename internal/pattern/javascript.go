package pattern

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ForJavaScript spells a regular expression so that JavaScript compiles it with the u flag, as validators of
// JSON Schema do. One that it already compiles is unchanged. ok is false if no such spelling is known.
func ForJavaScript(source string) (spelling string, ok bool) {
	t := translation{rest: source, groups: map[string]bool{}}
	for t.rest != "" {
		if !t.term() {
			return "", false
		}
	}
	if len(t.open) > 0 || slices.ContainsFunc(t.references, func(group string) bool { return !t.groups[group] }) {
		return "", false
	}
	return t.out.String(), true
}

type translation struct {
	rest       string
	out        strings.Builder
	repeatable bool   // a quantifier may come next
	open       []bool // for each open group, whether it is repeatable
	captures   int
	groups     map[string]bool // by name and by number
	references []string
}

var (
	quantifier  = Lazy(`^(?:[*+?]|\{(\d+)(?:,(\d*))?\})\??`)
	groupStart  = Lazy(`^\((?:\?(?:(:)|(<?[=!])|P?<([A-Za-z_$][\w$]*)>))?`)
	reference   = Lazy(`^(?:\\([1-9]\d*)|\\k<([\w$]+)>|\(\?P=(\w+)\))`)
	codePoint   = Lazy(`^\\(?:x([[:xdigit:]]{2})|u([[:xdigit:]]{4})|[xu]\{([[:xdigit:]]{1,6})\})`)
	property    = Lazy(`^\\[pP](?:([A-Z])|\{([\w=]+)\})`)
	controlCode = Lazy(`^\\c[A-Za-z]`)
)

// put writes text in place of the next n bytes.
func (t *translation) put(n int, text string) {
	t.rest = t.rest[n:]
	t.out.WriteString(text)
}

func (t *translation) keep(n int) { t.put(n, t.rest[:n]) }

func (t *translation) term() bool {
	wasRepeatable := t.repeatable
	t.repeatable = false
	if match := quantifier().FindStringSubmatch(t.rest); match != nil {
		least, _ := strconv.Atoi(match[1])
		most, err := strconv.Atoi(match[2])
		t.keep(len(match[0]))
		return wasRepeatable && (err != nil || least <= most)
	}
	if match := reference().FindStringSubmatch(t.rest); match != nil {
		t.references, t.repeatable = append(t.references, match[1]+match[2]+match[3]), true
		if match[3] != "" {
			t.put(len(match[0]), `\k<`+match[3]+`>`)
		} else {
			t.keep(len(match[0]))
		}
		return true
	}
	switch t.rest[:min(2, len(t.rest))] {
	case `\b`, `\B`:
		t.keep(2)
		return true
	case `\A`:
		t.put(2, "^")
		return true
	case `\z`, `\Z`:
		t.put(2, "$")
		return true
	case "{,":
		return false // Python reads a quantifier here, and others read text.
	}
	switch t.rest[0] {
	case '^', '$', '|':
		t.keep(1)
	case '(':
		return t.group()
	case ')':
		if len(t.open) == 0 {
			return false
		}
		t.repeatable, t.open = t.open[len(t.open)-1], t.open[:len(t.open)-1]
		t.keep(1)
	case '[':
		t.repeatable = true
		return t.class()
	case ']':
		return false // It ends a class that JavaScript reads otherwise, such as []a] or [[:alpha:]].
	case '{', '}':
		t.repeatable = true
		t.put(1, `\`+t.rest[:1])
	default:
		t.repeatable = true
		_, ok := t.character(false)
		return ok
	}
	return true
}

// group reads a group's start. Flags, as in (?i), then fail as a quantifier with nothing to repeat.
func (t *translation) group() bool {
	match := groupStart().FindStringSubmatch(t.rest)
	plain, looks, name := match[1] != "", match[2] != "", match[3]
	if t.groups[name] {
		return false
	}
	if name != "" {
		t.groups[name] = true
	}
	if !plain && !looks {
		t.captures++
		t.groups[strconv.Itoa(t.captures)] = true
	}
	t.open = append(t.open, !looks)
	t.put(len(match[0]), strings.Replace(match[0], "?P<", "?<", 1))
	return true
}

func (t *translation) class() bool {
	t.keep(1)
	if strings.HasPrefix(t.rest, "^") {
		t.keep(1)
	}
	for t.rest != "" && t.rest[0] != ']' {
		low, ok := t.character(true)
		if !ok {
			return false
		}
		if len(t.rest) < 2 || t.rest[0] != '-' || t.rest[1] == ']' {
			continue
		}
		if low == manyCharacters {
			t.put(1, `\-`)
			continue
		}
		t.keep(1)
		if high, ok := t.character(true); !ok || high < low {
			return false
		}
	}
	if t.rest == "" {
		return false
	}
	t.keep(1)
	return true
}

// manyCharacters stands for an escape such as \d, which cannot be an end of a range.
const manyCharacters rune = -1

// character reads one character or escape, and returns what it matches.
func (t *translation) character(inClass bool) (r rune, ok bool) {
	r, size := utf8.DecodeRuneInString(t.rest)
	if r != '\\' {
		t.keep(size)
		return r, true
	}
	if match := codePoint().FindStringSubmatch(t.rest); match != nil {
		code, _ := strconv.ParseInt(match[1]+match[2]+match[3], 16, 32)
		t.put(len(match[0]), strings.Replace(match[0], "x{", "u{", 1))
		return rune(code), code <= unicode.MaxRune
	}
	if match := property().FindStringSubmatch(t.rest); match != nil {
		name, known := propertyName(match[1] + match[2])
		t.put(len(match[0]), match[0][:2]+"{"+name+"}")
		return manyCharacters, known
	}
	if match := controlCode().FindString(t.rest); match != "" {
		t.keep(len(match))
		return rune(match[2] % 32), true
	}
	r, size = utf8.DecodeRuneInString(t.rest[1:])
	switch control := strings.IndexRune("btnvfr", r); {
	case size == 0:
		return 0, false
	case control >= 0:
		r = '\b' + rune(control)
	case strings.ContainsRune("dDsSwW", r):
		r = manyCharacters
	case r == '0' && strings.IndexAny(t.rest[2:], "0123456789") != 0:
		r = 0
	case unicode.IsLetter(r) || unicode.IsDigit(r):
		return 0, false
	case !strings.ContainsRune(`^$\.*+?()[]{}|/`, r) && (r != '-' || !inClass):
		t.put(1+size, string(r)) // The u flag forbids an escape that is not needed.
		return r, true
	}
	t.keep(2)
	return r, true
}

// propertyName returns JavaScript's name for a class of Unicode characters.
func propertyName(name string) (spelling string, known bool) {
	isCategory := func(name string) bool { return unicode.Categories[name] != nil || unicode.CategoryAliases[name] != "" }
	switch kind, member, _ := strings.Cut(name, "="); kind {
	case "Script", "sc", "Script_Extensions", "scx":
		return name, unicode.Scripts[member] != nil
	case "General_Category", "gc":
		return name, isCategory(member)
	}
	if unicode.Scripts[name] != nil {
		return "Script=" + name, true
	}
	const binary = "Any ASCII Alphabetic Uppercase Lowercase White_Space ID_Start ID_Continue Emoji Emoji_Component Emoji_Presentation Extended_Pictographic"
	return name, isCategory(name) || slices.Contains(strings.Fields(binary), name)
}
