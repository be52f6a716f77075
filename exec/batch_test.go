package exec

import (
	"strings"
	"testing"
)

func TestBatchArgumentsStayText(t *testing.T) {
	for arg, want := range map[string]string{
		"@scope/name": `@scope/name`,
		"":            `""`,
		"a&b":         `"a&b"`,
		`a" & b"&`:    `"a\" "&" b\"&"`,
		`a\"b\|"`:     `"a\\\"b\\"|"\""`,
		`C:\my dir\`:  `"C:\my dir\\"`,
		"%PATH%":      `"%%cd:~,%PATH%%cd:~,%"`,
	} {
		got, err := batchCommandLine(`C:\Program Files\npx.cmd`, []string{arg}, nil)
		want = `cmd.exe /d /e:on /v:off /s /c ""C:\Program Files\npx.cmd" ` + want + `"`
		if got != want || err != nil {
			t.Errorf("%s:\n got %s, %v\nwant %s", arg, got, err, want)
		}
	}
	for arg, want := range map[string]string{"a\nb": "line break", `a" & b`: "unpaired", "%key%": "%KEY%", "%Key:~1%": "%KEY%"} {
		if _, err := batchCommandLine("a.cmd", []string{arg}, []string{"KEY=1"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", arg, err)
		}
	}
	for program, want := range map[string]bool{"npx.CMD": true, "a.bat. .": true, "cmd.exe": false} {
		if isBatchFile(program) != want {
			t.Errorf("isBatchFile(%q) is not %v", program, want)
		}
	}
}
