package install

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/mcptool/mcptool/internal/testkit"
)

const shop = `
name: My shop
tools:
  add: { description: Add, input: { a: number, b: number }, expr: a + b }
apis:
  forge: { base_url: "http://127.0.0.1:1", headers: { Authorization: "token ${env:FORGE_TOKEN}" } }
`

// files gives each client's file, relative to the project.
var files = map[string]string{
	"claude-desktop": "../home/" + map[string]string{"linux": ".config", "darwin": "Library/Application Support", "windows": "AppData"}[runtime.GOOS] +
		"/Claude/claude_desktop_config.json",
	"claude-code": ".mcp.json",
	"cursor":      "../home/.cursor/mcp.json",
	"vscode":      ".vscode/mcp.json",
	"codex":       "../home/.codex/config.toml",
	"gemini":      "../home/.gemini/settings.json",
}

type entry struct {
	Type, Command, URL, HTTPURL string
	Args                        []string
	Env, Headers                map[string]string
	EnvVars                     []string          `toml:"env_vars"`
	EnvHeaders                  map[string]string `toml:"env_http_headers"`
}

func entries(t *testing.T, client, text string) map[string]entry {
	t.Helper()
	var file struct {
		MCPServers map[string]entry `toml:"mcp_servers"`
		Servers    map[string]entry
	}
	var err error
	if client == "codex" {
		err = toml.Unmarshal([]byte(text), &file)
	} else {
		standard, _ := hujson.Standardize([]byte(text))
		err = json.Unmarshal(standard, &file)
	}
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	if client == "vscode" {
		return file.Servers
	}
	return file.MCPServers
}

func installed(t *testing.T, p *testkit.Project, client, name string) entry {
	t.Helper()
	e, found := entries(t, client, p.Read(files[client]))[name]
	if !found {
		t.Fatalf("no %s in\n%s", name, p.Read(files[client]))
	}
	return e
}

// launch starts an entry as a desktop client does: in the root folder, with no PATH but the entry's.
func launch(p *testkit.Project, e entry) *testkit.Client {
	command := exec.Command(e.Command, e.Args...)
	command.Dir, command.Env = "/", append(slices.Clone(p.Env), "PATH=")
	for name, text := range e.Env {
		command.Env = append(command.Env, name+"="+text)
	}
	return testkit.Launch(p.T, command, testkit.ClientOptions{})
}

func eachClient(t *testing.T, test func(t *testing.T, p *testkit.Project, client string)) {
	for client := range files {
		t.Run(client, func(t *testing.T) { test(t, testkit.Tools(t, shop), client) })
	}
}

func TestTheEntryStartsTheServer(t *testing.T) {
	eachClient(t, func(t *testing.T, p *testkit.Project, client string) {
		separator := string(os.PathListSeparator)
		p.Env = append(p.Env, "PATH="+strings.Join([]string{p.Home, ".", "node_modules/.bin", p.Dir}, separator), "FORGE_TOKEN=s3cret-value")
		printed := p.Run("install", client, "--print").Want(0).Stdout
		if _, err := os.Stat(p.Path(files[client])); err == nil {
			t.Fatal("--print wrote the file")
		}
		p.Run("install", client).Want(0, "Added My-shop", "FORGE_TOKEN")
		if written := p.Read(files[client]); written != printed || strings.Contains(written, "s3cret") {
			t.Errorf("wrote\n%s\nafter printing\n%s", written, printed)
		}
		e := installed(t, p, client, "My-shop")
		if e.Env["PATH"] != p.Home+separator+p.Dir {
			t.Errorf("PATH is %q, want only the absolute folders", e.Env["PATH"])
		}
		passed := e.Env["FORGE_TOKEN"] + strings.Join(e.EnvVars, ",")
		if want := map[string]string{"cursor": "${env:FORGE_TOKEN}", "gemini": "${FORGE_TOKEN:-}", "codex": "FORGE_TOKEN"}[client]; passed != want {
			t.Errorf("the secret is passed as %q, want %q", passed, want)
		}
		launch(p, e).Want("add", `{"a":2,"b":3}`, "5")
		if again := p.Run("install", client).Want(0, "up to date"); strings.Contains(again.Stderr, ".bak") {
			t.Error("a file that did not change was backed up")
		}
	})
}

