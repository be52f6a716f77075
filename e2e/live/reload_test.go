package live

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/mcptool/mcptool/internal/testkit"
)

func versioned(version string) string {
	return "tools:\n  version: { description: Counts saves, mock: " + version + " }\n"
}

// onEachTransport runs test with a client of a server on the project that setUp makes, and that server's stderr.
func onEachTransport(t *testing.T, setUp func(*testing.T) *testkit.Project, test func(*testing.T, *testkit.Project, *testkit.Client, *testkit.Buffer)) {
	t.Parallel()
	t.Run("stdio", func(t *testing.T) {
		t.Parallel()
		p := setUp(t)
		c := p.Serve()
		test(t, p, c, c.Stderr)
	})
	t.Run("HTTP", func(t *testing.T) {
		t.Parallel()
		p := setUp(t)
		s := p.ServeHTTP()
		test(t, p, s.Connect("", testkit.ClientOptions{}), s.Stderr)
	})
}

func firstVersion(t *testing.T) *testkit.Project { return testkit.Tools(t, versioned("v0")) }

func TestEveryWayOfSavingReloads(t *testing.T) {
	onEachTransport(t, firstVersion, func(t *testing.T, p *testkit.Project, c *testkit.Client, _ *testkit.Buffer) {
		inPlace := func(text string) { p.Write("tools.yaml", text) }
		renameOver := func(text string) { save(p, "tools.yaml", text) }
		withBackup := func(text string) {
			rename(p, "tools.yaml", "tools.yaml~")
			inPlace(text)
		}
		asNotepad := func(text string) { inPlace("\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")) }
		for i, way := range []func(string){inPlace, renameOver, renameOver, inPlace, withBackup, withBackup, asNotepad} {
			version := fmt.Sprint("v", i+1)
			way(versioned(version))
			awaitAnswer(c, "version", version)
		}
	})
}

func TestAFileSavedAsTheServerStartsIsLoadedOnce(t *testing.T) {
	t.Parallel()
	p := firstVersion(t)
	check(t, os.Chtimes(p.Path("tools.yaml"), time.Time{}, time.Now().Add(time.Hour)))
	c := p.Serve()
	c.Want("version", "", "v0")
	// Nothing marks a reload that does not happen, so wait for one that began later, in another server.
	other := firstVersion(t)
	later := other.Serve()
	other.Write("tools.yaml", versioned("v1"))
	awaitText(t, later.Stderr, "reloaded")
	if said := c.Stderr.String(); strings.Contains(said, "reloaded") {
		t.Errorf("got %s", said)
	}
	p.Write("tools.yaml", versioned("v0"))
	awaitText(t, c.Stderr, "reloaded")
}

func TestABadFileLeavesTheLastGoodOneServing(t *testing.T) {
	onEachTransport(t, firstVersion, func(t *testing.T, p *testkit.Project, c *testkit.Client, stderr *testkit.Buffer) {
		for i, bad := range []struct {
			spoil func()
			told  string
		}{
			{func() { save(p, "tools.yaml", "tools:\n  version: { description: x, mokc: no }\n") }, "tools.yaml:2:30"},
			{func() { p.Write("tools.yaml", versioned("cut")[:30]) }, "not valid YAML"},
			{func() { p.Write("tools.yaml", "") }, "is empty"},
			{func() { check(t, os.Remove(p.Path("tools.yaml"))) }, "cannot read"},
		} {
			bad.spoil()
			awaitText(t, stderr, bad.told)
			c.Want("version", "", fmt.Sprint("v", i))
			p.Write("tools.yaml", versioned(fmt.Sprint("v", i+1)))
			awaitAnswer(c, "version", fmt.Sprint("v", i+1))
		}
	})
}

func TestAFileCutAfterItsFirstLinesTakesNoToolsAway(t *testing.T) {
	onEachTransport(t, firstVersion, func(t *testing.T, p *testkit.Project, c *testkit.Client, stderr *testkit.Buffer) {
		p.Write("tools.yaml", "tools:\n  version:\n    description: Counts saves\n")
		awaitText(t, stderr, "last good version")
		c.Want("version", "", "v0")
	})
}

func TestTheOwnerSeesWhyAFileIsNotServed(t *testing.T) {
	t.Parallel()
	p := firstVersion(t)
	s := p.ServeHTTP()
	save(p, "tools.yaml", "tools:\n  version: { description: x, mokc: no }\n")
	awaitText(t, s.Stderr, "last good version")
	s.Do("GET /admin/describe", "").Want(200, `"ok": false`, "mokc", `"name": "version"`)
	s.Do("POST /admin/reload", "").Want(422, "mokc")
	save(p, "tools.yaml", versioned("v1"))
	s.Do("POST /admin/reload", "").Want(200, `"ok": true`)
	s.Do("POST /api/version", "{}").Want(200, "v1")
	s.Do("GET /admin/describe", "").Want(200, `"errors": []`)
}

func TestWhatTheFileNamesIsWatchedToo(t *testing.T) {
	const script = `import { word } from "./lib/word"; export default { handler: () => word };`
	const file = "tools:\n  say: { description: Says a word, script: tools/say.ts }\n"
	onEachTransport(t, func(t *testing.T) *testkit.Project {
		return testkit.New(t, testkit.Files{"tools.yaml": file, "tools/say.ts": script, "tools/lib/word.ts": `export const word = "one"`})
	}, func(t *testing.T, p *testkit.Project, c *testkit.Client, stderr *testkit.Buffer) {
		save(p, "tools/lib/word.ts", `export const word = "two"`)
		awaitAnswer(c, "say", "two")

		save(p, "tools/say.ts", strings.Replace(script, "./lib/word", "./later/word", 1))
		awaitText(t, stderr, "./later/word")
		c.Want("say", "", "two")
		p.Write("tools/later/word.ts", `export const word = "three"`)
		awaitAnswer(c, "say", "three")

		save(p, "tools.yaml", file+"  page: { description: A page, mock: { file: new/page.txt } }\n")
		awaitText(t, stderr, "page.txt")
		p.Write("new/page.txt", "found")
		awaitAnswer(c, "page", "found")
	})
}

func TestARunningCallEndsOnItsOwnVersion(t *testing.T) {
	t.Parallel()
	const file = `tools:
  version: { description: Counts saves, mock: v0 }
  started: { description: Whether slow runs, expr: $state.started }
  slow: { description: Waits, script: slow.js }
`
	p := testkit.New(t, testkit.Files{"tools.yaml": file, "slow.js": `export default { async handler(args, ctx) {
  ctx.setState({ started: true });
  while (await ctx.call("started", {}) == "true") await ctx.sleep(50);
  return await ctx.call("version", {});
} }`})
	s := p.ServeHTTP()
	c := s.Connect("", testkit.ClientOptions{})
	answer := make(chan string, 1)
	go func() {
		if result, err := c.Try("slow", ""); err != nil {
			answer <- err.Error()
		} else {
			answer <- testkit.Text(result)
		}
	}()
	awaitAnswer(c, "started", "true")
	save(p, "tools.yaml", versioned("v1"))
	awaitAnswer(c, "version", "v1")
	s.Do("PUT /admin/state", `{"started":false}`).Want(200)
	if got := <-answer; got != "v0" {
		t.Errorf("the call answered %q", got)
	}
}
