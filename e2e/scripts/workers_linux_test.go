package scripts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

func proc(pid any, file string) string {
	data, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/", file))
	return string(data)
}

func workers(c *testkit.Client) (pids []string) {
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range all {
		if pid := filepath.Base(path); strings.Contains(proc(pid, "status"), fmt.Sprintf("\nPPid:\t%d\n", c.Process.Process.Pid)) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func TestAFileWithNoScriptOrTableStartsAndOpensNothing(t *testing.T) {
	p := testkit.Tools(t, "tools: { a: { mock: a } }")
	c := p.Serve()
	c.Want("a", "", "a")
	if _, err := os.Stat(p.Path(".mcptool/tools/tables.db")); err == nil || workers(c) != nil {
		t.Errorf("tables: %v, workers: %v", err, workers(c))
	}
}

func TestWorkersHaveNoEnvironmentAndDieWithTheServer(t *testing.T) {
	p := project(t, map[string]string{"spin": `console.log("spinning"); for (;;) {}`}, "")
	p.Env = append(p.Env, "A_SECRET=hunter2hunter2")
	c := p.Serve()
	go func() { _, _ = c.Try("spin", "") }()
	testkit.Eventually(t, "the script runs", func() bool { return strings.Contains(c.Stderr.String(), "spinning") })
	pids := workers(c)
	if len(pids) != 1 || strings.Contains(proc(pids[0], "environ"), "hunter2") || strings.Contains(proc(pids[0], "environ"), "HOME=") {
		t.Fatalf("the workers are %v", pids)
	}
	if err := c.Process.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	testkit.Eventually(t, "the worker ends", func() bool { return proc(pids[0], "cmdline") == "" })
}

func TestRunawaysLeaveTheServersMemoryFlat(t *testing.T) {
	c, runAll := serveRunaways(t)
	peakMiB := func() (size int) {
		_, line, _ := strings.Cut(proc(c.Process.Process.Pid, "status"), "VmHWM:")
		if _, err := fmt.Sscan(line, &size); err != nil {
			t.Fatal(err)
		}
		return size >> 10
	}
	runAll()
	before := peakMiB()
	runAll()
	runAll()
	// One run alone fills 64 MiB.
	if after := peakMiB(); after > before+48 {
		t.Errorf("grew from %d to %d MiB", before, after)
	}
}
