package api

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Whatever the values, a call is refused and sends nothing, or sends the declared request with each value whole in its own place.
func TestNoValueLeavesItsPlace(t *testing.T) {
	s := newServer(t, answering(`{}`))
	c := s.project(`
apis:
  a:
    base_url: SERVER/v1
    query: { key: fixed }
    restrict: { owner: ["shop-*"], team: [red, "blue-?"] }
x-operation: &operation
  api: a
  request: POST /repos/{owner}/items/{id}/files/{file}?in={inline}
  path: { file: { type: string, slash: true } }
  query: { q: string, teams: { type: array, items: string, join: ",", as: team } }
  header: { note: { type: string, as: X-Note } }
  set: { admin: "no" }
tools:
  json:
    http: { <<: *operation, body: { text: string } }
  form:
    http: { <<: *operation, form: { text: string } }
`).Serve()
	pieces := []string{
		"a", "shop-", "red", "blue-", "/", "//", ".", "..", `\`, "?", "#", "&", "=", ";", ",", ":", "@", "%", "%2e", "%2F", "%00", "+", " ", "\t", "\r\n", "\x00",
		"é", "．", `"`, "{id}", "${env:KEY}", "{{ 1 }}", "key=x", `","admin":"yes`, "*", "[", "]",
	}
	random := rand.New(rand.NewPCG(6, 2027))
	text := func(usual string) string {
		if random.IntN(3) > 0 {
			return usual
		}
		made := []string{"", usual}[random.IntN(2)]
		for range random.IntN(4) {
			made += pieces[random.IntN(len(pieces))]
		}
		return made
	}
	sent, refused := 0, 0
	for round := range 1500 {
		teams := []string{text("red"), "blue-1"}
		v := map[string]string{"owner": text("shop-1"), "id": text("7"), "file": text("a/b"), "inline": text("i"), "q": text("q"), "note": text("n"), "text": text("t")}
		args := map[string]any{"teams": teams}
		for name, value := range v {
			args[name] = value
		}
		encoded, _ := json.Marshal(args)
		tool := []string{"json", "form"}[round%2]
		result, err := c.Try(tool, string(encoded))
		if err != nil {
			t.Fatal(err)
		}
		seen := s.take()
		if result.IsError && len(seen) == 0 {
			refused++
			continue
		}
		sent++
		if result.IsError || len(seen) != 1 {
			t.Fatalf("%s: %d requests, error %v", encoded, len(seen), result.IsError)
		}
		r := seen[0]
		if !strings.HasPrefix(v["owner"], "shop-") || teams[0] != "red" && (!strings.HasPrefix(teams[0], "blue-") || len([]rune(teams[0])) != 6) {
			t.Fatalf("%s passed restrict", encoded)
		}
		// A server that decodes, reads \ as / and then cleans must still stay under the route.
		if lax := strings.ReplaceAll(r.URL.Path, `\`, "/"); slices.Contains(strings.Split(lax, "/"), "..") || path.Clean(r.URL.Path) != r.URL.Path {
			t.Fatalf("%s reached %s", encoded, r.RequestURI)
		}
		rawPath, rawQuery, _ := strings.Cut(r.RequestURI, "?")
		segments := strings.Split(rawPath, "/")
		for i := range segments {
			segments[i], _ = url.PathUnescape(segments[i])
		}
		query, _ := url.ParseQuery(rawQuery)
		body := map[string]string{}
		form, _ := url.ParseQuery(r.body)
		if tool == "form" {
			for name, values := range form {
				body[name] = strings.Join(values, "|")
			}
		} else if err := json.Unmarshal([]byte(r.body), &body); err != nil {
			t.Fatal(err)
		}
		got := []any{r.Method, "http://" + r.Host, segments, query, slices.Sorted(maps.Keys(r.Header)), r.Header["X-Note"], body}
		want := []any{
			"POST", s.URL, append([]string{"", "v1", "repos", v["owner"], "items", v["id"], "files"}, strings.Split(v["file"], "/")...),
			url.Values{"in": {v["inline"]}, "q": {v["q"]}, "team": {strings.Join(teams, ",")}, "key": {"fixed"}},
			[]string{"Accept", "Accept-Encoding", "Content-Length", "Content-Type", "User-Agent", "X-Note"}, []string{strings.Trim(v["note"], " \t")},
			map[string]string{"text": v["text"], "admin": "no"},
		}
		if diff := cmp.Diff(want, got); diff != "" || strings.Count(query.Get("team"), ",") != 1 {
			t.Fatalf("%s:\n%s", encoded, diff)
		}
	}
	if sent < 400 || refused < 400 {
		t.Errorf("%d were sent and %d refused, which shows too little", sent, refused)
	}
}
