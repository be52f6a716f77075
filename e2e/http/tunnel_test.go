package http_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
	"github.com/mcptool/mcptool/internal/testkit/tunneltest"
)

const badAuthtoken = "2wrong_authtokenThatMustNeverBePrinted"

// useEdge points the project's ngrok.yml at a stand-in edge on loopback.
func useEdge(t *testing.T, p *testkit.Project, authtoken string) *tunneltest.Edge {
	edge := tunneltest.NewEdge(t)
	dir := filepath.Join(p.Home, ".config", "ngrok")
	switch runtime.GOOS {
	case "darwin":
		dir = filepath.Join(p.Home, "Library", "Application Support", "ngrok")
	case "windows":
		dir = filepath.Join(p.Home, "Local", "ngrok")
	}
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "ngrok.yml"), []byte(edge.AgentConfig(authtoken)), 0o600)); err != nil {
		t.Fatal(err)
	}
	return edge
}

func throughEdge(s *testkit.Server, edge *tunneltest.Edge, url string) testkit.Visitor {
	return testkit.Visitor{T: s.T, URL: url, Token: s.Token, Transport: edge.Client().Transport}
}

func TestTunnelCarriesCallsAndSurvivesADrop(t *testing.T) {
	p := testkit.Tools(t, shop)
	edge := useEdge(t, p, tunneltest.Authtoken)
	s := p.Listen("serve", "--tunnel")
	for _, want := range []string{tunneltest.URL + "/mcp", tunneltest.URL + "/health"} {
		if !strings.Contains(s.Stderr.String(), want) {
			t.Errorf("the summary lacks %s", want)
		}
	}
	public := throughEdge(s, edge, tunneltest.URL)
	everyTransport(t, func(t *testing.T, options testkit.ClientOptions) {
		v := public
		v.T = t
		v.Connect("", options).Want("add", sum, "5")
	})
	if got := public.As("").Do("POST /mcp", initialize).Want(401).Header.Get("WWW-Authenticate"); !strings.Contains(got, tunneltest.URL+"/.well-known/") {
		t.Errorf("the challenge is %s", got)
	}
	for _, route := range ownerRoutes {
		public.Do(route, "", "Host: localhost").Want(404)
	}
	s.Do("GET /admin/describe", "").Want(200)

	session := openSession(public, "/mcp")
	edge.Drop()
	testkit.Eventually(t, "the tunnel to be back", func() bool {
		response, err := edge.Client().Get(tunneltest.URL + "/health")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	throughEdge(s, edge, tunneltest.URL).Do("POST /mcp", callAdd, session).Want(200, `"text":"5"`)
	if strings.Contains(s.Stderr.String(), tunneltest.Authtoken) {
		t.Error("the authtoken was printed")
	}
}

func TestTunnelFailsPlainlyWithNobodyToAsk(t *testing.T) {
	p := testkit.Tools(t, shop)
	edge := useEdge(t, p, "")
	serve := []string{"serve", "--tunnel", "--listen", "127.0.0.1:0"}
	p.Run(serve...).Want(2, "none was found", "NGROK_AUTHTOKEN")

	p.Env = append(p.Env, "NGROK_AUTHTOKEN="+badAuthtoken)
	if said := p.Run(serve...).Want(2, "rejected the authtoken from NGROK_AUTHTOKEN", "ERR_NGROK_107").Stderr; strings.Contains(said, badAuthtoken) || strings.Contains(said, "/mcp") {
		t.Errorf("it said %s", said)
	}

	p.Env = append(p.Env, "NGROK_AUTHTOKEN="+tunneltest.Authtoken)
	edge.RefuseURLs(334)
	p.Run(serve...).Want(2, "already online")
}