func TestTheRestOfTheFileSurvives(t *testing.T) {
	eachClient(t, func(t *testing.T, p *testkit.Project, client string) {
		before := "{\n\t// mine\n\t\"big\": 9007199254740993,\n\t\"mcpServers\": {\n\t\t\"other\": { \"command\": \"é\" } // theirs\n\t}\n}\n"
		switch client {
		case "vscode":
			before = strings.Replace(before, "mcpServers", "servers", 1)
		case "codex":
			before = "# mine\nbig = 9007199254740993\n\n[mcp_servers.other] # theirs\ncommand = \"é\"\n"
		}
		before = strings.ReplaceAll(before, "\n", "\r\n")
		p.Write(files[client], "\ufeff"+before)

		_, backup, _ := strings.Cut(p.Run("install", client).Want(0).Stderr, "The file as it was: ")
		backup, _, _ = strings.Cut(backup, "\n")
		if saved, err := os.ReadFile(backup); err != nil || string(saved) != "\ufeff"+before || strings.HasPrefix(backup, p.Dir) {
			t.Errorf("the backup %s holds %q (%v)", backup, saved, err)
		}
		after := p.Read(files[client])
		if all := entries(t, client, after); all["other"].Command != "é" || len(all) != 2 || strings.Count(after, "\n") != strings.Count(after, "\r\n") {
			t.Errorf("after install: %q", after)
		}
		p.Run("install", client, "--remove").Want(0, "Removed My-shop")
		if after := p.Read(files[client]); after != before {
			t.Errorf("after --remove: %q, want %q", after, before)
		}
		p.Run("install", client, "--remove").Want(0, "There is no My-shop")
	})
}

func TestAURLEntryReachesTheServerAndNamesItsToken(t *testing.T) {
	eachClient(t, func(t *testing.T, p *testkit.Project, client string) {
		server := p.ServeHTTP()
		arguments := []string{"install", client, "--url", server.URL, "--name", "my-shop"}
		if client == "claude-desktop" {
			p.Run(arguments...).Want(2, "set MY_SHOP_MCP_TOKEN")
			p.Write(files[client], "{}")
		}
		p.Env = append(p.Env, "MY_SHOP_MCP_TOKEN="+server.Token)
		if printed := p.Run(append(arguments, "--print")...).Want(0); strings.Contains(printed.Stdout, server.Token) {
			t.Error("--print shows the token")
		}
		p.Run(arguments...).Want(0)
		p.Env = p.Env[:len(p.Env)-1]
		e := installed(t, p, client, "my-shop")

		if client == "claude-desktop" {
			if info, _ := os.Stat(p.Path(files[client])); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
				t.Errorf("a file that holds a token has the mode %v", info.Mode())
			}
			if strings.Contains(strings.Join(e.Args, " "), server.Token) {
				t.Error("the token is in argv")
			}
			launch(p, e).Want("add", `{"a":2,"b":3}`, "5")
			return
		}
		got := strings.Join([]string{e.Type, e.URL, e.HTTPURL, e.Headers["x-auth-token"], e.EnvHeaders["x-auth-token"]}, "|")
		want := map[string]string{
			"claude-code": "http|URL||${MY_SHOP_MCP_TOKEN:-}|",
			"vscode":      "http|URL||${env:MY_SHOP_MCP_TOKEN}|",
			"cursor":      "|URL||${env:MY_SHOP_MCP_TOKEN}|",
			"gemini":      "||URL|${MY_SHOP_MCP_TOKEN:-}|",
			"codex":       "|URL|||MY_SHOP_MCP_TOKEN",
		}[client]
		want = strings.Replace(want, "URL", server.URL+"/mcp", 1)
		if got != want || strings.Contains(p.Read(files[client]), server.Token) {
			t.Errorf("want %s and no token in\n%s", want, p.Read(files[client]))
		}
	})
}

func TestInstallingAgainKeepsWhatTheUserAdded(t *testing.T) {
	p := testkit.Tools(t, shop)
	config, _ := json.Marshal(p.Path("tools.yaml"))
	p.Write(files["cursor"], `{"mcpServers": {"My-shop": {
		"command": "moved", "args": ["serve", "-c", `+string(config)+`, "--allow", "git"], // only git
		"env": {"FORGE_TOKEN": "typed"}, "timeout": 5}}}`)
	p.Run("install", "cursor").Want(0, "Updated")
	e, text := installed(t, p, "cursor", "My-shop"), p.Read(files["cursor"])
	if e.Command == "moved" || e.Env["FORGE_TOKEN"] != "typed" || !strings.Contains(text, `"git"], // only git`) || !strings.Contains(text, `"timeout": 5`) {
		t.Error(text)
	}
}

