//go:build integration

package browser

import (
	"context"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/mcptool/mcptool/internal/testkit"
)

func do(t *testing.T, tab context.Context, steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	if err := chromedp.Do(tab, steps...); err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, tab context.Context, selector, want string) {
	t.Helper()
	if got, err := chromedp.Run(tab, chromedp.Text(chromedp.CSS(selector))); err != nil || !strings.Contains(got, want) {
		t.Fatalf("%s shows %q (%v), want %q", selector, got, err, want)
	}
}

func TestTypeScriptClientIsApprovedInABrowser(t *testing.T) {
	p := testkit.Tools(t, "tools: { whoami: { description: The caller, groups: [default, readers], expr: $caller } }")
	address := testkit.FreeAddress(t)
	flags := []string{"--listen", address, "--public-url", "http://" + address}
	s := p.ServeHTTP(flags...)
	token := strings.TrimSpace(p.Run("token", "create", "ada", "--group", "readers", "--claim", "tier=paid").Want(0).Stdout)
	const ada = `{"claims":{"tier":"paid"},"name":"ada"}`
	n, tab := p.StartNode("oauth.mjs", s.URL+"/mcp/readers"), newTab(t)

	do(t, tab, chromedp.Navigate(n.Send("").Want("visit ")))
	wantText(t, tab, "#client", "<i>Example</i> client")
	wantText(t, tab, "#redirect", "/callback")
	do(t, tab, chromedp.Click(chromedp.CSS("#deny")), chromedp.WaitVisible(chromedp.CSS("#back")))
	n.Want("failed access_denied")

	do(t, tab, chromedp.Navigate(n.Send("").Want("visit ")), chromedp.SendKeys(chromedp.CSS("#token"), "wrong"), chromedp.Click(chromedp.CSS("#approve")))
	wantText(t, tab, "#problem", "wrong, revoked")
	do(t, tab, chromedp.SendKeys(chromedp.CSS("#token"), token+"\r"), chromedp.WaitVisible(chromedp.CSS("#back")))
	n.Want("approved")
	n.Send("").Want("called " + ada)

	s.Stop()
	p.ServeHTTP(flags...)
	n.Send("").Want("called " + ada)
	n.Send("with a dead access token").Want("refreshed " + ada)

	p.Run("token", "revoke", "ada").Want(0)
	testkit.Eventually(t, "the client to be sent back for approval", func() bool { return strings.HasPrefix(n.Send("").Want(""), "visit ") })
}
