package exec

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// These are what programs print when they are refused, less a first letter whose case varies.
var (
	filePhrases    = []string{"ermission denied", "peration not permitted", "ead-only file system", "resource busy", "cross-device link", "EACCES", "EPERM", "EROFS"}
	networkPhrases = []string{
		"etwork is unreachable", "ould not resolve", "ailure in name resolution", "ame or service not known", "nodename nor servname",
		"dial udp", "UnknownHostException", "EAI_AGAIN", "ENOTFOUND", "ENETUNREACH",
	}
	gitAddPhrases = []string{"can only add regular files", "unable to index file", "unsupported file type"}
)

// explain says what the sandbox may have to do with what a command printed to stderr.
func explain(stderr []byte, m mechanism, p Policy, l *layout) string {
	mentions := func(phrases []string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return bytes.Contains(stderr, []byte(phrase)) })
	}
	var sentences []string
	if mentions(filePhrases) {
		sentences = append(sentences, fmt.Sprintf("The sandbox (%s) lets commands write only to %s, $HOME and $TMPDIR, and keeps excluded and protected paths from them.", m.name(), few(l.writable)))
		sentences = append(sentences, m.caveats(l)...)
	}
	if mentions(gitAddPhrases) && len(l.hidden) > 0 {
		sentences = append(sentences, "Git cannot read an excluded file. If it tracks one, git update-index --skip-worktree FILE makes it pass over that.")
	}
	if mentions(networkPhrases) && !p.Network.Open {
		sentences = append(sentences, "In the sandbox, only allowed hosts can be reached, and only through the proxy in $HTTPS_PROXY. "+p.advise("HOST"))
	}
	return strings.Join(sentences, " ")
}

func (p Policy) advise(host string) string {
	return strings.ReplaceAll(p.NetworkAdvice, "%q", `"`+host+`"`)
}

// few lists the first of some paths, and counts the rest.
func few(paths []string) string {
	const most = 3
	if len(paths) <= most {
		return strings.Join(paths, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(paths[:most], ", "), len(paths)-most)
}
