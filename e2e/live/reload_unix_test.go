//go:build unix

package live

import (
	"fmt"
	"os"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestAConfigMapSwapReloads(t *testing.T) {
	// The kubelet writes a new folder, swaps the link ..data, and deletes the old folder.
	publish := func(p *testkit.Project, n int) {
		p.Write(fmt.Sprintf("..%d/tools.yaml", n), versioned(fmt.Sprint("v", n)))
		check(p.T, os.Symlink(fmt.Sprint("..", n), p.Path("..data_tmp")))
		check(p.T, os.Rename(p.Path("..data_tmp"), p.Path("..data")))
		check(p.T, os.RemoveAll(p.Path(fmt.Sprint("..", n-1))))
	}
	onEachTransport(t, func(t *testing.T) *testkit.Project {
		p := testkit.New(t, nil)
		publish(p, 0)
		check(t, os.Symlink("..data/tools.yaml", p.Path("tools.yaml")))
		return p
	}, func(_ *testing.T, p *testkit.Project, c *testkit.Client, _ *testkit.Buffer) {
		for n := 1; n <= 3; n++ {
			publish(p, n)
			awaitAnswer(c, "version", fmt.Sprint("v", n))
		}
	})
}
