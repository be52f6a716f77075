//go:build integration

package scripts

import (
	"os/exec"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

// The official suite exits with 1 unless every scenario that the revision requires passes.
func TestConformance(t *testing.T) {
	testkit.BothGenerations(t, func(t *testing.T, version string) {
		p := example(t, "everything")
		server := p.ServeHTTP("--no-auth")
		suite := exec.CommandContext(t.Context(), "conformance", "server", "--url", server.URL+"/mcp", "--requirements", version)
		suite.Dir, suite.Env = t.TempDir(), p.Env
		output, err := suite.CombinedOutput()
		t.Logf("%s", output)
		if err != nil {
			t.Error(err)
		}
	})
}
