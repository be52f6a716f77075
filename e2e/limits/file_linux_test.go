//go:build !race

package limits

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

// This is a regular file of size 0 that reads on for hundreds of gigabytes. The race detector does not fit the cap.
func TestAFileThatUnderstatesItsSize(t *testing.T) {
	p := testkit.New(t, nil)
	lint := exec.Command("sh", "-c", `ulimit -d 1000000 && exec "$0" lint -c /proc/self/pagemap`, testkit.Binary(t))
	lint.Dir, lint.Env = p.Dir, p.Env
	if output, _ := lint.CombinedOutput(); !strings.HasPrefix(string(output), "/proc/self/pagemap: ") {
		t.Errorf("got %.300s", output)
	}
}
