package http_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

var ownerRoutes = []string{"GET /admin/describe", "POST /admin/reload", "GET /admin/state", "PUT /admin/state", "POST /mcp/_control", "GET /ui"}

var toolRoutes = []string{"POST /mcp", "GET /mcp", "DELETE /mcp", "POST /mcp/writers", "POST /mcp/nobody", "GET /sse", "GET /sse/writers", "POST /sse?sessionid=x", "POST /api/add", "POST /api/nothing"}

func TestEveryRouteButHealthNeedsAValidToken(t *testing.T) {
	p := testkit.New(t, testkit.Files{"tools.yaml": shop, "other.yaml": shop})
	s := p.ServeHTTP()
	revoked := newToken(p, "revoked")
	s.As(revoked).Do("POST /api/add", sum).Want(200)
	p.Run("token", "revoke", "revoked").Want(0)
	testkit.Eventually(t, "the revocation", func() bool { return s.As(revoked).Do("POST /api/add", sum).Status != 200 })

	for token, why := range map[string]string{
		"":            "no token",
		s.Token + "x": "wrong",
		revoked:       "revoked",
		newToken(p, "expired", "--expires", "1ms"): "expired",
		newToken(p, "foreign", "-c", "other.yaml"): "another file",
		newToken(p, "fileless", "--no-file"):       "another file",
	} {
		for _, route := range append(toolRoutes, ownerRoutes...) {
			if challenge := s.As(token).Do(route, initialize).Want(401, why).Header.Get("WWW-Authenticate"); !strings.HasPrefix(challenge, "Bearer") {
				t.Errorf("%s: the challenge is %q", route, challenge)
			}
		}
		s.As(token).Do("GET /health", "").Want(200, `{"status":"ok"}`)
		s.As(token).Do("GET /healthz", "").Want(200, `{"status":"ok"}`)
	}
	s.As("").Do("POST /api/add", sum, "Authorization: Bearer "+s.Token).Want(200)
	s.As("").Do("POST /api/add", sum, "x-api-key: "+s.Token).Want(200)
	s.As("").Do("GET /.well-known/oauth-authorization-server", "").Want(404)
}

func TestLesserTokenHasItsGroupsAndClaimsOnly(t *testing.T) {
	p := testkit.Tools(t, shop+`  paid: { description: x, groups: [readers], when: $caller.claims.tier == "paid", mock: thanks }`)
	s := p.ServeHTTP("--claim", "tier=owner")
	ada := s.As(newToken(p, "ada", "--group", "readers", "--claim", "tier=paid", "--claim", "id=9007199254740993"))
	everyTransport(t, func(t *testing.T, options testkit.ClientOptions) {
		v := ada
		v.T = t
		c := v.Connect("readers", options)
		c.Want("whoami", "", `{"claims":{"id":9007199254740993,"tier":"paid"},"name":"ada"}`)
		c.Want("paid", "", "thanks")
	})
	ada.Do("POST /mcp?group=readers", initialize).Want(200)
	for _, route := range []string{"POST /mcp", "POST /mcp/writers", "POST /mcp/nobody", "POST /mcp/*", "GET /sse", "GET /sse/_control", "POST /api/write?group=writers"} {
		ada.Do(route, initialize).Want(403, "readers")
	}
	ada.Do("POST /api/whoami", "").Want(403, "?group=")
	for _, route := range ownerRoutes {
		ada.Do(route, "").Want(403, "owner")
	}
	s.As(newToken(p, "bob", "--group", "readers")).Do("POST /api/paid?group=readers", "").Want(404)
	s.Do("POST /api/whoami", "").Want(200, `{"claims":{"tier":"owner"},"name":"owner"}`)
}

func TestAnEndedTokenLosesItsStreamsAndCalls(t *testing.T) {
	for _, verb := range []string{"refresh", "revoke ada"} {
		t.Run(verb, func(t *testing.T) {
			g := newGate(t)
			p := testkit.Tools(t, shop+g.tool)
			s := p.ServeHTTP()
			holder := s.Visitor
			if verb != "refresh" {
				holder = s.As(newToken(p, "ada"))
			}
			bystander := openStreams(s.As(newToken(p, "bystander")))
			streams, answers := openStreams(holder), g.holdEverywhere(holder)

			printed := p.Run(strings.Fields("token " + verb)...).Want(0).Stdout
			for range cap(streams) {
				receive(t, "a stream to end", streams)
			}
			for range cap(answers) {
				receive(t, "a call to be cancelled", g.abandoned)
				receive(t, "its caller to be let go", answers)
			}
			holder.Do("POST /api/add", sum).Want(401)
			if len(bystander) > 0 {
				t.Errorf("another token's %s stream ended", <-bystander)
			}
			if verb == "refresh" {
				s.As(strings.TrimSpace(printed)).Do("POST /api/add", sum).Want(200)
			}
		})
	}
}

func TestHostAndOrigin(t *testing.T) {
	s := testkit.Tools(t, shop).ServeHTTP()
	for _, route := range []string{"POST /mcp", "GET /sse", "POST /api/add", "GET /admin/state", "GET /health"} {
		s.Do(route, initialize, "Host: rebound.example").Want(403, "--public-url")
		for _, origin := range []string{"https://site.example", "null", "http://127.0.0.1:1"} {
			s.Do(route, initialize, "Origin: "+origin).Want(403, "origin")
		}
	}
	for _, host := range []string{"localhost", "LOCALHOST:8080", "[::1]:3000"} {
		s.Do("POST /api/add", sum, "Host: "+host, "Origin: http://"+host).Want(200)
	}
}

