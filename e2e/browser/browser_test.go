//go:build integration

package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/mcptool/mcptool/internal/testkit"
)

// A browser is real Chromium on the workbench, driven by mouse and keyboard.
// The test fails if the page throws, or breaks its content policy.
type browser struct {
	t   *testing.T
	ctx context.Context
	*testkit.Server
}

func open(t *testing.T, p *testkit.Project, flags ...string) *browser {
	t.Helper()
	server := p.Listen(append([]string{"ui", "--no-open"}, flags...)...)
	b := watchedTab(t, server)
	b.do(chromedp.EmulateViewport(1360, 800), chromedp.Navigate(server.URL+server.LaunchPath()))
	b.see("#status", "")
	return b
}

func watchedTab(t *testing.T, server *testkit.Server) *browser {
	ctx, stop := context.WithCancel(newTab(t))
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Source == "security" {
				t.Errorf("the page said: %s", message)
			}
		}
	}()
	t.Cleanup(func() {
		stop()
		<-done
	})
	return &browser{t, ctx, server}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testkit.Patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// until evaluates an expression until it is truthy, and returns that as JSON.
func (b *browser) until(format string, args ...any) []byte {
	b.t.Helper()
	for i, arg := range args {
		args[i], _ = json.Marshal(arg)
	}
	expression := fmt.Sprintf(format, args...)
	for deadline := time.Now().Add(testkit.Patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if found, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("JSON.stringify(("+expression+") || undefined) ?? ''")); found != "" {
			return []byte(found)
		}
	}
	shown, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
	b.t.Fatalf("gave up waiting for %s\nThe page shows:\n%.3000s", expression, shown)
	return nil
}

// finder is the first visible element that matches a selector and whose text, value or label has a text.
const finder = `[...(document.querySelector("dialog[open]") ?? document).querySelectorAll(%s)].find((e) =>
	e.checkVisibility() && !e.disabled && [e.innerText, e.value, e.ariaLabel].join("\n").includes(%s))`

func (b *browser) see(selector, text string) {
	b.t.Helper()
	b.until("!!"+finder, selector, text)
}

func (b *browser) seeNo(selector, text string) {
	b.t.Helper()
	b.until("!"+finder, selector, text)
}

func (b *browser) click(selector, text string) {
	b.t.Helper()
	var box struct{ X, Y, Width, Height float64 }
	_ = json.Unmarshal(b.until("((e) => e && (e.scrollIntoView({block: 'nearest'}), e.getBoundingClientRect()))("+finder+")", selector, text), &box)
	b.do(chromedp.MouseClickXY(box.X+box.Width/2, box.Y+box.Height/2))
}

func (b *browser) openSection(name string) {
	b.t.Helper()
	b.click("#sections a", name)
	b.see("#sections [aria-current]", name)
}

func (b *browser) keys(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

func (b *browser) ctrl(key string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(key, chromedp.KeyModifiers(chromedp.ModifierCtrl)))
}

// fill types over whatever a field holds.
func (b *browser) fill(selector, text string) {
	b.t.Helper()
	b.click(selector, "")
	b.ctrl("a")
	b.keys(cmp.Or(text, kb.Backspace))
}

// accept presses a dialog's button, and waits for the dialog to close.
func (b *browser) accept(verb string) {
	b.t.Helper()
	b.click("form .end button", verb)
	b.until(`!document.querySelector("dialog")`)
}

func (b *browser) visit(route string) {
	b.t.Helper()
	b.until("location.hash = %s", "#/"+route)
}

const (
	yamlEditor   = `textarea[aria-label="Definition in YAML"]`
	scriptEditor = `textarea[aria-label="Script in TypeScript"]`
)
