package api

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

const forge = `
apis:
  forge:
    base_url: SERVER/v1/
    headers: { Authorization: "token ${env:KEY}" }
    restrict: { owner: ["shop-*", ada] }
tools:
  create_issue:
    http:
      api: forge
      request: POST /repos/{owner}/issues/{id}
      path: { id: integer }
      query:
        size: { type: integer, as: "page[size]", default: 20 }
        tags: { type: array, items: string, optional: true }
      header:
        trace: { type: string, as: X-Trace, optional: true }
      body:
        title: string
        milestone: { type: [integer, "null"], optional: true }
      set: { draft: true }
  search:
    http:
      api: forge
      request: GET /search?kind=issue
      query:
        who: { type: array, items: string, join: ",", as: owner, optional: true }
  read_file:
    http:
      api: forge
      request: GET /files/{path}
      path: { path: { type: string, slash: true } }
      unrestricted: true
  sign_in:
    http:
      request: POST SERVER/session
      form: { user: string }
      set: { password: "${env:KEY}" }
  replace_all:
    http:
      request: PUT SERVER/list
      headers: { Content-Type: application/vnd.list+json }
      body: { list: { type: array, items: integer, as: . } }
`

func TestEachArgumentGoesToItsPlace(t *testing.T) {
	s := newServer(t, answering(`{}`))
	c := s.project(forge).Serve()
	c.Call("create_issue", `{"owner": "shop-é x", "id": 9007199254740993, "tags": ["a&b", "c"], "trace": "t1", "title": "${env:KEY} <b>", "milestone": null}`)
	got := s.want("POST /v1/repos/shop-%C3%A9%20x/issues/9007199254740993?page%5Bsize%5D=20&tags=a%26b&tags=c", `{"title":"${env:KEY} <b>","milestone":null,"draft":true}`)
	if h := got.Header; h.Get("Authorization") != "token "+key || h.Get("X-Trace") != "t1" || h.Get("Content-Type") != "application/json" {
		t.Errorf("the headers are %v", h)
	}
	c.Call("search", `{"who": ["ada", "shop-1"]}`)
	s.want("GET /v1/search?kind=issue&owner=ada,shop-1", "")
	c.Call("read_file", `{"path": "docs/a?b.md"}`)
	s.want("GET /v1/files/docs/a%3Fb.md", "")
	c.Call("sign_in", `{"user": "a&password=x"}`)
	s.want("POST /session", "user=a%26password%3Dx&password=s3cr%2Fet%3A%20%23k%26%22%C3%A9")
	c.Call("replace_all", `{"list": [7654321]}`)
	if got := s.want("PUT /list", "[7654321]"); got.Header.Get("Content-Type") != "application/vnd.list+json" || got.Header.Get("Authorization") != "" {
		t.Errorf("the headers are %v", got.Header)
	}
}

func TestARefusedCallSendsNothing(t *testing.T) {
	s := newServer(t, answering(`{}`))
	c := s.project(forge).Serve()
	c.WantError("create_issue", `{"owner": "eve", "id": 1, "title": "x"}`, `"owner" is restricted to shop-*, ada`)
	c.WantError("create_issue", `{"owner": "ada", "id": 1, "title": "x", "draft": false}`, `"draft" is unknown`)
	c.WantError("create_issue", `{"owner": "ada", "id": 1, "title": "x", "trace": "a\r\nB: c"}`, "line break")
	c.WantError("search", `{}`, `"who" is required`)
	c.WantError("search", `{"who": []}`, "restricted")
	c.WantError("search", `{"who": ["shop-1,eve"]}`, "no item can contain")
	c.WantError("read_file", `{"path": "../admin"}`, `".."`)
	s.wantCount(0)
}

func TestTheDefinitionIsDerived(t *testing.T) {
	listed, err := newServer(t, nil).project(forge).Serve().ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, tool := range listed.Tools {
		if tool.Name != "search" {
			if hints := tool.Annotations; tool.Name == "create_issue" && (hints.ReadOnlyHint || hints.IdempotentHint || !*hints.DestructiveHint) {
				t.Errorf("a POST has the hints %+v", hints)
			}
			continue
		}
		var got, want map[string]any
		encoded, _ := json.Marshal(tool)
		_ = json.Unmarshal(encoded, &got)
		_ = json.Unmarshal([]byte(`{"name": "search", "title": "Search", "description": "GET /search on the forge API.",
			"annotations": {"readOnlyHint": true, "destructiveHint": false, "idempotentHint": true, "openWorldHint": true},
			"inputSchema": {"type": "object", "required": ["who"], "additionalProperties": false,
				"properties": {"who": {"type": "array", "items": {"type": "string"}, "description": "Allowed: shop-*, ada"}}}}`), &want)
		delete(got, "outputSchema")
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		wantIn(t, string(encoded), `"required":["coverage","result"]`)
		return
	}
	t.Error("search is not listed")
}

