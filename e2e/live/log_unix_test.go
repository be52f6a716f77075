//go:build unix

package live

import (
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/creack/pty"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestTheLogIsPrivateAndHoldsNoSecret(t *testing.T) {
	t.Parallel()
	const key = `s3cret/"key"+0123456789`
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "bad key "+r.Header.Get("X-Key")+" or "+url.QueryEscape(r.Header.Get("X-Key")), http.StatusUnauthorized)
	}))
	defer api.Close()
	p := testkit.Tools(t, loggedTools+`  fetch: { description: Fetches, http: { api: shop, request: GET /items } }
apis:
  shop: { base_url: "`+api.URL+`", headers: { X-Key: "${env:SHOP_KEY}" } }
`)
	p.Env = append(p.Env, "SHOP_KEY="+key)
	c := p.Serve()
	sent, _ := json.Marshal(map[string]string{"text": key})
	c.WantError("fetch", "", "[masked]")
	c.Call("echo", string(sent))
	// This one is cut in the middle of the secret.
	c.Call("echo", `{"text":"`+strings.Repeat("x", 2030)+string(sent[9:len(sent)-2])+strings.Repeat("x", 70_000)+`"}`)
	testkit.Eventually(t, "the log", func() bool { return len(readLog(p)) == 3 })

	wantNowhereInData(p, "s3cret")
	check(t, filepath.WalkDir(p.Path(".mcptool"), func(path string, entry fs.DirEntry, err error) error {
		if info, _ := entry.Info(); info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
	if strings.Contains(c.Stderr.String(), "s3cret") {
		t.Errorf("stderr: %s", c.Stderr)
	}
}

func TestAFullDiskFailsNoCall(t *testing.T) {
	t.Parallel()
	for _, blocks := range []string{"0", "200"} {
		p := testkit.Tools(t, loggedTools)
		command := p.Command("serve", "-c", "tools.yaml")
		command.Path, command.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f ` + blocks + ` && exec "$@"`, "sh"}, command.Args...)
		c := testkit.Launch(t, command, testkit.ClientOptions{})
		text := strings.Repeat("x", 20_000)
		testkit.Eventually(t, "the disk to fill", func() bool {
			c.Want("echo", `{"text":"`+text+`"}`, text)
			return strings.Contains(c.Stderr.String(), "not being logged")
		})
		c.Want("add", `{"a":1}`, "2")
		check(t, c.Close())
		p.Run("call", "add", "a=5").Want(0)
		wantLogged(p, "add", "-n", "1")
	}
}

func onTerminal(p *testkit.Project, columns uint16, args ...string) string {
	p.T.Helper()
	command := p.Command(args...)
	terminal, err := pty.StartWithSize(command, &pty.Winsize{Cols: columns, Rows: 24})
	check(p.T, err)
	defer terminal.Close()
	shown, _ := io.ReadAll(terminal) // Linux ends a terminal's output with an error
	check(p.T, command.Wait())
	return strings.ReplaceAll(string(shown), "\r\n", "\n")
}

func TestCallersCannotDriveTheTerminal(t *testing.T) {
	t.Parallel()
	const controls = "\x1b]0;title\x07\x1b[2J\u009b31m\x7f\u202e\r\b\nforged"
	p := testkit.Tools(t, loggedTools)
	client := mcp.NewClient(&mcp.Implementation{Name: controls, Version: controls}, nil)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: p.Command("serve")}, nil)
	check(t, err)
	for _, name := range []string{"echo", "fail", controls} {
		_, _ = session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: map[string]any{"text": controls}})
	}
	check(t, session.Close())

	ownColours := regexp.MustCompile(`\x1b\[(0|1|2|31|32|33)m`)
	for _, args := range [][]string{{"logs"}, {"logs", "--full"}, {"logs", "--json"}, {"import", "calls"}} {
		shown := ownColours.ReplaceAllString(onTerminal(p, 200, args...), "")
		obeyed := strings.ContainsFunc(shown, func(r rune) bool { return r != '\n' && unicode.IsControl(r) || r == '\u202e' })
		if obeyed || strings.Contains(shown, "\nforged") || strings.Count(shown, "forged") < 4 {
			t.Errorf("%s shows %q", args, shown)
		}
	}
	var arguments struct{ Text string }
	check(t, json.Unmarshal(readLog(p)[0].Arguments, &arguments))
	if arguments.Text != controls {
		t.Errorf("--json changed the text to %q", arguments.Text)
	}
}

func TestLogsFitsTheTerminal(t *testing.T) {
	t.Parallel()
	p := testkit.Tools(t, loggedTools)
	text := strings.Repeat("漢", 100)
	p.Run("call", "echo", "text="+text).Want(0)
	if shown := onTerminal(p, 45, "logs"); !strings.Contains(shown, "\x1b[32mok") || !strings.HasSuffix(shown, " "+strings.Repeat("漢", 20)+"…\n") {
		t.Errorf("shown: %q", shown)
	}
	if shown := onTerminal(p, 45, "logs", "--full"); strings.Count(shown, text) != 2 {
		t.Errorf("with --full: %q", shown)
	}
	if piped := p.Run("logs").Stdout; strings.Count(piped, text) != 2 || strings.Contains(piped, "\x1b") {
		t.Errorf("in a pipe: %q", piped)
	}
}
