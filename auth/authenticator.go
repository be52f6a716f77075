package auth

import (
	"context"
	"encoding/hex"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// pollInterval leaves room to end a revoked token's streams within a second on a busy machine.
const pollInterval = 400 * time.Millisecond

// Why Check refused a token.
var (
	ErrNoToken      = errors.New("no token: send one in x-auth-token or Authorization: Bearer")
	ErrUnknownToken = errors.New("the token is wrong, revoked, or made for another file")
	ErrExpiredToken = errors.New("the token has expired")
)

// An Identity is the holder of a valid token or grant. Its fields never change,
// and an Authenticator returns the same pointer for as long as it is valid.
type Identity struct {
	// ID is unique to the token, the grant or the Person, and reveals nothing about it.
	ID string
	// Person is set for someone who signed in at the provider.
	Person Person
	// Name is the token's name. A grant acts under the name of the token that approved it.
	Name string
	// Owner is false for every grant, even one that the owner approved.
	Owner bool
	// Control is set for a token that opens the control endpoint alone.
	Control bool
	// Groups is nil for every group.
	Groups []string
	// Claims holds numbers as json.Number.
	Claims map[string]any

	// grant is set for whatever may not approve a client: a grant, or one of the provider's own tokens.
	grant bool
	// approver is the ID of the token behind a grant.
	approver string
	term     *term // nil unless Person is set
	life     context.Context
	end      context.CancelFunc
}

// Anonymous is the caller of a server that asks for no token. It lasts as long as ctx.
func Anonymous(ctx context.Context) *Identity { return &Identity{Name: AnonymousName, life: ctx} }

// Context ends within a second of the identity being revoked, replaced or expiring.
func (i *Identity) Context() context.Context { return i.life }

// MayUse reports whether the identity reaches a group.
func (i *Identity) MayUse(group string) bool {
	return !i.Control && (i.Groups == nil || slices.Contains(i.Groups, group))
}

// A credential is one secret that proves an identity. A grant has a new one after each refresh.
type credential struct {
	hash     digest
	expires  time.Time
	identity *Identity // nil for a token that has expired
}

// credentials are looked up by the start of their hash, and then compared whole in constant time.
type credentials map[[8]byte]credential

func (c credentials) find(hash digest) (credential, bool) {
	found, ok := c[[8]byte(hash[:])]
	return found, ok && found.hash.equal(hash)
}

// An Authenticator checks tokens for the server of one file, and follows the changes that
// other processes make to the store.
type Authenticator struct {
	store   *Store
	file    string
	log     *slog.Logger
	life    context.Context
	current atomic.Pointer[credentials]
	people  people
	onEvent Audit
	// look has the Storage look for a change now. See Storage.Follow.
	look func(force bool) error

	mu         sync.Mutex
	record     *record // that current was made from
	failure    error   // why the last reading of the record failed
	nextExpiry time.Time
	identities map[string]*Identity
}

// Authenticator starts checking tokens for file, which is empty for a server that has none. When
// ctx ends, so do the authenticator and the contexts of its identities.
func (s *Store) Authenticator(ctx context.Context, file string, log *slog.Logger) (*Authenticator, error) {
	a := &Authenticator{store: s, file: s.BoundFile(file), log: log, life: ctx}
	var err error
	if a.look, err = s.storage().Follow(ctx, a.receive); err != nil {
		return nil, s.storageFailure(err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	// A token from the environment works without the record, as for a system user whose home cannot be read.
	if a.failure != nil && s.OwnerToken == "" {
		return nil, a.failure
	}
	go everyPoll(ctx, a.endExpired)
	return a, nil
}

// Check returns the holder of token. A valid token costs one hash and no lock.
func (a *Authenticator) Check(token string) (*Identity, error) {
	if token == "" {
		return nil, ErrNoToken
	}
	hash := digestOf(token)
	found, ok := a.current.Load().find(hash)
	if s := a.people.signIn.Load(); !ok && s != nil && looksLikeJWT(token) {
		return a.checkJWT(s, token, hash)
	}
	if !ok && strings.HasPrefix(token, "mcpt") {
		// It may have been made since the last poll.
		if a.look(false) != nil {
			return nil, ErrUnavailable
		}
		found, ok = a.current.Load().find(hash)
	}
	if !ok {
		return nil, ErrUnknownToken
	}
	if expired(found.expires) {
		return nil, ErrExpiredToken
	}
	return found.identity, nil
}

// CheckHeader is Check for the token in x-auth-token, Authorization: Bearer or
// x-api-key. Any of them will do, since a proxy may use one for itself.
func (a *Authenticator) CheckHeader(header http.Header) (*Identity, error) {
	refusal := ErrNoToken
	for _, name := range [...]string{"X-Auth-Token", "Authorization", "X-Api-Key"} {
		values := header[name]
		if len(values) == 0 {
			continue
		}
		token := values[0]
		if scheme, rest, ok := strings.Cut(token, " "); ok && strings.EqualFold(scheme, "Bearer") {
			token = strings.TrimSpace(rest)
		} else if name == "Authorization" {
			continue
		}
		identity, err := a.Check(token)
		if err == nil {
			return identity, nil
		}
		refusal = err
	}
	return nil, refusal
}

// Owner is the holder of the owner's token, or nil if there is none yet.
func (a *Authenticator) Owner() *Identity {
	for _, c := range *a.current.Load() {
		if c.identity != nil && c.identity.Owner {
			return c.identity
		}
	}
	return nil
}

// receive adopts a new version of the record.
func (a *Authenticator) receive(data []byte, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var rec *record
	if err == nil {
		rec, err = a.store.decode(data)
	}
	if err != nil {
		// An unreadable record may hold a revocation, so nothing in it can be trusted.
		rec = &record{}
		failsToStart := a.record == nil && a.store.OwnerToken == ""
		if a.failure == nil && !failsToStart {
			a.log.Error("stored tokens are refused until their record can be read", "error", err)
		}
	}
	a.record, a.failure = rec, err
	a.adopt(rec)
}

// endExpired ends the identities whose time is up.
func (a *Authenticator) endExpired() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if expired(a.nextExpiry) {
		a.adopt(a.record)
	}
}

// adopt replaces the credentials with those in rec, and ends the identities that are no longer valid.
func (a *Authenticator) adopt(rec *record) {
	valid, alive := credentials{}, map[string]*Identity{}
	a.nextExpiry = time.Time{}
	admit := func(key digest, expires time.Time, identity *Identity) *Identity {
		if expired(expires) {
			return nil
		}
		if !expires.IsZero() && (a.nextExpiry.IsZero() || expires.Before(a.nextExpiry)) {
			a.nextExpiry = expires
		}
		id := digestOf(string(key[:]))
		identity.ID = hex.EncodeToString(id[:12])
		if known := a.identities[identity.ID]; known != nil {
			identity = known
		} else {
			identity.life, identity.end = context.WithCancel(a.life)
		}
		alive[identity.ID] = identity
		return identity
	}
	accept := func(hash digest, expires time.Time, identity *Identity) {
		valid[[8]byte(hash[:])] = credential{hash, expires, identity}
	}

	if hash, ok := a.store.ownerHash(rec); ok {
		accept(hash, time.Time{}, admit(hash, time.Time{}, &Identity{Name: OwnerName, Owner: true}))
	}
	for _, t := range rec.Tokens {
		if t.File == a.file {
			// Never nil, which would mean every group.
			groups := append([]string{}, t.Groups...)
			accept(t.Hash, t.Expires, admit(t.Hash, t.Expires, &Identity{Name: t.Name, Control: t.IsControl(), Groups: groups, Claims: t.Claims}))
		}
	}
	for _, grant := range rec.Grants {
		parent, ok := valid.find(grant.Parent)
		if grant.File != a.file || !ok || parent.identity == nil || parent.identity.Control {
			continue
		}
		from, groups := parent.identity, grant.Groups
		if groups == nil {
			groups = from.Groups
		}
		if identity := admit(grant.Family, grant.Expires, &Identity{Name: from.Name, Groups: groups, Claims: from.Claims, grant: true, approver: from.ID}); identity != nil {
			for _, access := range grant.Access {
				accept(access.Hash, access.Expires, identity)
			}
		}
	}

	a.adoptPeople(rec, accept)

	a.current.Store(&valid)
	for id, identity := range a.identities {
		if alive[id] == nil {
			identity.end()
		}
	}
	a.identities = alive
}
