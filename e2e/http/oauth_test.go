package http_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	sdkauth "github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/mcptool/mcptool/internal/testkit"
	"github.com/mcptool/mcptool/internal/testkit/tunneltest"
)

// approve connects the official Go client through the tunnel by OAuth, and returns its access token.
func approve(t *testing.T, edge *tunneltest.Edge, token string) (*testkit.Client, string) {
	t.Helper()
	web := edge.Client()
	web.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	handler, err := sdkauth.NewAuthorizationCodeHandler(&sdkauth.AuthorizationCodeHandlerConfig{
		Client: web,
		DynamicClientRegistrationConfig: &sdkauth.DynamicClientRegistrationConfig{
			Metadata: &oauthex.ClientRegistrationMetadata{ClientName: "Hosted\x1b[2J", RedirectURIs: []string{"https://client.example/back"}},
		},
		AuthorizationCodeFetcher: func(_ context.Context, args *sdkauth.AuthorizationArgs) (*sdkauth.AuthorizationResult, error) {
			response, err := web.PostForm(args.URL, url.Values{"token": {token}})
			if err != nil {
				return nil, err
			}
			defer response.Body.Close()
			back, err := response.Location()
			if err != nil {
				return nil, err
			}
			return &sdkauth.AuthorizationResult{Code: back.Query().Get("code"), State: back.Query().Get("state"), Iss: back.Query().Get("iss")}, nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	transport := &mcp.StreamableClientTransport{Endpoint: tunneltest.URL + "/mcp", HTTPClient: web, OAuthHandler: handler, MaxRetries: -1}
	client := testkit.Connect(t, transport, testkit.ClientOptions{Version: testkit.Stateless})
	source, _ := handler.TokenSource(t.Context())
	granted, err := source.Token()
	if err != nil {
		t.Fatal(err)
	}
	return client, granted.AccessToken
}

func TestConsentRefusesATokenThatMissesTheGroup(t *testing.T) {
	const public = "https://tools.example/behind"
	p := testkit.Tools(t, shop)
	s := p.ServeHTTP("--public-url", public)
	token := newToken(p, "ada", "--group", "readers")
	var client oauthex.ClientRegistrationResponse
	registered := s.Do("POST /oauth/register", `{"redirect_uris": ["https://client.example/back"]}`).Want(201)
	if err := json.Unmarshal([]byte(registered.Body), &client); err != nil {
		t.Fatal(err)
	}
	web := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	for path, want := range map[string]int{"/mcp": 403, "/sse/writers": 403, "/mcp?group=writers": 403, "/mcp/readers": 303, "/mcp?group=readers": 303, "": 303} {
		query := url.Values{
			"response_type": {"code"}, "client_id": {client.ClientID}, "resource": {public + path},
			"code_challenge": {strings.Repeat("A", 43)}, "code_challenge_method": {"S256"},
		}
		if gets, ok := map[string]string{"/mcp/readers": "only the tools of <code>readers</code>", "": "all of this token's groups"}[path]; ok {
			s.Do("GET /oauth/authorize?"+query.Encode(), "").Want(200, gets)
		}
		response, err := web.PostForm(s.URL+"/oauth/authorize?"+query.Encode(), url.Values{"token": {token}})
		if err != nil {
			t.Fatal(err)
		}
		page, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != want || want == 403 && !strings.Contains(string(page), public+"/mcp/GROUP, for one of: readers") {
			t.Errorf("%q: got %d, want %d:\n%s", path, response.StatusCode, want, page)
		}
	}
}

func TestOAuthThroughTheTunnel(t *testing.T) {
	p := testkit.Tools(t, shop)
	edge := useEdge(t, p, tunneltest.Authtoken)
	s := p.ServeHTTP("--tunnel")
	client, access := approve(t, edge, s.Token)
	client.Want("whoami", "", `{"claims":{},"name":"owner"}`)
	grant := s.As(access)
	// The owner's token covers these, but the client was given /mcp.
	grant.Do("POST /api/write?group=writers", "").Want(403, "its groups are default")
	grant.Do("POST /api/write?group=*", "").Want(403)
	for _, route := range ownerRoutes {
		grant.Do(route, "").Want(403)
	}

	listed := p.Run("token", "list").Want(0, `"Hosted[2J", approved by owner`).Stdout
	for _, end := range [][]string{{"token", "revoke", regexp.MustCompile(`oauth-\w+`).FindString(listed)}, {"token", "refresh"}} {
		streams := openStreams(grant)
		p.Run(end...).Want(0)
		for range cap(streams) {
			receive(t, "the grant's streams to end", streams)
		}
		grant.Do("POST /api/add", sum).Want(401)
		if end[1] == "revoke" {
			_, grant.Token = approve(t, edge, s.Token)
		}
	}
	p.Run("token", "list").Want(0, "no tokens")
}

func TestOAuthsMachineRoutesTakeForeignOrigins(t *testing.T) {
	s := testkit.Tools(t, shop).ServeHTTP("--public-url", "https://tools.example").As("")
	const foreign = "Origin: https://inspector.example"
	found := s.Do("GET /.well-known/oauth-protected-resource/mcp", "", foreign).Want(200, `"resource":"https://tools.example/mcp"`)
	if found.Header.Get("Access-Control-Allow-Origin") != "*" {
		t.Errorf("got %v", found.Header)
	}
	s.Do("OPTIONS /oauth/token", "", foreign).Want(204)
	s.Do("POST /oauth/authorize", "", foreign).Want(403)
	s.Do("GET /.well-known/oauth-authorization-server", "", "Host: other.example").Want(403)
}
