package exec

import (
	"fmt"
	"strings"
	"testing"
)

func TestSpellings(t *testing.T) {
	for want, paths := range map[string][]string{
		"<nil>":         {`a\b.txt`, `..\a`, `./a`, `D:\a`, `.git`, `null.txt`, `\\files\team\a`, `//FILES/team/a`},
		"network share": {`\\nas\team\a`, `//nas/team`, `\\files\nas`, `\\?\UNC\nas\team`, `\??\UNC\nas\team`, `\\.\pipe\a`, `\\nas`},
		"no folder":     {`C:a`},
		"reserves":      {`NUL`, `a\com1`, `C:\a\CON`, `a.txt:stream`, `a.txt.`, `a\.. `, `a.\b`},
	} {
		for _, path := range paths {
			if got := fmt.Sprint(CheckSpelling(path, []string{`C:\work`, `\\files\team\docs`})); !strings.Contains(got, want) {
				t.Errorf("%s: got %s, want %s", path, got, want)
			}
		}
	}
}
