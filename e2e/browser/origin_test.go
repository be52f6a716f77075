//go:build integration

package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/mcptool/mcptool/internal/testkit"
)

// clientPage reads a challenge, then opens a session, calls a tool in it and ends it.
const clientPage = `<script type="module">
const url = %q, headers = {"content-type": "application/json", accept: "application/json, text/event-stream"};
const post = (method, params) => fetch(url, {method: "POST", headers, body: JSON.stringify({jsonrpc: "2.0", id: 1, method, params})});
const seen = [];
try {
  seen.push((await post("ping")).headers.get("www-authenticate").split(" ")[0]);
  headers.authorization = "Bearer " + %q;
  const opened = await post("initialize", {protocolVersion: "2025-11-25", capabilities: {}, clientInfo: {name: "page", version: "1"}});
  headers["mcp-session-id"] = opened.headers.get("mcp-session-id");
  headers["mcp-protocol-version"] = "2025-11-25";
  seen.push((await (await post("tools/call", {name: "greet"})).json()).result.content[0].text);
  seen.push((await fetch(url, {method: "DELETE", headers})).status);
} catch (error) {
  seen.push(error);
}
document.body.append(Object.assign(document.createElement("p"), {id: "seen", textContent: seen.join(" ")}));
</script><body>`

func TestAPageOfAnotherOriginUsesThePublicURL(t *testing.T) {
	address := testkit.FreeAddress(t)
	s := testkit.Tools(t, "tools: { greet: { description: Greet, mock: hello } }").ServeHTTP("--listen", address, "--public-url", "http://"+address)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, clientPage, s.URL+"/mcp", s.Token)
	}))
	defer site.Close()
	tab := newTab(t)
	do(t, tab, chromedp.Navigate(site.URL))
	wantText(t, tab, "#seen", "Bearer hello 204")
}