func TestThePublicURLServesPagesOfAnyOrigin(t *testing.T) {
	s := testkit.Tools(t, shop).ServeHTTP("--public-url", "https://tools.example", "--control")
	const public, foreign = "Host: tools.example", "Origin: https://claude.ai"
	for _, answer := range []testkit.Response{
		s.Do("POST /mcp", initialize, public, foreign).Want(200),
		s.Do("POST /mcp", callAdd, public, foreign).Want(200, "5"),
		s.Do("POST /api/add", sum, public, foreign).Want(200),
		s.As("").Do("POST /mcp", initialize, public, foreign).Want(401),
		s.As("").Do("OPTIONS /mcp", "", public, foreign, "Access-Control-Request-Method: POST").Want(204),
	} {
		if h := answer.Header; h.Get("Access-Control-Allow-Origin") != "*" || h.Get("Access-Control-Allow-Credentials") != "" {
			t.Errorf("got %v", h)
		}
	}
	for _, route := range []string{"POST /mcp", "OPTIONS /mcp", "POST /api/add"} {
		s.Do(route, initialize, foreign).Want(403, "origin")
	}
	for _, route := range append(ownerRoutes, "OPTIONS /mcp/_control") {
		s.Do(route, "", public, foreign).Want(403, "origin")
	}
}

func TestOwnerRoutesAreNotOnThePublicURL(t *testing.T) {
	s := testkit.Tools(t, shop).ServeHTTP("--public-url", "https://Tools.example:443/shop/mcp/")
	for _, sign := range []string{"Host: tools.example", "Host: TOOLS.example.:443", "X-Forwarded-For: 192.0.2.1"} {
		s.Do("POST /api/add", sum, sign, "Origin: https://tools.example").Want(200)
		for _, route := range append(ownerRoutes, "GET //admin/state/") {
			s.Do(route, "", sign).Want(404, "public URL")
		}
	}
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintf(conn, "GET /admin/describe HTTP/1.0\r\nHost: localhost\r\nX-Auth-Token: %s\r\n\r\n", s.Token)
	if answer, _ := io.ReadAll(conn); !strings.Contains(string(answer), "404 Not Found") {
		t.Errorf("as a bare nginx asks: %s", answer)
	}
	s.Do("GET /admin/describe", "").Want(200, `"public_url": "https://tools.example/shop"`)
	s.Do("GET /health", "", "Host: other.example").Want(403)

	stream := s.Open("GET /sse/writers", "", "Host: tools.example")
	defer stream.Body.Close()
	first := make([]byte, 256)
	if n, _ := stream.Body.Read(first); !strings.Contains(string(first[:n]), "data: /shop/sse/writers?sessionid=") {
		t.Errorf("the SSE stream starts with %q", first[:n])
	}
}

func TestNoAuth(t *testing.T) {
	p := testkit.Tools(t, shop)
	s := p.ServeHTTP("--no-auth")
	s.Connect("", testkit.ClientOptions{}).Want("whoami", "", `{"claims":{},"name":"anonymous"}`)
	s.Do("POST /api/write?group=writers", "").Want(200)
	s.Do("POST /api/add", sum, "Origin: https://site.example").Want(403)
	for _, route := range ownerRoutes {
		s.Do(route, "").Want(404)
	}
	if entries, _ := os.ReadDir(p.Home); len(entries) > 0 {
		t.Errorf("it wrote %s", entries[0].Name())
	}
}

func TestAdminRoutes(t *testing.T) {
	p := testkit.Tools(t, shop)
	s := p.ServeHTTP()
	s.Do("GET /admin/describe", "").Want(200, `"ok": true`, `"reach": "a + b"`, `"name": "write"`)

	s.Do("PUT /admin/state", `{"id":9007199254740993,"gone":1}`).Want(200, `"phase": "loading"`)
	s.Do("PUT /admin/state", `{"gone":null}`).Want(200)
	s.Do("PUT /admin/state", `[1]`).Want(400, "JSON object")
	if got := strings.Join(strings.Fields(s.Do("GET /admin/state", "").Body), ""); got != `{"id":9007199254740993,"phase":"loading"}` {
		t.Errorf("the state is %s", got)
	}

	p.Write("tools.yaml", shop+"  extra: { description: x, exprr: 1 }\n")
	s.Do("POST /admin/reload", "").Want(422, `"line": 9`, "exprr")
	s.Do("GET /admin/describe", "").Want(200, `"ok": false`, "exprr", `"name": "add"`)
	s.Do("POST /api/add", sum).Want(200)
	s.Do("POST /mcp/more", initialize).Want(404)

	p.Write("tools.yaml", shop+"  extra: { description: x, groups: [more], mock: new }\n")
	s.Do("POST /admin/reload", "").Want(200, `"ok": true`)
	s.Connect("more", testkit.ClientOptions{}).Want("extra", "", "new")
	s.Do("GET /admin/reload", "").Want(405)
}
