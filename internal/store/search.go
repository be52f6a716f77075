package store

import (
	"bytes"
	"cmp"
	"unicode/utf8"

	"github.com/ncruces/go-sqlite3"
)

// The time of SQLite's own searches is the text's length times the pattern's. For values that a
// caller can send that is hours, so the statement would only ever time out.
const maxLikePattern = 1000

// boundSearches limits LIKE and GLOB, and replaces instr and replace with versions that take linear time.
func boundSearches(c *sqlite3.Conn) error {
	c.Limit(sqlite3.LIMIT_LIKE_PATTERN_LENGTH, maxLikePattern)
	const pure = sqlite3.DETERMINISTIC | sqlite3.INNOCUOUS
	return cmp.Or(c.CreateFunction("instr", 2, pure, instr), c.CreateFunction("replace", 3, pure, replace))
}

func instr(result sqlite3.Context, args ...sqlite3.Value) {
	textType, soughtType := args[0].Type(), args[1].Type()
	if textType == sqlite3.NULL || soughtType == sqlite3.NULL {
		return
	}
	text := args[0].RawText()
	at := bytes.Index(text, args[1].RawText())
	if at > 0 && (textType != sqlite3.BLOB || soughtType != sqlite3.BLOB) {
		at = utf8.RuneCount(text[:at])
	}
	result.ResultInt(at + 1)
}

func replace(result sqlite3.Context, args ...sqlite3.Value) {
	if args[0].Type() == sqlite3.NULL || args[1].Type() == sqlite3.NULL {
		return
	}
	text, sought := args[0].RawText(), args[1].RawText()
	if len(sought) > 0 {
		if args[2].Type() == sqlite3.NULL {
			return
		}
		with := args[2].RawText()
		if int64(len(text))+int64(bytes.Count(text, sought))*int64(len(with)-len(sought)) > maxValueSize {
			result.ResultError(sqlite3.TOOBIG)
			return
		}
		text = bytes.ReplaceAll(text, sought, with)
	}
	result.ResultText(string(text))
}
