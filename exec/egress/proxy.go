package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/netutil"
)

// maxConnections bounds the server's descriptors that one listener can take. Further connections wait.
const maxConnections = 256

const proxyUser = "sandbox"

// A Proxy is an HTTP proxy that reaches only what a Policy lists. It does not look inside TLS.
type Proxy struct {
	// Policy is asked at each request, so that an edit also holds for commands that are running.
	Policy  func() Policy
	Refused func(Refusal)
	// Password keeps out others who can reach the listener. It may be empty.
	Password string
	Resolve  func(ctx context.Context, network, name string) ([]netip.Addr, error)
	// Parent gives the user's own proxy for a URL, or nil.
	Parent func(*url.URL) (*url.URL, error)
}

// NewProxy uses the system's resolver, and the proxy that the environment names.
func NewProxy(policy func() Policy, refused func(Refusal)) *Proxy {
	return &Proxy{Policy: policy, Refused: refused, Resolve: net.DefaultResolver.LookupNetIP, Parent: httpproxy.FromEnvironment().ProxyFunc()}
}

// Env points programs at the proxy, which listens at address. They reach loopback without it.
func (p *Proxy) Env(address string) []string {
	location := url.URL{Scheme: "http", Host: address}
	if p.Password != "" {
		location.User = url.UserPassword(proxyUser, p.Password)
	}
	const direct = "localhost,127.0.0.1,::1"
	env := []string{"NO_PROXY=" + direct, "no_proxy=" + direct}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		env = append(env, name+"="+location.String())
	}
	return env
}

// Serve answers on the listener until ctx ends, and then closes it and every connection.
func (p *Proxy) Serve(ctx context.Context, listener net.Listener) {
	server := &http.Server{
		Handler: p, ReadHeaderTimeout: time.Minute, IdleTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	context.AfterFunc(ctx, func() { server.Close() })
	_ = server.Serve(netutil.LimitListener(listener, maxConnections))
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	given := r.Header.Get("Proxy-Authorization")
	if p.Password != "" && subtle.ConstantTimeCompare([]byte(given), []byte(basic(proxyUser, p.Password))) == 0 {
		w.Header().Set("Proxy-Authenticate", `Basic realm="sandbox"`)
		http.Error(w, "use the proxy as HTTP_PROXY gives it", http.StatusProxyAuthRequired)
		return
	}
	scheme, port := r.URL.Scheme, cmp.Or(r.URL.Port(), "80")
	if r.Method == http.MethodConnect {
		scheme, port = "https", r.URL.Port()
	} else if scheme == "https" {
		port = cmp.Or(r.URL.Port(), "443")
	}
	place, ok := destination(r.URL.Hostname(), parsePort(port))
	if !ok || place.port == 0 || scheme != "http" && scheme != "https" {
		http.Error(w, "this is a proxy: ask it for a whole URL, or to CONNECT to a host and port", http.StatusBadRequest)
		return
	}
	way, err := p.route(r.Context(), scheme, place)
	switch {
	case err != nil:
		p.fail(w, r, err)
	case r.Method == http.MethodConnect:
		p.connect(w, r, way, place)
	default:
		p.forward(w, r, way)
	}
}

func (p *Proxy) fail(w http.ResponseWriter, _ *http.Request, err error) {
	status := http.StatusBadGateway
	if refusal, ok := errors.AsType[Refusal](err); ok {
		status = http.StatusForbidden
		p.Refused(refusal)
	}
	http.Error(w, err.Error(), status)
}

func (p *Proxy) connect(w http.ResponseWriter, r *http.Request, way route, place Host) {
	far, err := way.tunnel(r.Context(), place)
	if err != nil {
		p.fail(w, r, err)
		return
	}
	defer far.Close()
	near, pending, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	// A failed write ends the copying too.
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	early, _ := pending.Peek(pending.Reader.Buffered())
	_, _ = far.Write(early)
	join(r.Context(), near, far)
}

func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, way route) {
	transport := &http.Transport{Proxy: http.ProxyURL(way.parent), DisableKeepAlives: true, DisableCompression: true}
	if way.parent == nil {
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return DialAny(ctx, way.addresses) }
	}
	forwarder := httputil.ReverseProxy{
		Rewrite:   func(request *httputil.ProxyRequest) { request.Out.URL.RawQuery = request.In.URL.RawQuery },
		Transport: transport, FlushInterval: -1, ErrorHandler: p.fail, ErrorLog: log.New(io.Discard, "", 0),
	}
	forwarder.ServeHTTP(w, r)
}

// Relay joins each connection of the listener to one that dial makes, until ctx ends.
func Relay(ctx context.Context, listener net.Listener, dial func() (net.Conn, error)) {
	context.AfterFunc(ctx, func() { listener.Close() })
	places := make(chan struct{}, maxConnections)
	for {
		places <- struct{}{}
		near, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer func() { <-places }()
			defer near.Close()
			if far, err := dial(); err == nil {
				join(ctx, near, far)
			}
		}()
	}
}

// join copies both ways until both have ended, and closes the connections.
func join(ctx context.Context, a, b net.Conn) {
	closeBoth := func() {
		a.Close()
		b.Close()
	}
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	pass := func(to, from net.Conn) {
		if _, err := io.Copy(to, from); err != nil || closeWrite(to) != nil {
			closeBoth()
		}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		pass(a, b)
	}()
	pass(b, a)
	<-done
}

func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return errors.ErrUnsupported
}

// buffered is a connection of which a reader has read ahead.
type buffered struct {
	net.Conn
	reader *bufio.Reader
}

func (b buffered) Read(p []byte) (int, error) { return b.reader.Read(p) }

func (b buffered) CloseWrite() error { return closeWrite(b.Conn) }
