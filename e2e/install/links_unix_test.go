//go:build unix

package install

import (
	"errors"
	"os"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestLinksAndModesAreKept(t *testing.T) {
	p := testkit.New(t, testkit.Files{"tools.yaml": shop, "dotfiles/mcp.json": "{}", "bin/keep": ""})
	target := p.Path("dotfiles/mcp.json")
	if err := errors.Join(os.Symlink(target, p.Path(".mcp.json")), os.Symlink(testkit.Binary(t), p.Path("bin/mcptool")), os.Chmod(target, 0o440)); err != nil {
		t.Fatal(err)
	}
	p.Env = append(p.Env, "PATH="+p.Path("bin"))
	p.Run("install", "claude-code").Want(2, "read-only")

	if err := os.Chmod(target, 0o640); err != nil {
		t.Fatal(err)
	}
	p.Run("install", "claude-code").Want(0)
	if e := entries(t, "claude-code", p.Read("dotfiles/mcp.json"))["My-shop"]; e.Command != p.Path("bin/mcptool") {
		t.Errorf("the command is %q, want the link on PATH, which outlives an upgrade", e.Command)
	}
	if info, _ := os.Stat(target); info.Mode().Perm() != 0o640 {
		t.Errorf("the mode became %v", info.Mode())
	}
}
