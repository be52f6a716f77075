package credential

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/mcptool/mcptool/internal/seal"
)

// Tokens outgrow some keyrings, and change too often to wait for one. So they are sealed in an envelope,
// and its key is kept elsewhere.

const (
	formatVersion = 1
	keySize       = len(seal.Key{})
	// lockTimeout outlasts another process's refresh.
	lockTimeout = 2*requestTimeout + keyringTimeout
)

// A storage holds envelopes by name, for any number of processes.
type storage interface {
	// read returns nil if there is no such envelope. It waits for no database, so it may be a moment behind.
	read(name string) (*envelope, error)
	names(prefix string) ([]string, error)
	// lock keeps other takers from the names that start with stem, and brings read up to date for them.
	lock(ctx context.Context, stem, taker string) (unlock func(), err error)
	// write and remove are called under the lock.
	write(name string, stored *envelope) error
	remove(ctx context.Context, name string) error
	// loadKey returns no key if there is none, or if this process has no keyring to find it in.
	loadKey(ctx context.Context, name string) ([]byte, error)
	makeKey(ctx context.Context, name string) ([]byte, error)
}

// An envelope is one stored sign-in. It does not change.
type envelope struct {
	Version int `json:"version"`
	// Login is new at each login, and stays the same when tokens are refreshed.
	Login  string `json:"login"`
	Sealed []byte `json:"sealed"`
	// Holder is the ID of the caller whose own account this is, if any.
	Holder string `json:"holder,omitempty"`
	// KeepUntil is set for a Holder who comes with the provider's tokens, of which the server keeps no record.
	KeepUntil time.Time `json:"keep_until,omitzero"`
}

func (e *envelope) equal(other *envelope) bool {
	return e == other || e != nil && other != nil && bytes.Equal(e.Sealed, other.Sealed)
}

func (e *envelope) encode() []byte {
	data, _ := json.Marshal(e) // It holds only text, numbers and times.
	return append(data, '\n')
}

// decodeEnvelope makes of damaged data an envelope that does not open.
func decodeEnvelope(data []byte) (*envelope, error) {
	var stored envelope
	_ = json.Unmarshal(data, &stored)
	if stored.Version > formatVersion {
		return nil, fmt.Errorf("the stored sign-in has format %d, and this mcptool reads up to %d; upgrade mcptool", stored.Version, formatVersion)
	}
	return &stored, nil
}

// A place is where one sign-in is stored.
type place struct {
	storage
	name string
	// stem begins the names of this upstream or api and its address, whatever their other settings were.
	stem string
}

// newPlace binds a sign-in to its settings, so that no other file's server or provider is sent its tokens.
func (c *Credential) newPlace(target *url.URL, own client) place {
	stem := digest(c.Kind, c.Name, target.String())
	if c.holder != "" {
		stem = c.Accounts.prefix() + "-" + digest(c.holder, stem)
	}
	settings := digest(own.id, own.metadataURL, own.authorizeURL, own.tokenURL, own.params, slices.Sorted(slices.Values(c.Scopes)))
	return place{storage: c.Accounts.storage, name: stem + "-" + settings, stem: stem}
}

func digest(parts ...any) string {
	encoded, _ := json.Marshal(parts) // They are all text.
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:16])
}

// forget removes every sign-in of the stem, and reports whether there was one.
func (p place) forget(ctx context.Context, taker string) (found bool, err error) {
	unlock, err := p.lock(ctx, p.stem, taker)
	if err != nil {
		return false, err
	}
	defer unlock()
	names, err := p.names(p.stem + "-")
	for _, name := range names {
		err = errors.Join(err, p.remove(ctx, name))
	}
	return len(names) > 0, err
}

// unseal returns nil if the key is missing or does not fit, or sealed is damaged or was made for another purpose.
func unseal[T any](key []byte, purpose string, sealed []byte) (contents *T) {
	if len(key) != keySize || !seal.Key(key).Open(purpose, sealed, &contents) {
		return nil
	}
	return contents
}

func (p place) purpose(login string) string { return "sign-in-" + p.name + login }

func (p place) unseal(key []byte, stored *envelope) *grant {
	return unseal[grant](key, p.purpose(stored.Login), stored.Sealed)
}

// loadKey reads the key of the stored sign-in.
func (c *Credential) loadKey() ([]byte, error) {
	if c.holder != "" {
		return c.Accounts.loadKey(c.lifetime)
	}
	return c.place.loadKey(c.lifetime, c.place.name)
}

// keyForLogin keeps the key that running servers have read already, if it can.
func (c *Credential) keyForLogin() ([]byte, error) {
	if c.holder != "" {
		return c.Accounts.ensureKey(c.lifetime)
	}
	if key, _ := c.loadKey(); len(key) == keySize {
		return key, nil
	}
	return c.place.makeKey(c.lifetime, c.place.name)
}
