//go:build integration && linux

package sandbox

import (
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/mcptool/mcptool/internal/testkit"
)

// A server that wakes sees the exit and the deadline in any order, so several commands run at once.
func TestACommandThatEndsWhileTheServerIsStoppedGivesItsResult(t *testing.T) {
	const commands, timeout = 6, 4 * time.Second
	eachSetting(t, func(s setting) {
		p := s.project(testkit.Files{"began": "", "tools.yaml": `
tools:
  confined: { timeout: 4s, command: { argv: &wait [sh, -c, 'exec <go; printf . >>began; read word; printf done'], sandbox: true } }
  free: { timeout: 4s, command: *wait }`})
		s.must(syscall.Mkfifo(p.Path("go"), 0o644))
		pipe, err := os.OpenFile(p.Path("go"), os.O_RDWR, 0)
		s.must(err)
		defer pipe.Close()
		c := s.serve(p)
		var calls sync.WaitGroup
		for n := range commands {
			calls.Go(func() {
				if result, err := c.Try([]string{"confined", "free"}[n%2], ""); err != nil {
					s.Error(err)
				} else if got := testkit.Text(result); got != "done" {
					s.Error(got)
				}
			})
		}
		testkit.Eventually(s.T, "the commands", func() bool { return len(p.Read("began")) == commands })
		s.must(c.Process.Process.Signal(syscall.SIGSTOP))
		_, err = pipe.WriteString(strings.Repeat("\n", commands))
		s.must(err)
		time.Sleep(timeout)
		s.must(c.Process.Process.Signal(syscall.SIGCONT))
		calls.Wait()
	})
}
