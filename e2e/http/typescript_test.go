//go:build integration

package http_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/mcptool/mcptool/internal/testkit"
	"github.com/mcptool/mcptool/internal/testkit/browser"
)

// A node is a script of e2e/node, talked to a line at a time.
type node struct {
	t     *testing.T
	stdin io.Writer
	lines chan string
}

func startNode(t *testing.T, p *testkit.Project, script, url string, env ...string) *node {
	command := exec.CommandContext(t.Context(), "node", filepath.Join(testkit.Root(), "e2e", "node", script), url)
	stderr := &testkit.Buffer{}
	command.Env, command.Stderr = append(env, p.Env...), stderr
	stdin, _ := command.StdinPipe()
	stdout, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = command.Wait()
		if t.Failed() {
			t.Logf("node's stderr:\n%s", stderr)
		}
	})
	n := &node{t, stdin, make(chan string, 64)}
	go func() {
		defer close(n.lines)
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			n.lines <- lines.Text()
		}
	}()
	return n
}

func (n *node) send(line string) *node {
	fmt.Fprintln(n.stdin, line)
	return n
}

// want returns what follows start in the next line.
func (n *node) want(start string) string {
	n.t.Helper()
	line := receive(n.t, start, n.lines)
	rest, ok := strings.CutPrefix(line, start)
	if !ok {
		n.t.Fatalf("node printed %q, want %q", line, start)
	}
	return rest
}

func TestTypeScriptClientsOnEachTransport(t *testing.T) {
	const steps = `export default { description: "Steps", async handler(_, ctx) { ctx.progress(1, 2, "half"); await ctx.sleep(600000) } }`
	p := testkit.New(t, testkit.Files{"tools.yaml": shop + "  steps: { script: steps.ts, timeout: 10m }\n", "steps.ts": steps})
	s := p.ServeHTTP()
	n := startNode(t, p, "transports.mjs", s.URL, "MCPTOOL_TOKEN="+s.Token)
	for i, client := range []string{"v2/auto 2026-07-28", "v2/session 2025-11-25", "v2/sse 2025-11-25", "v1/session -", "v1/sse -"} {
		n.want(strings.Fields(client)[0] + " cancelled")
		testkit.Eventually(t, client+" to cancel its call", func() bool { return strings.Count(s.Stderr.String(), "code=cancelled") == i+1 })
		n.send("").want(client + " add half 5")
	}
}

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
	p := testkit.Tools(t, shop)
	address := testkit.FreeAddress(t)
	flags := []string{"--listen", address, "--public-url", "http://" + address}
	s := p.ServeHTTP(flags...)
	token := newToken(p, "ada", "--group", "readers", "--claim", "tier=paid")
	const ada = `{"claims":{"tier":"paid"},"name":"ada"}`
	n, tab := startNode(t, p, "oauth.mjs", s.URL+"/mcp/readers"), browser.New(t)

	do(t, tab, chromedp.Navigate(n.send("").want("visit ")))
	wantText(t, tab, "#client", "<i>Example</i> client")
	wantText(t, tab, "#redirect", "/callback")
	do(t, tab, chromedp.Click(chromedp.CSS("#deny")), chromedp.WaitVisible(chromedp.CSS("#back")))
	n.want("failed access_denied")

	do(t, tab, chromedp.Navigate(n.send("").want("visit ")), chromedp.SendKeys(chromedp.CSS("#token"), "wrong"), chromedp.Click(chromedp.CSS("#approve")))
	wantText(t, tab, "#problem", "wrong, revoked")
	do(t, tab, chromedp.SendKeys(chromedp.CSS("#token"), token+"\r"), chromedp.WaitVisible(chromedp.CSS("#back")))
	n.want("approved")
	n.send("").want("called " + ada)

	s.Stop()
	p.ServeHTTP(flags...)
	n.send("").want("called " + ada)
	n.send("with a dead access token").want("refreshed " + ada)

	p.Run("token", "revoke", "ada").Want(0)
	testkit.Eventually(t, "the client to be sent back for approval", func() bool { return strings.HasPrefix(n.send("").want(""), "visit ") })
}
