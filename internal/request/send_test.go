package request

import (
	"compress/gzip"
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestRedirects(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the other origin was reached") })
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		} else if r.URL.Path == "/loop" {
			http.Redirect(w, r, "/loop", http.StatusFound)
		} else {
			_, _ = w.Write([]byte(r.Header.Get("X-Key") + r.Referer()))
		}
	})
	for _, c := range []struct {
		method, to string
		want       int
	}{{"GET", "/here", 200}, {"GET", other, 307}, {"POST", "/here", 307}, {"DELETE", "/here", 307}} {
		got, err := Send(t.Context(), Request{Method: c.method, URL: api + "/?to=" + c.to, Header: http.Header{"X-Key": {"key"}}}, 100)
		if err != nil || got.Status != c.want || c.want == 200 && string(got.Body) != "key" {
			t.Errorf("%v: got %+v, %v", c, got, err)
		}
	}
	if _, err := Send(t.Context(), Request{Method: "GET", URL: api + "/loop"}, 100); err == nil || !strings.Contains(err.Error(), "10 redirects") {
		t.Errorf("a loop gave %v", err)
	}
}

func TestRetries(t *testing.T) {
	for _, c := range []struct {
		method, after          string
		status, failures, want int
		atLeast                time.Duration
	}{
		{"GET", "1", 429, 1, 2, time.Second},
		{"PUT", "", 503, 1, 2, firstBackoff},
		{"GET", "Sun, 06 Nov 1994 08:49:37 GMT", 503, 1, 2, 0},
		{"GET", "0", 429, 100, maxAttempts, 0},
		{"GET", "3600", 429, 1, 1, 0},
		{"GET", "99999999999999999999", 429, 1, 1, 0},
		{"POST", "0", 429, 1, 1, 0},
		{"PATCH", "0", 503, 1, 1, 0},
		{"GET", "0", 500, 1, 1, 0},
	} {
		var seen atomic.Int64
		api := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.ContentLength != 2 {
				t.Errorf("%v: the body was lost", c)
			}
			if int(seen.Add(1)) <= c.failures {
				w.Header().Set("Retry-After", c.after)
				w.WriteHeader(c.status)
			}
		})
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		start := time.Now()
		_, err := Send(ctx, Request{Method: c.method, URL: api, Body: []byte("{}")}, 100)
		cancel()
		if err != nil || int(seen.Load()) != c.want || time.Since(start) < c.atLeast {
			t.Errorf("%v: %d requests in %v, %v", c, seen.Load(), time.Since(start), err)
		}
	}
}

func TestAWriteIsNotRepeatedWhenItsConnectionDies(t *testing.T) {
	var writes atomic.Int64
	api := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			writes.Add(1)
			panic(http.ErrAbortHandler)
		}
	})
	if _, err := Send(t.Context(), Request{Method: "GET", URL: api}, 100); err != nil {
		t.Fatal(err)
	}
	_, err := Send(t.Context(), Request{Method: "POST", URL: api + "/?key=hush", Header: http.Header{"Idempotency-Key": {"1"}}, Body: []byte("{}")}, 100)
	if err == nil || strings.Contains(err.Error(), "hush") || writes.Load() != 1 {
		t.Errorf("%d writes, %v", writes.Load(), err)
	}
}

func TestLimit(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.Query().Get("size"))
		if r.URL.Path == "/gzip" {
			w.Header().Set("Content-Encoding", "gzip")
			zipped := gzip.NewWriter(w)
			_, _ = zipped.Write(make([]byte, size))
			zipped.Close()
			return
		}
		_, _ = w.Write(make([]byte, size))
	})
	for _, path := range []string{"/plain", "/gzip"} {
		if got, err := Send(t.Context(), Request{Method: "GET", URL: api + path + "?size=1000"}, 1000); err != nil || len(got.Body) != 1000 {
			t.Errorf("%s at the limit: %v", path, err)
		}
		_, err := Send(t.Context(), Request{Method: "GET", URL: api + path + "?size=1001"}, 1000)
		if _, ok := errors.AsType[*TooLargeError](err); !ok {
			t.Errorf("%s past the limit: %v", path, err)
		}
	}
}

func TestConnectionsArePooled(t *testing.T) {
	var connections atomic.Int64
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok")) }))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	for range 50 {
		if _, err := Send(t.Context(), Request{Method: "GET", URL: server.URL}, 100); err != nil {
			t.Fatal(err)
		}
	}
	if connections.Load() > 5 {
		t.Errorf("%d connections for 50 requests", connections.Load())
	}
}

func TestText(t *testing.T) {
	for _, c := range []struct{ contentType, body, want string }{
		{"text/plain; charset=ISO-8859-1", "caf\xe9", "café"},
		{"text/plain; charset=shift_jis", "\x93\xfa", "日"},
		{"application/json", "\xef\xbb\xbf{}", "{}"},
		{"application/json; charset=utf-16", "\xfe\xff\x00{\x00}", "{}"},
		{"text/plain", "a\xffb", "a\uFFFDb"},
		{"", "é", "é"},
	} {
		r := Response{Header: http.Header{"Content-Type": {c.contentType}}, Body: []byte(c.body)}
		if got, err := r.Text(); !r.IsText() || err != nil || string(got) != c.want {
			t.Errorf("%v: got %q, %v", c, got, err)
		}
	}
}

func TestPartial(t *testing.T) {
	for link, want := range map[string]bool{
		`<https://h/?page=1>; rel="prev", <https://h/?a=1,2;3>; rel="next"`: true,
		`</2>;rel=next`:                  true,
		`</2>; rel="last next"`:          true,
		`</?x=;rel=next>; rel="prev"`:    false,
		`</a>; title="next"; rel="last"`: false,
		``:                               false,
	} {
		if r := (Response{Status: 200, Header: http.Header{"Link": {link}}}); r.HasMore(nil, nil) != want {
			t.Errorf("%s: want %v", link, want)
		}
	}
}
