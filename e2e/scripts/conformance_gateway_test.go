//go:build integration

package scripts

import (
	"fmt"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

// gatewayTo serves examples/everything through a gateway that speaks one revision to it.
// Over stdio mcptool tries a session first, and over HTTP last.
func gatewayTo(t *testing.T, revision string) (s suite, endpoint string) {
	inner := testkit.Example(t, "everything")
	reach := fmt.Sprintf("command: [%q, serve, --config, %q]", testkit.Binary(t), inner.Path("tools.yaml"))
	if revision == testkit.Stateless {
		reach = fmt.Sprintf("url: %q", inner.ServeHTTP("--no-auth").URL+"/mcp")
	}
	p := testkit.Tools(t, `{metadata: false, upstreams: {up: {`+reach+`, connect_timeout: 1m, prefix: "",
  tools: ["*"], prompts: ["*"], resources: ["*"], skills: ["*"], asks: [elicitation, sampling, roots]}}}`)
	// Neither revision requires these two. They want keywords that the gateway takes out of schemas, as clients trip on them.
	s = suite{env: p.Env, unmet: []string{"json-schema-2020-12", "http-custom-header-server-validation"}}
	if revision == testkit.WithSessions {
		// These want a question under the key "user_name". In a session a question has no key, so no gateway can know it.
		s.unmet = append(s.unmet, "input-required-result-basic-elicitation", "input-required-result-ignore-extra-params")
	}
	return s, p.ServeHTTP("--no-auth").URL + "/mcp"
}

func TestTheConformanceSuiteThroughAGateway(t *testing.T) {
	testkit.BothGenerations(t, func(t *testing.T, inner string) {
		t.Parallel()
		s, endpoint := gatewayTo(t, inner)
		scenarios := s.scenarios(t, "server")
		testkit.BothGenerations(t, func(t *testing.T, revision string) {
			_, wait := s.start(t, scenarios[revision], "server", "--url", endpoint, "--suite", "all", "--spec-version", revision)
			wait()
		})
	})
}