func TestAnotherServerOfTheSameNameIsReplacedOnlyByName(t *testing.T) {
	p := testkit.Tools(t, shop)
	const before = `{"mcpServers": {"My-shop": {"command": "other", "env": {"KEY": "theirs"}}}}`
	p.Write(".mcp.json", before)
	p.Run("install", "claude-code").Want(2, "a different server", "--name")
	p.Run("install", "claude-code", "--remove").Want(2, "a different server")
	if p.Read(".mcp.json") != before {
		t.Fatal("the file changed")
	}
	p.Run("install", "claude-code", "--name", "My-shop").Want(0, "Updated")
	if e := installed(t, p, "claude-code", "My-shop"); e.Env["KEY"] != "" {
		t.Error("this server was given the other's key")
	}
}

func TestRemovingAfterTheFileChanged(t *testing.T) {
	p := testkit.Tools(t, "tools: {}")
	p.Run("install", "codex").Want(0, "Added project")
	p.Write("tools.yaml", shop)
	p.Run("install", "codex", "--remove").Want(2, "--name project")
	p.Write("tools.yaml", "tools: [")
	p.Run("install", "codex", "--remove").Want(2, "--name")
	p.Run("install", "codex", "--remove", "--name", "project").Want(0, "Removed project")
}

func TestAFileThatCannotBeEditedIsLeftAlone(t *testing.T) {
	for _, c := range []struct{ client, text, message string }{
		{"cursor", "{\n\"a\": 1\n\"b\": 2}", "line 3"},
		{"cursor", "[]", "must hold a JSON object"},
		{"cursor", `{"mcpServers": []}`, "must hold servers by name"},
		{"codex", "a = 1\nb = \n", "line 2"},
		{"codex", "mcp_servers = { other = { url = 'u' } }\n", "cannot be edited safely"},
	} {
		p := testkit.Tools(t, shop)
		p.Write(files[c.client], c.text)
		p.Run("install", c.client).Want(2, c.message, "--print")
		if left, _ := os.ReadDir(filepath.Dir(p.Path(files[c.client]))); p.Read(files[c.client]) != c.text || len(left) != 1 {
			t.Errorf("%q became %q, beside %v", c.text, p.Read(files[c.client]), left)
		}
	}
}

func TestMistakes(t *testing.T) {
	p := testkit.New(t, testkit.Files{"bad.yaml": "tools: { a: { exp: 1 } }"})
	for arguments, message := range map[string]string{
		"":                                    "name one client",
		"curser":                              `did you mean "cursor"`,
		"cursor":                              "mcptool init",
		"cursor -c bad.yaml":                  "bad.yaml:1:",
		"cursor --print --remove":             "not both",
		"cursor --name a.b":                   "such as a-b",
		"cursor --url localhost:3000":         "must look like",
		"cursor --url http://h/mcp?token=abc": "may not have",
		"cursor --url http://u:abc@h/mcp":     "may not have",
	} {
		p.Run(strings.Fields("install "+arguments)...).Want(2, message)
	}
	if _, err := os.Stat(p.Path(files["cursor"])); err == nil {
		t.Error("a refused install wrote the file")
	}
}

func TestMovedFilesAreFound(t *testing.T) {
	p := testkit.Tools(t, shop)
	const store = "../home/Local/Packages/Claude_abc/LocalCache/Roaming/Claude/"
	p.Write(store+"config.json", "{}")
	p.Env = append(p.Env, "CODEX_HOME="+p.Path("c"), "GEMINI_CLI_HOME="+p.Path("g"))
	for client, file := range map[string]string{
		"claude-desktop": store + "claude_desktop_config.json", "codex": "c/config.toml", "gemini": "g/.gemini/settings.json",
	} {
		p.Run("install", client).Want(0, "Added My-shop to "+p.Path(file))
	}
}

func TestInstallsAtOnceAllArrive(t *testing.T) {
	p := testkit.Tools(t, shop)
	var running []*exec.Cmd
	for _, name := range strings.Fields("a b c d e f") {
		command := p.Command("install", "cursor", "--name", name)
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		running = append(running, command)
	}
	for _, command := range running {
		if err := command.Wait(); err != nil {
			t.Error(err)
		}
	}
	if got := entries(t, "cursor", p.Read(files["cursor"])); len(got) != len(running) {
		t.Errorf("%d of %d entries are there", len(got), len(running))
	}
}
