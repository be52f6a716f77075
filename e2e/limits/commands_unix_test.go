//go:build unix

package limits

import (
	"path/filepath"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestATokenThatHoldsEveryCommandLocksNobodyOut(t *testing.T) {
	t.Parallel()
	s := share(t, testkit.Files{"tools.yaml": `
limits: { processes: 3 }
tools:
  hold: { command: [sh, -c, "touch held-$$; sleep 25"] }
  quick: { command: [printf, ran], rate_limit: 2/1h }`}, testkit.ClientOptions{})
	s.hold(map[string]int{"hold": 3})
	testkit.Eventually(t, "three commands", func() bool {
		held, _ := filepath.Glob(s.Path("held-*"))
		return len(held) == 3
	})
	for range 3 {
		s.greedy.WantError("quick", "", "limit of 3 commands at once")
	}
	s.owner.Want("quick", "", "ran")
	s.modest.Want("quick", "", "ran")
}

func TestARefusedCommandSpendsNoLimit(t *testing.T) {
	t.Parallel()
	c := testkit.Tools(t, `
run_command: { allow: [echo], sandbox: false, rate_limit: 1/1h }
tools:
  say: { input: { word: string }, command: [printf, "{{ word }}"], rate_limit: 1/1h }`).Serve()
	c.WantError("say", `{"word":"-v"}`, "may not start with -")
	c.Want("say", `{"word":"v"}`, "v")
	c.WantError("run_command", `{"command":"true"}`, "true")
	if ran := c.RunCommand(`{"command":"echo"}`); !ran.Succeeded() {
		t.Errorf("%+v", ran)
	}
}
