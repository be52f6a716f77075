package auth

import (
	"net/http"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	attemptBurst    = 20
	attemptInterval = 6 * time.Second
	maxAddresses    = 4096
)

// attempts limits what each address may try on the consent page. It counts by
// address so that one stranger cannot lock the owner out.
type attempts struct {
	mu        sync.Mutex
	byAddress map[netip.Prefix]*rate.Limiter
}

func (a *attempts) allow(r *http.Request) bool {
	// A visitor can forge forwarded headers, so only the connection's address is used.
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	address := peer.Addr().Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64)) // One IPv6 subscriber has a whole /64.

	a.mu.Lock()
	defer a.mu.Unlock()
	limiter := a.byAddress[network]
	if limiter == nil {
		if a.byAddress == nil || len(a.byAddress) >= maxAddresses {
			a.byAddress = map[netip.Prefix]*rate.Limiter{}
		}
		limiter = rate.NewLimiter(rate.Every(attemptInterval), attemptBurst)
		a.byAddress[network] = limiter
	}
	return limiter.Allow()
}
