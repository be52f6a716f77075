//go:build unix

package tunnel

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/mcptool/mcptool/internal/testkit/tunneltest"
)

// paste answers each prompt on a real terminal with the next line.
func paste(t *testing.T, edge *tunneltest.Edge, vault Vault, lines ...string) (screen string, pages []string, err error) {
	keyboard, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer keyboard.Close()
	shown, ended := &transcript{}, make(chan struct{})
	go func() {
		_, _ = io.Copy(shown, keyboard)
		close(ended)
	}()
	opened := make(chan error)
	go func() {
		_, err := open(t, edge, Options{Vault: vault, Terminal: &Terminal{In: tty, Out: tty, OpenBrowser: func(page string) error {
			pages = append(pages, page)
			return nil
		}}})
		opened <- err
	}()
	for i, line := range lines {
		eventually(t, "a prompt", func() bool { return strings.Count(shown.String(), "Paste the authtoken") > i })
		fmt.Fprint(keyboard, line)
	}
	err = <-opened
	tty.Close()
	<-ended
	return shown.String(), pages, err
}

func TestPromptAsksUntilAnAuthtokenWorks(t *testing.T) {
	edge, vault := newEdge(t, ""), memoryVault{}
	screen, pages, err := paste(t, edge, vault, "\r", "''\r", "1\r", badAuthtoken+"\r", "ngrok config add-authtoken '"+tunneltest.Authtoken+"' \r")
	if err != nil {
		t.Fatal(err)
	}
	if vault[authtokenSecret] != tunneltest.Authtoken || !slices.Equal(pages, []string{authtokenPage}) {
		t.Errorf("saved %v, opened %v", vault, pages)
	}
	if !strings.Contains(screen, "ngrok rejected that") || strings.Contains(screen, badAuthtoken) || strings.Contains(screen, tunneltest.Authtoken) {
		t.Errorf("the screen shows %q", screen)
	}
}

func TestInterruptedPromptSavesNothing(t *testing.T) {
	edge, vault := newEdge(t, ""), memoryVault{}
	if _, _, err := paste(t, edge, vault, badAuthtoken+"\r", "\x03"); err == nil || len(vault) != 0 {
		t.Errorf("got %v, saved %v", err, vault)
	}
}