func TestDryRunAndListShowTheRequestAndNeedNoSecret(t *testing.T) {
	s := newServer(t, nil)
	p := s.project(forge)
	p.Env = append(p.Env, "KEY=")
	p.Run("call", "--dry-run", "create_issue", "owner=ada", "id=7", "title=Hi").
		Want(0, "POST "+s.URL+"/v1/repos/ada/issues/7?page%5Bsize%5D=20\n", "Authorization: token ${env:KEY}\n", "\n\n"+`{"title":"Hi","draft":true}`)
	p.Run("call", "--dry-run", "create_issue", "owner=eve", "id=7", "title=Hi").Want(1, "restricted")
	p.Run("list").Want(0, "POST "+s.URL+"/v1/repos/{owner}/issues/{id} (owner: shop-*, ada)", "/v1/files/{path} (unrestricted)")
	p.Run("call", "search", "who=ada").Want(1, "KEY is not set")
	s.wantCount(0)
}

func TestACredentialIsReadForEachRequest(t *testing.T) {
	s := newServer(t, answering(`{}`))
	p := s.project(`tools: { get: { http: { request: "GET SERVER/?key=${file:keys/key}" } } }`)
	c := p.Serve()
	for _, text := range []string{"first", "second"} {
		p.Write("keys/key", text+"\r\n")
		c.Call("get", "")
		s.want("GET /?key="+text, "")
	}
}

func TestProxyVariablesAreHonoured(t *testing.T) {
	proxy := newServer(t, answering(`"by proxy"`))
	p := proxy.project(`tools: { get: { http: GET http://api.invalid/x } }`)
	p.Env = append(p.Env, "HTTP_PROXY="+proxy.URL)
	p.Run("call", "get").Want(0, `"result":"by proxy"`)
	proxy.want("GET http://api.invalid/x", "")
}

func TestAnAPIsRateLimitIsSharedAndCountsRetries(t *testing.T) {
	s := newServer(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	c := s.project(`
apis: { a: { base_url: SERVER, rate_limit: 2/1h } }
tools:
  one: { http: { api: a, request: GET /one } }
  two: { http: { api: a, request: GET /two } }
`).Serve()
	c.WantError("one", "", "503")
	c.WantError("two", "", "rate limit", "retry in")
	s.wantCount(2)
}

func TestTheGitHubExample(t *testing.T) {
	s := newServer(t, func(w http.ResponseWriter, r *http.Request) {
		const issue = `{"number": 7, "title": "Bug", "state": "open", "user": null, "labels": [{"name": "bug"}], "comments": 1, "body": "Text", "html_url": "u"}`
		if r.Method == http.MethodGet && !strings.HasSuffix(r.URL.Path, "/7") {
			w.Header().Set("Link", `</issues?page=2>; rel="next"`)
			answering(`[`+issue+`, {"number": 8, "pull_request": {}}]`)(w, r)
			return
		}
		answering(issue)(w, r)
	})
	example, err := os.ReadFile(testkit.Root() + "/examples/github/tools.yaml")
	const base = "base_url: ${var:GITHUB_API_URL:-https://api.github.com}"
	if err != nil || !strings.Contains(string(example), base) {
		t.Fatalf("the example cannot be pointed at a stand-in: %v", err)
	}
	p := s.project(strings.Replace(string(example), base, "base_url: SERVER", 1))
	p.Env = append(p.Env, "GITHUB_TOKEN=not-a-real-token")
	p.Run("lint").Want(0, "no errors, 0 warnings")
	for _, c := range []struct{ call, request, body, result string }{
		{"list_issues labels=bug labels=ui", "GET ?state=open&labels=bug,ui&per_page=30&page=1", "", `[{"author":null,"comments":1,"labels":["bug"],"number":7,"state":"open","title":"Bug"}]`},
		{"get_issue number=7", "GET /7", "", `"body":"Text"`},
		{"list_comments number=7", "GET /7/comments?page=1", "", `"truncated":true`},
		{"create_issue title=Bug", "POST ", `{"title":"Bug","labels":["from-agent"]}`, `{"number":7,"url":"u"}`},
		{"add_comment number=7 body=Hi", "POST /7/comments", `{"body":"Hi"}`, `{"url":"u"}`},
		{"close_issue number=7", "PATCH /7", `{"state_reason":"completed","state":"closed"}`, `"number":7`},
	} {
		p.Run(strings.Fields("call --yes "+c.call+" owner=octocat repo=sandbox-1")...).Want(0, c.result)
		s.want(strings.Replace(c.request, " ", " /repos/octocat/sandbox-1/issues", 1), c.body)
	}
}

func TestAResourceReadsAnAPI(t *testing.T) {
	s := newServer(t, answering(`{"name": "Ada"}`))
	c := s.project(`resources: { user: { uri: "shop://users/{id}", http: "GET SERVER/users/{id}" } }`).Serve()
	read, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "shop://users/7"})
	if err != nil {
		t.Fatal(err)
	}
	wantIn(t, read.Contents[0].Text, `"result":{"name":"Ada"}`)
	s.want("GET /users/7", "")
}
