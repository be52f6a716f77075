package egress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
)

func listing(t *testing.T, entries string) (p Policy) {
	t.Helper()
	for entry := range strings.FieldsSeq(entries) {
		host, err := ParseHost(entry)
		if err != nil {
			t.Fatalf("%s: %v", entry, err)
		}
		p.Hosts = append(p.Hosts, host)
	}
	return p
}

func TestWhatIsNoHost(t *testing.T) {
	for _, text := range []string{"", "*", "*.", "a.*.test", "*a.test", "https://a.test", "a.test/x", "a.test:0", "a.test:70000", "a.test:x", "a b", "a,b", "a..test", "u@a.test", "localhost", "127.0.0.1", "*.10.0.0.1", "fe80::1%eth0"} {
		if host, err := ParseHost(text); err == nil {
			t.Errorf("%q was read as %v", text, host)
		}
	}
}

func TestWhatAnEntryAllows(t *testing.T) {
	policy := listing(t, "API.a.test. *.b.test c.test:22 localhost:5432 10.1.0.0/16 [fd00::1]:80")
	for want, places := range map[bool]string{
		true:  "api.a.test:1 Api.A.Test.:443 x.b.test:1 y.x.b.test:1 c.test:22 127.0.0.1:5432 [::1]:5432 [::ffff:127.0.0.1]:5432 10.1.2.3:9 [fd00::1]:80",
		false: "a.test:1 x.api.a.test:1 api.a.test.c.test:1 b.test:1 xb.test:1 c.test:23 localhost:5433 127.0.0.2:5432 10.2.0.1:9 [fd00::1]:81",
	} {
		for _, place := range listing(t, places).Hosts {
			if policy.Allows(place) != want {
				t.Errorf("%v: want %v", place, want)
			}
		}
	}
}

func TestACeilingOnlyNarrows(t *testing.T) {
	for _, test := range [][3]string{
		{"a.test b.test", "b.test c.test", "[b.test]"},
		{"*.a.test", "x.a.test *.y.a.test a.test", "[x.a.test *.y.a.test]"},
		{"x.a.test", "*.a.test:443", "[x.a.test:443]"},
		{"10.0.0.0/8", "10.1.0.0/16", "[10.1.0.0/16]"},
		{"", "a.test", "[]"},
	} {
		if got := fmt.Sprint(listing(t, test[0]).Within(listing(t, test[1])).Hosts); got != test[2] {
			t.Errorf("%s within %s: %s", test[0], test[1], got)
		}
	}
}

// resolver answers NAME.test from a table, and asks no one.
func resolver(table map[string]string) func(context.Context, string, string) ([]netip.Addr, error) {
	return func(_ context.Context, _, name string) (found []netip.Addr, err error) {
		for address := range strings.FieldsSeq(table[name]) {
			found = append(found, netip.MustParseAddr(address))
		}
		if found == nil {
			err = errors.New("no such host")
		}
		return found, err
	}
}

func noParent(*url.URL) (*url.URL, error) { return nil, nil }

// Only routes are worked out here. Nothing is dialled.
func TestANameMayNotLeadToAPrivateAddress(t *testing.T) {
	route := func(entries, addresses string) (route, error) {
		p := Proxy{Policy: func() Policy { return listing(t, entries) }, Resolve: resolver(map[string]string{"a.test": addresses}), Parent: noParent}
		return p.route(t.Context(), "https", Host{name: "a.test", port: 443})
	}
	for address := range strings.FieldsSeq("127.0.0.1 127.9.9.9 ::1 0.0.0.0 :: 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 fd00::1 fe80::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::1 224.0.0.1") {
		_, err := route("a.test", address)
		refusal, refused := errors.AsType[Refusal](err)
		if !refused {
			t.Errorf("%s: %v", address, err)
		} else if r, err := route("a.test "+refusal.Entry().String(), address); err != nil || len(r.addresses) != 1 {
			t.Errorf("%s, with %v listed: %v, %v", address, refusal.Entry(), r, err)
		}
	}
	if r, err := route("a.test", "10.0.0.1 203.0.113.7"); err != nil || fmt.Sprint(r.addresses) != "[203.0.113.7:443]" {
		t.Errorf("with both kinds: %v, %v", r, err)
	}
}

