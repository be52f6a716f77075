package credential

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcptool/mcptool/auth"
	"github.com/mcptool/mcptool/internal/secret"
	"github.com/mcptool/mcptool/internal/shared"
)

const (
	accountPrefix = "account-"
	sweepInterval = time.Second
	// A provider does not tell us when it stops giving someone tokens. Their accounts wait maxAbsence for the next.
	maxAbsence = 7 * 24 * time.Hour
	// noteInterval is how often it is stored that such a person is still there.
	noteInterval = time.Hour
)

// Accounts is where one server keeps its sign-ins: the owner's, and those that callers connect for themselves.
type Accounts struct {
	storage storage
	// prefix begins the names of this server's callers' accounts, and names their one key.
	prefix func() string
	site   atomic.Pointer[Site]

	mu  sync.Mutex
	key []byte
}

// A Site is the HTTP server at which callers connect their accounts.
type Site struct {
	// URL is the public one, or "" if there is none.
	URL string
	// Holders tells who has access now.
	Holders func() (auth.Holders, error)
	// Removed is told when an account ends with its holder's access.
	Removed func(holder string)
}

// NewAccounts uses the store, or local files if that is nil. It reads neither yet. file is the server's tools.yaml.
// scratch is an ephemeral server's folder, or "".
func NewAccounts(store *shared.Store, file, scratch string, secrets *secret.Vault) *Accounts {
	if store != nil {
		return &Accounts{storage: newSharedStorage(store, secrets), prefix: func() string { return accountPrefix + "shared" }}
	}
	return &Accounts{storage: newFileStorage(scratch), prefix: sync.OnceValue(func() string { return accountPrefix + digest(auth.CanonicalFile(file)) })}
}

// CheckKey says at once if a store's key is missing.
func (a *Accounts) CheckKey() (err error) {
	if k, ok := a.storage.(*sharedStorage); ok {
		_, err = k.loadKey(context.Background(), a.prefix())
	}
	return err
}

// loadKey asks the storage until that has given a key.
func (a *Accounts) loadKey(ctx context.Context) (_ []byte, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.key) != keySize {
		a.key, err = a.storage.loadKey(ctx, a.prefix())
	}
	return a.key, err
}

// ensureKey makes the key if there is none. A keyring that cannot be read is no reason to: all accounts would be lost.
func (a *Accounts) ensureKey(ctx context.Context) ([]byte, error) {
	if key, err := a.loadKey(ctx); err != nil || len(key) == keySize {
		return key, err
	}
	unlock, err := a.storage.lock(ctx, a.prefix(), rand.Text())
	if err != nil {
		return nil, err
	}
	defer unlock()
	if key, err := a.loadKey(ctx); err != nil || len(key) == keySize {
		return key, err
	}
	return a.storage.makeKey(ctx, a.prefix())
}

// Serve has links lead to the site. Until ctx ends, it removes the accounts of those who have lost their access.
func (a *Accounts) Serve(ctx context.Context, site Site) {
	a.site.Store(&site)
	// No call is to wait for the keyring. One that finds no key reports why.
	preload := sync.OnceFunc(func() { _, _ = a.loadKey(ctx) })
	go func() {
		for ticks := time.Tick(sweepInterval); ctx.Err() == nil; {
			if names, _ := a.storage.names(a.prefix() + "-"); len(names) > 0 {
				preload()
				a.sweep(ctx, names)
			}
			select {
			case <-ticks:
			case <-ctx.Done():
			}
		}
	}()
}

// A fate is what is to be done with an account.
type fate int

const (
	keep fate = iota
	extend
	discard
)

func fateOf(stored *envelope, holders auth.Holders) fate {
	switch {
	case stored == nil:
		return keep
	case holders.Visiting[stored.Holder] && time.Until(stored.KeepUntil) < maxAbsence-noteInterval:
		return extend
	case holders.Recorded[stored.Holder] || time.Now().Before(stored.KeepUntil):
		return keep
	}
	return discard
}

// sweep leaves to the next one whatever fails, and does nothing while it is unknown who has access.
func (a *Accounts) sweep(ctx context.Context, names []string) {
	holders, err := a.site.Load().Holders()
	if err != nil {
		return
	}
	for _, name := range names {
		if stored, _ := a.storage.read(name); fateOf(stored, holders) != keep {
			a.settle(ctx, name)
		}
	}
}

// settle decides again under the lock, since the person may just have connected anew.
func (a *Accounts) settle(ctx context.Context, name string) {
	unlock, err := a.storage.lock(ctx, name[:strings.LastIndexByte(name, '-')], rand.Text())
	if err != nil {
		return
	}
	defer unlock()
	site := a.site.Load()
	stored, _ := a.storage.read(name)
	holders, err := site.Holders()
	if err != nil {
		return
	}
	switch fateOf(stored, holders) {
	case keep:
	case extend:
		longer := *stored
		longer.KeepUntil = time.Now().Add(maxAbsence)
		_ = a.storage.write(name, &longer)
	case discard:
		if a.storage.remove(ctx, name) == nil {
			site.Removed(stored.Holder)
		}
	}
}
