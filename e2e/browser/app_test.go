//go:build integration

package browser

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/evanw/esbuild/pkg/api"

	"github.com/mcptool/mcptool/internal/testkit"
)

// serveHost serves e2e/node/host.mjs as a page, with the MCP server at its /mcp.
func serveHost(t *testing.T, server *testkit.Server) string {
	built := api.Build(api.BuildOptions{
		EntryPoints: []string{filepath.Join(testkit.Root(), "e2e", "node", "host.mjs")}, Bundle: true, Format: api.FormatESModule,
	})
	if len(built.Errors) > 0 {
		t.Fatal(built.Errors[0].Text)
	}
	target, _ := url.Parse(server.URL)
	routes := http.NewServeMux()
	routes.Handle("/mcp", &httputil.ReverseProxy{Transport: server.Visitor, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Header.Del("Origin")
	}})
	routes.HandleFunc("/host.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		_, _ = w.Write(built.OutputFiles[0].Contents)
	})
	routes.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><style>body { margin: 0 } iframe { width: 100%; border: 0 }</style><body><script type="module" src="host.js"></script>`)
	})
	host := httptest.NewServer(routes)
	t.Cleanup(host.Close)
	return host.URL
}

// frame returns the page's sandboxed frame, which Chromium runs as a target of its own.
func (b *browser) frame() *browser {
	b.t.Helper()
	inner := *b
	testkit.Eventually(b.t, "the frame", func() bool {
		targets, _ := chromedp.Targets(b.ctx)
		for _, target := range targets {
			if target.Type == "iframe" {
				ctx, detach := chromedp.NewContext(b.ctx, chromedp.WithTargetID(target.TargetID), chromedp.WithDetachOnCancel())
				b.t.Cleanup(detach)
				inner.ctx = ctx
				return true
			}
		}
		return false
	})
	return &inner
}

func TestTheOfficialHostShowsTheShopsAppAndTheAppCallsATool(t *testing.T) {
	for name, query := range map[string]string{"sessions": "&sessions", "stateless": ""} {
		t.Run(name, func(t *testing.T) {
			server := testkit.Example(t, "shop").ServeHTTP()
			host := serveHost(t, server)
			b := watchedTab(t, server)
			b.do(chromedp.EmulateViewport(560, 260), chromedp.Navigate(host+"/?tool=search_products"+query))
			b.until(`window.appOnly?.join() === "change_stock"`)
			app := b.frame()
			app.see("#summary", "$177.00 in stock")
			app.see("li", "Sold out")
			// The buttons move until the host has fitted the frame to the page.
			app.until(`innerHeight === document.body.offsetHeight`)

			app.click("button", "Add one Mug")
			app.see("li:last-child", "1 left")
			app.see("#summary", "$186.00 in stock")
			server.Do("POST /api/search_products", `{"text": "mug"}`).Want(200, `"stock":1`)

			b.until(`(bridge.setHostContext({ theme: "dark" }), true)`)
			app.until(`getComputedStyle(document.body).backgroundColor === "rgb(29, 31, 33)"`)
		})
	}
}
