package auth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// maxVerified bounds the tokens that are remembered as verified.
const maxVerified = 20_000

// people are those whom the provider vouches for now. The zero value admits nobody.
type people struct {
	signIn atomic.Pointer[signIn]
	// transport reaches the provider. Nil means the default one, which follows HTTPS_PROXY.
	transport http.RoundTripper

	mu       sync.RWMutex
	verified map[digest]credential
	// identities has one identity for all the tokens that say the same, so that calls and streams outlive a refresh.
	identities map[digest]*Identity
	presences  map[presenceKey]*presence
}

// A signIn is one version of the settings.
type signIn struct {
	*SignIn
	*provider
}

// SetSignIn has a provider vouch for people from now on, or none if settings is nil.
// Whoever loses a group under the new settings at once loses what they hold in it.
func (a *Authenticator) SetSignIn(settings *SignIn) {
	p := &a.people
	old := p.signIn.Load()
	if old == nil && settings == nil || old != nil && old.SignIn == settings {
		return
	}
	var next *signIn
	if settings != nil {
		next = &signIn{SignIn: settings}
		if old != nil && old.Issuer == settings.Issuer {
			next.provider = old.provider
		} else {
			next.provider = newProvider(settings.Issuer, cmp.Or(p.transport, http.DefaultTransport), a.log)
		}
	}
	p.mu.Lock()
	p.signIn.Store(next)
	p.verified = nil
	kept := map[*Identity]bool{}
	if old != nil && next != nil && next.provider == old.provider && next.Audience == old.Audience {
		for _, known := range p.holders(byProviderToken) {
			if identity, err := next.identify(known.Claims, nil); err == nil {
				kept[p.admit(a.life, identity, "", known.term.ends(), known.term.grace)] = true
			}
		}
	}
	p.endOthers(kept, byProviderToken)
	p.mu.Unlock()

	// The new settings also decide what people's grants give.
	a.mu.Lock()
	defer a.mu.Unlock()
	a.adopt(a.record)
}

// checkJWT returns the holder of one of the provider's access tokens. A token that was verified lately costs a lookup.
func (a *Authenticator) checkJWT(s *signIn, token string, hash digest) (*Identity, error) {
	p := &a.people
	p.mu.RLock()
	known, ok := p.verified[hash]
	p.mu.RUnlock()
	if ok && !expired(known.expires) && known.identity.life.Err() == nil {
		return known.identity, nil
	}
	said, issued, expires, err := s.readAccessToken(token)
	if err != nil {
		return nil, err
	}
	identity, err := s.identify(said, nil)
	if err != nil {
		a.auditSignIn(s, said, "token", err)
		return nil, err
	}
	p.mu.Lock()
	if p.signIn.Load() != s { // The file was reloaded meanwhile.
		p.mu.Unlock()
		return a.Check(token)
	}
	defer p.mu.Unlock()
	// While the store is down, nobody new gets in.
	if a.store.storage().Err() != nil && !slices.ContainsFunc(p.holders(byProviderToken), func(in *Identity) bool { return in.ID == identity.ID }) {
		return nil, ErrUnavailable
	}
	arriving := identity
	identity = p.admit(a.life, arriving, "", expires, graceFor(expires.Sub(issued)))
	if identity == arriving { // Otherwise this is only the next token of someone who is in.
		a.auditSignIn(s, said, "token", nil)
	}
	if p.verified == nil || len(p.verified) >= maxVerified {
		p.verified = map[digest]credential{}
	}
	p.verified[hash] = credential{hash, after(keysLifetime, expires), identity}
	return identity, nil
}

func (s *signIn) readAccessToken(token string) (said claims, issued, expires time.Time, err error) {
	if s.Audience == "" {
		return nil, issued, expires, errors.New("this server takes no tokens of the provider's; connect with OAuth")
	}
	verified, said, err := s.verify(token)
	switch {
	case err != nil:
		return nil, issued, expires, err
	case !slices.Contains(verified.Audience, s.Audience):
		err = fmt.Errorf("the token is not for the audience %s", s.Audience)
	case !s.isAccessToken(token, said):
		err = errors.New("the token is not an access token; an ID token will not do")
	case said.hasAny("cnf"):
		err = errors.New("the token is bound to a key, and this server takes only bearer tokens")
	}
	return said, verified.IssuedAt, verified.Expiry, err
}

// admit starts an identity, and returns it. If an equal one is alive, it extends and returns that instead.
// grant names the person's grant, and is empty for the provider's own tokens. The caller holds mu.
func (p *people) admit(server context.Context, identity *Identity, grant string, expires time.Time, grace time.Duration) *Identity {
	described, _ := json.Marshal([]any{grant, identity.ID, identity.Name, identity.Groups, identity.Claims}) // The claims came from JSON.
	key := digestOf(string(described))
	if known := p.identities[key]; known != nil && known.life.Err() == nil {
		known.term.extend(expires)
		return known
	}
	if p.identities == nil {
		p.identities, p.presences = map[digest]*Identity{}, map[presenceKey]*presence{}
	}
	p.identities[key] = identity
	identity.life, identity.end = context.WithCancel(server)
	way := byGrant
	if grant == "" {
		way = byProviderToken
	}
	identity.term = &term{way: way, line: grant + "/" + identity.ID, grace: grace, presences: map[presenceKey]*presence{}}
	identity.term.extend(expires)
	for _, group := range identity.Groups {
		for _, in := range []presenceKey{{identity.ID, group}, {identity.term.line, group}} {
			identity.term.presences[in] = p.enter(server, in)
		}
	}
	go p.retire(key, identity)
	return identity
}

// retire forgets an identity once it has ended, or has waited long enough for its next token.
func (p *people) retire(key digest, identity *Identity) {
	t := identity.term
	t.await(identity.life, t.grace)
	p.mu.Lock()
	defer p.mu.Unlock()
	if identity.life.Err() == nil && !expired(t.ends().Add(t.grace)) { // The next token came just now.
		go p.retire(key, identity)
		return
	}
	identity.end()
	if p.identities[key] == identity {
		delete(p.identities, key)
	}
	for in := range t.presences {
		p.leave(in)
	}
}

// holders returns the identities that got in one way, and have not ended. The caller holds mu.
func (p *people) holders(way wayIn) (found []*Identity) {
	for _, identity := range p.identities {
		if identity.term.way == way && identity.life.Err() == nil {
			found = append(found, identity)
		}
	}
	return found
}

// endOthers ends the holders that are not kept. The caller holds mu.
func (p *people) endOthers(kept map[*Identity]bool, way wayIn) {
	for _, identity := range p.holders(way) {
		if !kept[identity] {
			identity.end()
		}
	}
}
