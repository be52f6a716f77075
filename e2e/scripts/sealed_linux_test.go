package scripts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestTheWorkerIsSealedAndStillKnowsTimeZones(t *testing.T) {
	c := testkit.New(t, testkit.Files{
		"tools.yaml": "tools: { hour: { script: hour.js } }",
		"hour.js":    `export default { handler: () => new Date(0).toLocaleTimeString("en-US", { timeZone: "Asia/Tokyo" }) }`,
	}).Serve()
	c.Want("hour", "", "9:00:00 AM")
	filters := func(pid any) (count int) {
		status, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/status"))
		_, rest, _ := strings.Cut(string(status), "Seccomp_filters:")
		_, _ = fmt.Sscan(rest, &count)
		return count
	}
	server, workers := c.Process.Process.Pid, 0
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", server))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			workers++
			if filters(child) != filters(server)+1 {
				t.Errorf("the worker %s has no filter of its own", child)
			}
		}
	}
	if workers == 0 {
		t.Error("no worker was found")
	}
}
