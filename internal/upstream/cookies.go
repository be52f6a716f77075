package upstream

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"sync"
)

// These are the least that RFC 6265 asks a client to hold.
const (
	maxCookies    = 50
	maxCookieSize = 4096
)

// A cookieJar holds the cookies of one session, such as the one by which a balancer finds its server.
type cookieJar struct {
	*cookiejar.Jar
	mu    sync.Mutex
	known map[[3]string]bool
}

func newCookieJar() *cookieJar {
	jar, _ := cookiejar.New(nil) // It needs no list of public suffixes, as requests stay on one origin.
	return &cookieJar{Jar: jar, known: map[[3]string]bool{}}
}

// SetCookies ignores those that are past the limits.
func (j *cookieJar) SetCookies(from *url.URL, cookies []*http.Cookie) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, cookie := range cookies {
		key := [3]string{cookie.Name, cookie.Domain, cookie.Path}
		if len(cookie.Raw) <= maxCookieSize && (j.known[key] || len(j.known) < maxCookies) {
			j.known[key] = true
			j.Jar.SetCookies(from, []*http.Cookie{cookie})
		}
	}
}