// serve starts the proxy, and returns a function that fetches through it.
func serve(t *testing.T, p *Proxy, site *httptest.Server) func(address string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go p.Serve(t.Context(), listener)
	env := p.Env(listener.Addr().String())
	_, location, _ := strings.Cut(env[len(env)-1], "=")
	transport := site.Client().Transport.(*http.Transport).Clone()
	transport.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(location) }
	if transport.TLSClientConfig != nil {
		transport.TLSClientConfig.ServerName = "127.0.0.1"
	}
	return func(address string) string {
		answer, err := (&http.Client{Transport: transport}).Get(address)
		if err != nil {
			return err.Error()
		}
		defer answer.Body.Close()
		body, _ := io.ReadAll(answer.Body)
		return answer.Status + " " + string(body)
	}
}

func echo(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, "%s %s [%s]", r.Host, r.URL.RequestURI(), r.Header.Get("Proxy-Authorization"))
}

func TestTheProxyReachesWhatIsListed(t *testing.T) {
	for scheme, start := range map[string]func(http.Handler) *httptest.Server{"http": httptest.NewServer, "https": httptest.NewTLSServer} {
		site := start(http.HandlerFunc(echo))
		defer site.Close()
		port := fmt.Sprint(":", site.Listener.Addr().(*net.TCPAddr).Port)
		refusals := make(chan Refusal, 1)
		p := &Proxy{
			Policy: func() Policy { return listing(t, "a.test localhost"+port) }, Refused: func(r Refusal) { refusals <- r },
			Password: "word", Resolve: resolver(map[string]string{"a.test": "127.0.0.1", "b.test": "127.0.0.1"}), Parent: noParent,
		}
		fetch := serve(t, p, site)
		if got := fetch(scheme + "://a.test" + port + "/a%2Fb?x=1;y"); got != "200 OK a.test"+port+" /a%2Fb?x=1;y []" {
			t.Error(got)
		}
		for address, entry := range map[string]string{"b.test" + port: "b.test" + port, "b.test": "b.test"} {
			if got := fetch(scheme + "://" + address); !strings.Contains(got, "Forbidden") || (<-refusals).Entry().String() != entry {
				t.Error(got)
			}
		}
		recorder := httptest.NewRecorder()
		p.ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "http://a.test"+port, nil))
		if recorder.Code != http.StatusProxyAuthRequired {
			t.Errorf("without the password: %d", recorder.Code)
		}
	}
}

func TestTheProxyGoesThroughTheUsers(t *testing.T) {
	site := httptest.NewTLSServer(http.HandlerFunc(echo))
	defer site.Close()
	parent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			echo(w, r)
			return
		}
		if r.Host != "outside.test:443" || r.Header.Get("Proxy-Authorization") != basic("ada", "pw") {
			http.Error(w, "", http.StatusTeapot)
			return
		}
		new(Proxy).connect(w, r, route{addresses: []netip.AddrPort{site.Listener.Addr().(*net.TCPAddr).AddrPort()}}, Host{})
	}))
	defer parent.Close()
	t.Setenv("NO_PROXY", "none.test")
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		t.Setenv(name, "http://ada:pw@"+parent.Listener.Addr().String())
	}
	p := NewProxy(func() Policy { return listing(t, "*.test") }, func(Refusal) {})
	p.Resolve = resolver(map[string]string{"inside.test": "127.0.0.1"})
	fetch := serve(t, p, site)
	for address, want := range map[string]string{
		"https://outside.test/x": "200 OK outside.test /x []",
		"http://outside.test/x":  "200 OK outside.test /x [" + basic("ada", "pw") + "]",
		"https://other.test":     "Bad Gateway",
		"http://inside.test":     "leads to the private address 127.0.0.1",
	} {
		if got := fetch(address); !strings.Contains(got, want) {
			t.Errorf("%s: %s", address, got)
		}
	}
}
