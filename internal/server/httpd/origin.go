package httpd

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/mcptool/mcptool/auth"
)

// An entrance is the kind of listener that a request came through.
type entrance int

const (
	viaLoopback entrance = iota
	viaNetwork
	viaTunnel
)

// ParsePublicURL reads the address at which a proxy exposes this server.
func ParsePublicURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, fmt.Errorf("the public URL must look like https://tools.example.com, not %q", text)
	}
	// People paste the address that they give to clients.
	u.Path, u.RawPath = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/mcp"), ""
	// Browsers and OAuth clients compare this spelling.
	u.Host = strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"https": ":443", "http": ":80"}[u.Scheme])
	return u, nil
}

func hostname(host string) string {
	return strings.TrimSuffix((&url.URL{Host: host}).Hostname(), ".")
}

func (h *Server) isPublicHost(host string) bool {
	public := h.options.PublicURL
	if public == nil {
		return false
	}
	if auth.IsLoopback(public.Hostname()) {
		return strings.EqualFold(host, public.Host) // Only the port tells it from the listener.
	}
	return strings.EqualFold(hostname(host), public.Hostname())
}

// isPublic reports whether a request came through the public URL. In doubt it says yes, which only withholds the
// owner's routes. A proxy that rewrites Host usually adds a forwarding header or, as nginx does, speaks HTTP/1.0.
func (h *Server) isPublic(r *http.Request, via entrance) bool {
	if h.options.PublicURL == nil {
		return false
	}
	return via == viaTunnel || h.isPublicHost(r.Host) || !r.ProtoAtLeast(1, 1) ||
		r.Header["Forwarded"] != nil || r.Header["X-Forwarded-For"] != nil || r.Header["X-Forwarded-Host"] != nil
}

// checkHost stops a web page from reaching a loopback server under a name of its own.
func (h *Server) checkHost(r *http.Request, via entrance) error {
	if via != viaLoopback || auth.IsLoopback(hostname(r.Host)) || h.isPublicHost(r.Host) {
		return nil
	}
	return fmt.Errorf("this server does not answer to the host %q; behind a proxy, start it with --public-url", r.Host)
}

func (h *Server) checkOrigin(r *http.Request) error {
	origins := r.Header["Origin"]
	if origins == nil {
		return nil
	}
	_, host, _ := strings.Cut(origins[0], "://")
	own := host != "" && strings.EqualFold(host, r.Host)
	if public := h.options.PublicURL; own || public != nil && strings.EqualFold(origins[0], public.Scheme+"://"+public.Host) {
		return nil
	}
	return fmt.Errorf("pages of the origin %q may not use this server", origins[0])
}

// shareWithPages lets a page of any origin read the answer. That is safe where a token is
// required, because a browser never adds one by itself, as it does a cookie.
func shareWithPages(header http.Header) {
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("Access-Control-Expose-Headers", "Mcp-Session-Id, Mcp-Protocol-Version, WWW-Authenticate, Retry-After")
}

// answerPreflight asks for no token, since a browser sends none with this question.
func answerPreflight(w http.ResponseWriter) {
	header := w.Header()
	header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	header.Set("Access-Control-Allow-Headers", auth.AnyHeader)
	header.Set("Access-Control-Max-Age", "7200")
	w.WriteHeader(http.StatusNoContent)
}
