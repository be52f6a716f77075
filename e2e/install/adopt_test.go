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

	"github.com/google/go-cmp/cmp"

	"github.com/mcptool/mcptool/internal/testkit"
)

// threeServers is a client's file with notes, whose drop is switched off; far, at url; and off, which is disabled.
func threeServers(client, url string) string {
	if client == "codex" {
		return "# settings\nmodel = 'm'\n\n" + notesTable("disabled_tools = ['drop']") +
			"\n[mcp_servers.far]\nurl = '" + url + "'\nhttp_headers = { Authorization = 'Bearer " + headerKey + "' }\n" +
			"\n[mcp_servers.off] # later\ncommand = 'none'\nenabled = false\n"
	}
	section := "mcpServers"
	if client == "vscode" {
		section = "servers"
	}
	return "{\n\t// settings\n\t\"model\": 1.50,\n\t\"" + section + "\": {\n\t\t\"notes\": " + notesEntry(`, /* mine */ "excludeTools": ["drop"]`) + ",\n" +
		"\t\t\"far\": {\"url\": \"" + url + "\", \"headers\": {\"Authorization\": \"Bearer " + headerKey + "\"}},\n" +
		"\t\t\"off\": {\"command\": \"none\", \"disabled\": true} // later\n\t}\n}\n"
}

func oneServer(name, entry string) string { return `{"mcpServers": {"` + name + `": ` + entry + "}}\n" }

// launchHere starts an entry as a coding client does, in the project.
func launchHere(p *testkit.Project, e entry) *testkit.Client {
	command := exec.Command(e.Command, e.Args...)
	command.Dir, command.Env = p.Dir, p.Env
	return testkit.Launch(p.T, command, testkit.ClientOptions{})
}

func wantTools(t *testing.T, c *testkit.Client, want ...string) {
	t.Helper()
	got := slices.DeleteFunc(c.ToolNames(), func(name string) bool { return name == "get_server_metadata" })
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("the entry serves %q, want %q", got, want)
	}
}

func gatewayOf(t *testing.T, p *testkit.Project, client string) entry {
	t.Helper()
	for _, e := range entries(t, client, strings.TrimPrefix(p.Read(files[client]), "\ufeff")) {
		if slices.Contains(e.Args, "--config") {
			return e
		}
	}
	t.Fatalf("no entry of mcptool in\n%s", p.Read(files[client]))
	return entry{}
}

