package script

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func runTool(t *testing.T, pool *Pool, dir string) (string, error) {
	program, _, err := Bundle(dir, filepath.Join(dir, "tools", "a.ts"), nil)
	if err != nil {
		return "", err
	}
	got, err := pool.Run(t.Context(), Job{Program: program, Input: Input{Args: map[string]any{"n": 2}}}, tools)
	return string(got), err
}

func TestBundles(t *testing.T) {
	pool := newPool(t)
	for _, c := range []struct{ source, want string }{
		{`import { defineTool } from "mcptool"; export default defineTool({ handler: (args: { n: number }) => args.n + 1 })`, `3`},
		{`import { defineTool } from "instant-mcp"; export default defineTool({ async handler(args, ctx) { return ctx.call("echo", args) } })`, `{"n":2}`},
		{`const n = await 5; export default () => n`, `5`},
		{`import data from "./data.json"; import note from "./note.md"; import { double } from "./lib/math.js"; export default () => [double(data.n), note]`, `[8,"hi"]`},
		{"\ufeffenum E { A = 4 }\r\nexport default { handler: () => E.A }\r\n", `4`},
		{"import { fail } from './lib/math'\nexport default { handler() { fail() } }", `tools/lib/math.ts:3:`},
		{"type A = 1\n\nexport default { handler: (args) => args.a.b }", `tools/a.ts:3:`},
		{"\nexport default { handler: async (_, ctx) => {\n await ctx.call('fail') } }", `tools/a.ts:3:`},
		{"\nconst é = ;", `tools/a.ts:2:11: Unexpected ";"`},
		{`export const a = 1`, `tools/a.ts: the script has no default export`},
		{`export default {}`, `tools/a.ts: the default export needs a handler`},
		{`import fs from "node:fs"; export default () => fs`, `tools/a.ts:1:16: cannot import "node:fs"`},
		{`import fs from "fs"; export default () => fs`, `tools/a.ts:1:16: cannot import "fs"`},
		{`import s from "../secret.json"; export default () => s`, `tools/a.ts:1:15: a script imports only from its own folder`},
		{`import s from "./link.json"; export default () => s`, `tools/a.ts:1:15: a script imports only from its own folder`},
		{`import s from "above"; export default () => s`, `tools/a.ts:1:15: a script imports only from its own folder`},
		{"export default ({ n }) => import(`../${n}.json`)", `tools/a.ts: tools/a.ts computes the path`},
		{`export default ({ n }) => require(/* up */ '\x2e./' + n)`, `tools/a.ts: tools/a.ts computes the path`},
		{`export default async () => (await import("./lib/math")).double(2) + require("./data.json").n`, `8`},
		{"export default () => { throw new Error('no') }\n//# sourceMappingURL=../outside.map", `tools/a.ts:1:`},
		{`export default () => fetch("x")`, `tools/a.ts:1:22: ReferenceError: 'fetch' is not defined (a script reaches`},
		{"export default () => '\xe9'", `tools/a.ts: tools/a.ts is not UTF-8`},
	} {
		dir := folder(t, map[string]string{
			"tools/a.ts":                  c.source,
			"tools/data.json":             `{"n": 4}`,
			"tools/note.md":               `hi`,
			"tools/lib/math.ts":           "export const double = (n: number) => 2 * n\nexport function fail() {\n  throw new Error('no')\n}",
			"outside.map":                 `{"version": 3, "sources": ["secret"], "mappings": "AAAA"}`,
			"secret.json":                 `"secret"`,
			"node_modules/above/index.js": `export default "secret"`,
		})
		if err := os.Symlink(filepath.Join(dir, "secret.json"), filepath.Join(dir, "tools", "link.json")); err != nil {
			t.Fatal(err)
		}
		got, err := runTool(t, pool, dir)
		if got != c.want && (err == nil || !strings.HasPrefix(err.Error(), c.want)) {
			t.Errorf("%s\n got %s, %v\nwant %s", c.source, got, err, c.want)
		}
	}
}

func TestAnErrorNamesAnOddPathAsItIs(t *testing.T) {
	const name = "my tools/größe #1 100%.ts"
	dir := folder(t, map[string]string{name: "\nthrow new Error('no')\nexport default () => 1"})
	program, _, err := Bundle(dir, filepath.Join(dir, name), nil)
	if err == nil {
		_, err = newPool(t).Describe(t.Context(), program, Limits{})
	}
	if err == nil || !strings.HasPrefix(err.Error(), name+":2:") {
		t.Error(err)
	}
}

func TestAnUnsavedScriptNeedsNoFolder(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "tools", "new.ts")
	program, files, err := Bundle(dir, path, map[string][]byte{path: []byte(`export default { title: "New", handler() {} }`)})
	if err != nil || !slices.Equal(files, []string{path}) {
		t.Fatal(files, err)
	}
	if got, err := newPool(t).Describe(t.Context(), program, Limits{}); string(got) != `{"title":"New"}` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAMissingImportIsWatchedFor(t *testing.T) {
	dir := folder(t, map[string]string{"a.ts": `import b from "./b"; export default b`})
	if _, files, err := Bundle(dir, filepath.Join(dir, "a.ts"), nil); err == nil || !slices.Contains(files, filepath.Join(dir, "b.ts")) {
		t.Error(files, err)
	}
}

func TestContextHasExactlyTheMembersThatTheSDKDeclares(t *testing.T) {
	dir := folder(t, map[string]string{"a.ts": `export default (_, ctx) => ({ Context: Object.keys(ctx), Database: Object.keys(ctx.db) })`})
	program, _, err := Bundle(dir, filepath.Join(dir, "a.ts"), nil)
	if err != nil {
		t.Fatal(err)
	}
	encoded, err := newPool(t).Run(context.Background(), Job{Program: program}, tools)
	var actual map[string][]string
	if err != nil || json.Unmarshal(encoded, &actual) != nil || len(actual) != 2 {
		t.Fatal(string(encoded), err)
	}
	for name, members := range actual {
		_, body, _ := strings.Cut(SDK, "export interface "+name+" {")
		body, _, _ = strings.Cut(body, "\n  }")
		var declared []string
		for _, match := range regexp.MustCompile(`(?m)^    (\w+)`).FindAllStringSubmatch(body, -1) {
			declared = append(declared, match[1])
		}
		slices.Sort(declared)
		slices.Sort(members)
		if !slices.Equal(members, declared) {
			t.Errorf("%s has %v, and the SDK declares %v", name, members, declared)
		}
	}
}

func TestFilesThatWouldReplaceAnImportAreNamed(t *testing.T) {
	dir := folder(t, map[string]string{
		"a.ts": `import "./b"; import "./c"; import "./d.js"; import "./e.ts"; export default () => 1`, "b.ts": "", "c.js": "", "d.ts": "", "e.ts": "",
	})
	program, _, err := Bundle(dir, filepath.Join(dir, "a.ts"), nil)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"b": false, "b.js": false, "c.ts": true, "d.js": true, "e.ts.js": false} {
		if slices.Contains(program.Shadows, filepath.Join(dir, name)) != want {
			t.Errorf("%s: got %v", name, program.Shadows)
		}
	}
}
