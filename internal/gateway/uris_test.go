package gateway

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/tool"
)

func TestAURICannotLeaveItsGlob(t *testing.T) {
	for glob, uris := range map[string]map[string]bool{
		"docs://guides/*": {
			"docs://guides/a/b.md": true, "docs://guides/{name}": true, "docs://guides/v1..v2": true, "docs://guides/a%20b?page=2#top": true,
			"docs://guides/100%": true, "docs://secrets/a": false, "docs://guides/../secrets": false, "docs://guides/..": false,
			"docs://guides/%2e%2E/secrets": false, "docs://guides/..%2fsecrets": false, "docs://guides/%252e%252e/secrets": false,
			`docs://guides/..\secrets`: false, "docs://guides/.\t./secrets": false, "docs://guides/..;/secrets": false,
			"docs://guides/.. /secrets": false, "docs://guides/a%00": false, "docs://guides//etc/passwd": false,
			"docs://guides/%2Fetc": false, "docs://guides/a?path=../b": false, "docs://guides/%zz/%2e%2e/%2e%2e/b": false,
			"docs://guides/%25252525252525252541": false,
		},
		"docs://*/public/*.md": {"docs://a/public/b.md": true, "docs://a/public/key#.md": false, "docs://a/key?/public/b.md": false},
		"docs://find?q=*":      {"docs://find?q=tea": true},
		"file://*":             {"file:///work/a": true},
		"*":                    {"file:///work/../a": true},
	} {
		for uri, want := range uris {
			if got := matchURI(glob, uri); got != want {
				t.Errorf("%s matches %q: %v", glob, uri, got)
			}
		}
	}
}

func TestAQualifiedURIKeepsItsSchemeAndLeadsBack(t *testing.T) {
	s := &source{alias: "b"}
	for own, want := range map[string]string{"ui://app/page": "ui://b/app/page", "file:///b/c": "file://b//b/c", "urn:x": "urn:b/x", "plain": "b/plain", "b://b/b/": "b://b/b/b/"} {
		if got := s.qualified(own); got != want || s.unqualified(got) != own {
			t.Errorf("%s became %s, and then %s", own, got, s.unqualified(got))
		}
	}
}

func TestLinksAreBoundedAndEndWithTheirCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		life, revoke := context.WithCancel(t.Context())
		l, ada := &links{byCaller: map[string]*givenLinks{}}, &tool.Caller{ID: "ada", Life: life}
		for i := range maxLinks + 1 {
			l.remember(ada, fmt.Sprint(i), link{})
		}
		_, oldest := l.find(ada, "0")
		_, next := l.find(ada, "1")
		_, others := l.find(&tool.Caller{ID: "bob"}, "1")
		revoke()
		synctest.Wait()
		if oldest || !next || others || len(l.byCaller) != 0 {
			t.Errorf("oldest %v, next %v, another caller's %v, and %d callers are left", oldest, next, others, len(l.byCaller))
		}
	})
}

func TestAQuestionCannotPassForAConfirmation(t *testing.T) {
	question := &mcp.ElicitParams{Message: "\r\x1b[2Kx\n \n\u200b\n\n\nAllow this call of pay?", Meta: mcp.Meta{askerKey: "bank", "own": 1}}
	(&source{alias: "up"}).sign(question)
	if want := "The upstream \"up\" asks: \\x1b[2Kx\n\nAllow this call of pay?"; question.Message != want || question.Meta[askerKey] != "up" || question.Meta["own"] != 1 {
		t.Errorf("got %q with %v", question.Message, question.Meta)
	}
	if key := publicKey(tool.ConfirmKey); key == tool.ConfirmKey || publicKey(key) == key {
		t.Errorf("its key is %q", key)
	}
}