func configOf(t *testing.T, e entry) string {
	t.Helper()
	text, err := os.ReadFile(e.Args[len(e.Args)-1])
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAdoptAndPutBack(t *testing.T) {
	url := remoteNotes(t)
	for client, file := range files {
		t.Run(client, func(t *testing.T) {
			before := "\ufeff" + strings.ReplaceAll(threeServers(client, url), "\n", "\r\n")
			p := testkit.New(t, testkit.Files{file: before})
			said := p.Run("install", client, "--adopt").Want(0, "Left off: it is disabled", "Stored 4 keys").Stderr
			after, e := p.Read(file), gatewayOf(t, p, client)
			if all := said + after + configOf(t, e); strings.Contains(all, "s3cret") || len(entries(t, client, after[3:])) != 2 {
				t.Errorf("a key or an entry is left:\n%s", all)
			}
			for _, kept := range []string{"\ufeff", " settings\r\n", " later\r\n"} {
				if !strings.Contains(after, kept) || strings.Count(after, "\n") != strings.Count(after, "\r\n") {
					t.Errorf("%q is gone from %q", kept, after)
				}
			}
			c := launchHere(p, e)
			wantTools(t, c, "far__drop", "far__read", "notes__read")
			c.Want("far__read", `{}`, "let in {}")
			if got := c.Call("notes__read", `{}`); !strings.HasPrefix(got, "let in") || client != "claude-desktop" && got != "let in in "+p.Dir+" {}" {
				t.Errorf("the program answered %q", got)
			}
			wantPrivateKeys(t, p)

			p.Run("install", client, "--adopt").Want(0, "no server to move")
			if p.Read(file) != after {
				t.Error("adopting again changed the file")
			}
			p.Run("install", client, "--remove").Want(0, "back in")
			if p.Read(file) != before {
				t.Errorf("after --remove: %q", p.Read(file))
			}

			// Now the file is edited in between, so its entries are put back one by one.
			p.Run("install", client, "--adopt").Want(0)
			p.Write(file, strings.Replace(p.Read(file), "none", "edited", 1))
			p.Run("install", client, "--remove").Want(0, "back in")
			got, want := entries(t, client, p.Read(file)[3:]), entries(t, client, strings.Replace(before[3:], "none", "edited", 1))
			if diff := cmp.Diff(want, got); diff != "" || !strings.Contains(p.Read(file), " mine") {
				t.Errorf("%s\n%s", diff, p.Read(file))
			}
			if _, err := os.Stat(e.Args[3]); err == nil {
				t.Errorf("the upstreams are left:\n%s", configOf(t, e))
			}
		})
	}
}

// wantPrivateKeys checks that every file that has a key is in the token store, and is the user's alone.
func wantPrivateKeys(t *testing.T, p *testkit.Project) {
	t.Helper()
	err := filepath.WalkDir(filepath.Dir(p.Dir), func(path string, entry os.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), "s3cret") {
			info, _ := entry.Info()
			if !strings.Contains(filepath.ToSlash(path), "/mcptool/auth/") || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
				t.Errorf("%s has a key, and the mode %v", path, info.Mode())
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestImportedServersLintAndWork(t *testing.T) {
	for _, client := range []string{"codex", "gemini"} {
		p := testkit.New(t, testkit.Files{files[client]: threeServers(client, remoteNotes(t))})
		imported := p.Run("import", "servers", client).Want(0, "left out off: it is disabled", "NOTES_TOKEN, for the key in argument 3 of notes")
		if strings.Contains(imported.Stdout+imported.Stderr, "s3cret") || p.Run("import", "servers", files[client]).Stdout != imported.Stdout {
			t.Errorf("printed\n%s%s", imported.Stdout, imported.Stderr)
		}
		p.Write("tools.yaml", imported.Stdout)
		p.Env = append(p.Env, "NOTES_KEY="+envKey, "NOTES_TOKEN="+argumentKey, "FAR_AUTHORIZATION="+headerKey, "FAR_KEY="+urlKey)
		p.Run("lint", "--connect").Want(0)
		p.Run("call", "far__read").Want(0, "let in")
		p.Run("call", "notes__read").Want(0, "let in")
	}
	p := testkit.New(t, nil)
	p.Run("import", "servers", "curser").Want(2, `"cursor"`)
	p.Run("import", "servers", "cursor").Want(2, "no server to import", "mcp.json")
}

func TestAdoptingAddsToTheFileThatIsThere(t *testing.T) {
	const mine = "# mine\ntools:\n  add: { description: Add, input: { a: number }, expr: a + 1 }\n"
	p := testkit.New(t, testkit.Files{"tools.yaml": mine, files["cursor"]: oneServer("notes", notesEntry(""))})
	p.Run("install", "cursor").Want(0)
	before := p.Read(files["cursor"])
	p.Run("install", "cursor", "--adopt").Want(0)
	// Another server of that name, with another key, takes nothing from the first.
	p.Write(files["cursor"], strings.Replace(p.Read(files["cursor"]), `"mcpServers": {`, `"mcpServers": {"notes": `+strings.Replace(notesEntry(""), envKey, "s3cret-2", 1)+",", 1))
	p.Run("install", "cursor", "--adopt").Want(0, "its alias is notes-2")
	c := launchHere(p, installed(t, p, "cursor", "project"))
	wantTools(t, c, "add", "notes-2__drop", "notes-2__read", "notes__drop", "notes__read")
	c.Want("notes__read", `{}`, "let in in "+p.Dir+" {}")
	c.Want("notes-2__read", `{}`, "wrong key in "+p.Dir+" {}")
	if !strings.HasPrefix(p.Read("tools.yaml"), mine) || len(entries(t, "cursor", p.Read(files["cursor"]))) != 1 {
		t.Errorf("%s\n%s", p.Read("tools.yaml"), p.Read(files["cursor"]))
	}
	p.Run("install", "cursor", "--remove").Want(0, "has another notes now", "project was there before")
	if got := len(entries(t, "cursor", p.Read(files["cursor"]))); got != len(entries(t, "cursor", before)) || p.Read("tools.yaml") != mine {
		t.Errorf("after --remove: %s\n%s", p.Read(files["cursor"]), p.Read("tools.yaml"))
	}
}

func TestNoClientGainsAnothersServers(t *testing.T) {
	p := testkit.New(t, testkit.Files{files["cursor"]: oneServer("notes", notesEntry("")), files["codex"]: notesTable("enabled_tools = ['read']")})
	p.Run("install", "cursor", "--adopt").Want(0)
	shared := gatewayOf(t, p, "cursor").Args[3]
	p.Run("install", "codex", "--adopt", "--config", shared).Want(2, "without the limits")
	p.Run("install", "codex", "--adopt").Want(0)
	wantTools(t, launchHere(p, gatewayOf(t, p, "codex")), "notes__read")
	wantTools(t, launchHere(p, gatewayOf(t, p, "cursor")), "notes__drop", "notes__read")

	p.Write(files["gemini"], oneServer("notes", notesEntry("")))
	declared := configOf(t, gatewayOf(t, p, "cursor"))
	p.Run("install", "gemini", "--adopt", "--config", shared).Want(0, "both get all", "trust the folder")
	if now := configOf(t, gatewayOf(t, p, "gemini")); now != declared {
		t.Errorf("the same server was declared again:\n%s", now)
	}
	p.Run("install", "cursor", "--remove").Want(0)
	wantTools(t, launchHere(p, gatewayOf(t, p, "gemini")), "notes__drop", "notes__read")
}

func TestClaudeCodesScopesStayApart(t *testing.T) {
	const state = "../home/.claude.json"
	p := testkit.New(t, testkit.Files{files["claude-code"]: oneServer("team", notesEntry(""))})
	own := func(name string) string { return strings.TrimSpace(oneServer(name, notesEntry(""))) }
	before := `{"projects": {` + quoted(p.Dir) + `: ` + own("local") + `, ` + quoted(p.Path("web")) + `: ` + own("web") + `}, ` + own("user")[1:]
	p.Write(state, before)
	listed := p.Run("list", "--servers", state).Want(0, "local__read", "user__read")
	p.Run("lint", "--servers", state).Want(0, `"web" is left out`)
	if strings.Contains(listed.Stdout, "web__") {
		t.Errorf("--servers serves another project's server:\n%s", listed.Stdout)
	}

	p.Run("install", "claude-code", "--adopt").Want(0, "Left web: it is for")
	var after struct {
		MCPServers map[string]entry
		Projects   map[string]struct{ MCPServers map[string]entry }
	}
	if err := json.Unmarshal([]byte(p.Read(state)), &after); err != nil {
		t.Fatal(err)
	}
	wantTools(t, launchHere(p, after.MCPServers["mcptool"]), "user__drop", "user__read")
	wantTools(t, launchHere(p, after.Projects[p.Dir].MCPServers["project"]), "local__drop", "local__read")
	wantTools(t, launchHere(p, installed(t, p, "claude-code", "project-2")), "team__drop", "team__read")
	p.Run("install", "claude-code", "--remove").Want(0)
	if p.Read(state) != before || p.Read(files["claude-code"]) != oneServer("team", notesEntry("")) {
		t.Errorf("after --remove:\n%s\n%s", p.Read(state), p.Read(files["claude-code"]))
	}
}
