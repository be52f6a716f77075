package api

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

// key needs escaping in a URL and in JSON.
const key = `s3cr/et: #k&"é`

type received struct {
	*http.Request
	body string
}

func (r received) line() string { return r.Method + " " + r.RequestURI }

// A server is an API that remembers what it was sent.
type server struct {
	*httptest.Server
	t    *testing.T
	mu   sync.Mutex
	seen []received
}

func newServer(t *testing.T, answer http.HandlerFunc) *server {
	s := &server{t: t}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.seen = append(s.seen, received{r, string(body)})
		s.mu.Unlock()
		answer(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func answering(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, body)
	}
}

// take returns the requests since it was last called.
func (s *server) take() (seen []received) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen, s.seen = s.seen, nil
	return seen
}

// want fails the test unless there was exactly this request.
func (s *server) want(line, body string) received {
	s.t.Helper()
	seen := s.take()
	if len(seen) != 1 {
		s.t.Fatalf("%d requests, want %s", len(seen), line)
	}
	if seen[0].line() != line || seen[0].body != body {
		s.t.Fatalf("got %s %s\nwant %s %s", seen[0].line(), seen[0].body, line, body)
	}
	return seen[0]
}

func (s *server) wantCount(count int) {
	s.t.Helper()
	if seen := s.take(); len(seen) != count {
		s.t.Fatalf("%d requests, want %d", len(seen), count)
	}
}

// project returns one whose tools.yaml has the server's URL for each SERVER, with KEY in its environment.
func (s *server) project(yaml string) *testkit.Project {
	p := testkit.Tools(s.t, strings.ReplaceAll(yaml, "SERVER", s.URL))
	p.Env = append(p.Env, "KEY="+key)
	return p
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %s in\n%.3000s", part, text)
		}
	}
}
