//go:build integration && unix

package api

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
	"github.com/mcptool/mcptool/internal/testkit/giteatest"
)

const giteaTools = `
apis:
  gitea:
    base_url: ${var:GITEA_URL}
    headers: { Authorization: "token ${env:GITEA_TOKEN}", Sudo: "{{ $caller.claims.login }}" }
    restrict: { owner: [boss] }

x-issues: &issues
  api: gitea
  request: GET /repos/{owner}/{repo}/issues?limit=50&sort=oldest
  select: "map($result, .number)"

tools:
  issues: { http: { <<: *issues, paginate: link } }
  numbered: { http: { <<: *issues, paginate: { page: page } } }
  some: { http: { <<: *issues, paginate: { max_items: 180 } } }
  me:
    cache: 1h
    http: { api: gitea, request: GET /user, select: $result.login, unrestricted: true }
  comment:
    http:
      api: gitea
      request: POST /repos/{owner}/{repo}/issues/1/comments
      set: { body: "From {{ $caller.name }}" }
      select: "[$response.status, $result.user.login, $result.body]"
  attach:
    http:
      api: gitea
      request: POST /repos/{owner}/{repo}/issues/1/assets
      multipart: { file: { type: file, within: [work], as: attachment } }
      select: "[$result.name, $result.browser_download_url]"
  render:
    http: { api: gitea, request: POST /markdown/raw, raw: { text: string }, unrestricted: true }
`

type envelope[T any] struct {
	Coverage struct{ Truncated bool }
	Resume   string
	Result   T
}

func open[T any](t *testing.T, text string) (e envelope[T]) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &e); err != nil {
		t.Fatalf("%v in %.500s", err, text)
	}
	return e
}

func TestGitea(t *testing.T) {
	const repo = `"owner":"boss","repo":"shop"`
	gitea := giteatest.Start(t, 500)
	var want []int
	for n := 1; n <= 500; n++ {
		want = append(want, n)
	}
	picture := strings.Repeat("\x00\xff\r\n--", 200_000)
	p := testkit.New(t, testkit.Files{"tools.yaml": giteaTools, "work/été.png": picture})
	p.Env = append(p.Env, "GITEA_URL="+gitea.URL, "GITEA_TOKEN="+gitea.Token)
	boss := p.Serve("--claim", "login=boss")

	t.Run("500 issues in one call", func(t *testing.T) {
		for _, name := range []string{"issues", "numbered"} {
			got := open[[]int](t, boss.Call(name, "{"+repo+"}"))
			slices.Sort(got.Result)
			if got.Coverage.Truncated || !slices.Equal(got.Result, want) {
				t.Errorf("%s gave %+v", name, got)
			}
		}
	})

	t.Run("each process goes on where the last one stopped", func(t *testing.T) {
		var got envelope[[]int]
		var all []int
		for _, truncated := range []bool{true, true, false} {
			got = open[[]int](t, p.Run("call", "--claim", "login=boss", "some", "owner=boss", "repo=shop", "resume="+got.Resume).Want(0).Stdout)
			all = append(all, got.Result...)
			if got.Coverage.Truncated != truncated {
				t.Fatalf("after %d issues, truncated is %v", len(all), !truncated)
			}
		}
		slices.Sort(all)
		if !slices.Equal(all, want) {
			t.Errorf("got %v", all)
		}
	})

	t.Run("attachments arrive whole", func(t *testing.T) {
		inline := fmt.Sprintf(`{"name":"été.png","base64":%q}`, base64.StdEncoding.EncodeToString([]byte(picture)))
		site := testkit.Visitor{T: t, URL: strings.TrimSuffix(gitea.URL, "/api/v1")}
		for _, file := range []string{`"work/été.png"`, inline} {
			got := open[[2]string](t, boss.Call("attach", "{"+repo+`,"file":`+file+"}")).Result
			link, err := url.Parse(got[1])
			if err != nil || got[0] != "été.png" || site.Do("GET "+link.Path, "").Body != picture {
				t.Errorf("%.20s became %v, or changed on the way", file, got)
			}
		}
		wantIn(t, boss.Call("render", `{"text":"*é*"}`), "<em>é</em>")
	})

	t.Run("two callers act as themselves", func(t *testing.T) {
		server := p.ServeHTTP()
		callers := map[string]*testkit.Client{}
		for _, name := range []string{"ada", "bob"} {
			account := fmt.Sprintf(`{"username":"%s-git","email":"%[1]s@example.com","password":"a-long-password","must_change_password":false}`, name)
			gitea.Do("POST /admin/users", account, "Content-Type: application/json", "Authorization: token "+gitea.Token).Want(http.StatusCreated)
			token := p.Run("token", "create", name, "--claim", "login="+name+"-git").Want(0).Stdout
			callers[name] = server.As(strings.TrimSpace(token)).Connect("", testkit.ClientOptions{})
		}
		for _, name := range []string{"ada", "bob", "ada"} {
			wantIn(t, callers[name].Call("me", ""), `"result":"`+name+`-git"`)
			wantIn(t, callers[name].Call("comment", "{"+repo+"}"), fmt.Sprintf(`"result":[201,"%s-git","From %[1]s"]`, name))
		}
		server.Connect("", testkit.ClientOptions{}).WantError("me", "", "$caller.claims.login", "has no value")
	})
}
