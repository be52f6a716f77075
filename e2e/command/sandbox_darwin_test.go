package command

import (
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestSandboxExecConfinesCommands(t *testing.T) {
	p := testkit.New(t, testkit.Files{"app/open": "open", "app/private/key": "key", "outside": "outside", "tools.yaml": `
run_command: { include: [app], exclude: [app/private], allow: [sh] }`})
	c := p.Serve()
	if got := c.Shell(`cat open >made && cat made >"$TMPDIR/f" && cat "$TMPDIR/f"`); got.Stdout != "open" {
		t.Fatalf("work inside the folder: %+v", got)
	}
	for _, script := range []string{"cat ../outside", "cat private/key", "cat PRIVATE/key", "mv private moved", "echo x >../new", "echo x >../tools.yaml"} {
		if got := c.Shell(script); got.Succeeded() {
			t.Errorf("%s: %+v", script, got)
		}
	}
}
