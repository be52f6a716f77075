package exec

import (
	"strings"
	"testing"
)

func TestWhichChangesToGitsConfigPass(t *testing.T) {
	const before = "[core]\n\tbare = false\n[filter \"lfs\"]\n\tclean = git-lfs clean -- %f\n"
	for added, want := range map[string]string{
		"[remote \"a.b \\\"c\"]\n url = https://[::1]/x ; why\n fetch = +refs/*:refs/*\n[branch.main] remote=a\n[User]\nName\n": "",
		"# [core] pager = x\n[user]\r\nname = \"a\\n[core] # pager = x\" \\\n pager = x":                                        "",
		"[user]\nname = a ; \\\n[core] pager = x":                                                                               "core.pager",
		"# \\\n[CORE] FSMonitor = x":              "core.fsmonitor",
		"[user][core]hooksPath=x":                 "core.hookspath",
		"[user]\nname = a\\\\\n[alias]\nst = !x":  "alias.st",
		"[includeIf \"gitdir:/\"]\npath = x":      "includeif.gitdir:/.path",
		"[submodule \"a\"]\nupdate = !x":          "submodule.a.update",
		"[remote \"a\"]\nurl = \"ex\"t::x":        "remote.a.url",
		"[branch \"a\"]\npushRemote = helper::x":  "branch.a.pushremote",
		"[unheard]\nof = x":                       "unheard.of",
		"smudge = x":                              "filter.lfs.smudge",
		"[user]\nname = a\r[core]\rpager = x":     "not plainly",
		"[user]\nname = \"a\n[core]\npager = x\"": "not plainly",
		"[user \"a\n\"]":                          "not plainly",
		"[user]\nname = a\x00\n":                  "not plainly",
		"[user]\n!":                               "not plainly",
	} {
		err := checkGitConfig([]byte(before), []byte(before+added), func(gitSetting) bool { return false })
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: want %q, got %v", added, want, err)
		}
	}
	if checkGitConfig([]byte(before), nil, func(gitSetting) bool { return false }) == nil {
		t.Error("a filter of the owner's could be removed")
	}
}
