package gateway

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcptool/mcptool/internal/testkit"
)

// remembered returns the path of the project's one record.
func remembered(t *testing.T, p *testkit.Project) string {
	t.Helper()
	paths, _ := filepath.Glob(p.Path(".mcptool/tools/upstreams/*"))
	if len(paths) != 1 {
		t.Fatalf("the records are %v", paths)
	}
	return paths[0]
}

// release returns a project whose upstream is an mcptool that serves inner.yaml.
func release(t *testing.T, settings, inner string) *testkit.Project {
	p := fronting(t, "command: ['"+testkit.Binary(t)+"', serve, -c, inner.yaml], "+settings)
	p.Write("inner.yaml", inner)
	return p
}

func TestRememberedListsAreAnsweredWithoutTheProgram(t *testing.T) {
	for _, fill := range [][]string{{"list"}, {"lint", "--connect"}, {"install", "cursor"}} {
		t.Run(fill[0], func(t *testing.T) {
			t.Parallel()
			p := fronting(t, "command: FAKE(broken)")
			p.Write("repaired", "")
			p.Run(fill...).Want(0)
			if err := os.Remove(p.Path("repaired")); err != nil {
				t.Fatal(err)
			}
			var changes atomic.Int64
			c := p.ServeWith(countingChanges(&changes))
			if names := c.ToolNames(); !slices.Contains(names, "up__echo") || strings.Contains(c.Stderr.String(), "is down") {
				t.Fatalf("listed %v, and stderr has %s", names, c.Stderr)
			}
			c.WantError("up__echo", "", "was rejected")
			p.Write("repaired", "")
			c.Want("up__pid", "", c.Call("up__pid", ""))
			if n := changes.Load(); n != 0 {
				t.Errorf("%d notices, though the live list is the same", n)
			}
		})
	}
}

func TestACallFromARememberedDefinitionMeetsTheLiveOne(t *testing.T) {
	t.Parallel()
	const before = `tools: {a: {input: {n: string}, expr: n}, b: {input: {owner: string}, expr: owner}}`
	const after = `tools: {a: {input: {n: boolean}, expr: n}, b: {input: {org: {type: string, default: x}}, expr: org}, c: {expr: '"new"'}}`
	p := release(t, "pin: {b: {owner: shop}}", before)
	for _, first := range []func(*testkit.Client){
		func(c *testkit.Client) { c.WantError("up__a", `{"n":"text"}`, "boolean") },
		func(c *testkit.Client) { c.WantError("up__b", "", "has no tool") },
		func(c *testkit.Client) { c.Want("up__c", "", "new") },
	} {
		p.Write("inner.yaml", before)
		p.Run("list").Want(0)
		p.Write("inner.yaml", after)
		var changes atomic.Int64
		c := p.ServeWith(countingChanges(&changes))
		if names := c.ToolNames(); !slices.Contains(names, "up__b") {
			t.Fatalf("listed %v", names)
		}
		first(c)
		testkit.Eventually(t, "the notice", func() bool { return changes.Load() > 0 && slices.Contains(c.ToolNames(), "up__c") })
		_ = c.Close()
	}
}

func TestWhatCannotBeTrustedIsNotRecalled(t *testing.T) {
	rewrite := func(from, to string) func(*testkit.Project, string) {
		return func(p *testkit.Project, record string) {
			name, _ := filepath.Rel(p.Dir, record)
			p.Write(name, strings.Replace(p.Read(name), from, to, 1))
		}
	}
	for name, spoil := range map[string]func(p *testkit.Project, record string){
		"edited":         rewrite(`"old"`, `"forged"`),
		"another format": rewrite("1 ", "2 "),
		"empty":          func(_ *testkit.Project, record string) { _ = os.Truncate(record, 0) },
		"another key":    func(p *testkit.Project, _ string) { p.Env = append(p.Env, "KEY=another-long-key") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := release(t, `env: {KEY: "${env:KEY}"}`, `tools: {old: {description: It has hunter2hunter2, expr: "1"}}`)
			p.Env = append(p.Env, "KEY=hunter2hunter2")
			p.Run("list").Want(0)
			record := remembered(t, p)
			data, _ := os.ReadFile(record)
			info, _ := os.Stat(record)
			if strings.Contains(string(data), "hunter2") || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
				t.Errorf("the record has the mode %v and holds %s", info.Mode(), data)
			}
			spoil(p, record)
			p.Write("inner.yaml", `tools: {live: {expr: "1"}}`)
			if names := p.Serve().ToolNames(); !slices.Contains(names, "up__live") {
				t.Errorf("listed %v", names)
			}
		})
	}
}

func TestAnOldMemoryIsRenewedUnasked(t *testing.T) {
	t.Parallel()
	p := release(t, "", `tools: {old: {expr: "1"}}`)
	p.Run("list").Want(0)
	longAgo := time.Now().Add(-25 * time.Hour)
	if err := os.Chtimes(remembered(t, p), longAgo, longAgo); err != nil {
		t.Fatal(err)
	}
	p.Write("inner.yaml", `tools: {live: {expr: "1"}}`)
	c := p.Serve()
	testkit.Eventually(t, "the live list", func() bool { return slices.Contains(c.ToolNames(), "up__live") })
}

func TestUpstreamsThatAreDownAreNamed(t *testing.T) {
	t.Parallel()
	p := testkit.Tools(t, withFakes(`upstreams:
  broken: { command: FAKE(broken), tools: [echo] }
  mute: { command: FAKE(mute), tools: [echo], connect_timeout: 200ms }
  private: { command: [no-such-program], tools: [echo], groups: [staff] }`))
	p.Run("list").Want(0, `"broken" is down`, `"mute" is down: it did not answer within 200ms`)
	p.Run("list", "--json").Want(0, `"upstreams_down"`)
	p.Run("install", "cursor").Want(0, `"broken" is down`)
	server := p.ServeHTTP()
	server.Do("GET /admin/describe", "").Want(200, `"upstreams_down"`, "was rejected", "no-such-program")
	server.Do("POST /api/get_server_metadata", "{}").Want(200, "upstreamsDown", "was rejected")
	told := guest(p, server, "ann", testkit.ClientOptions{}).Call("get_server_metadata", "")
	if !strings.Contains(told, "did not start") || strings.Contains(told, "rejected") || strings.Contains(told, "private") {
		t.Errorf("a guest is told %s", told)
	}
}
