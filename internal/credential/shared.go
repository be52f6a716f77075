package credential

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcptool/mcptool/internal/secret"
	"github.com/mcptool/mcptool/internal/shared"
)

// KeyVariable names the environment variable that holds the key of the sign-ins in a store.
const KeyVariable = "MCPTOOL_STORE_KEY"

const (
	topic = "sign-ins"
	// minKeyText keeps out what a person would make up.
	minKeyText = 32
	// turnPause is how often a replica looks whether another has finished.
	turnPause = 25 * time.Millisecond
)

// A sharedStorage has the envelopes in the store, and reads them from a copy that follows it.
type sharedStorage struct {
	store   *shared.Store
	keyText string
	follow  func() // runs once
	rows    atomic.Pointer[map[string]storedRow]
}

type storedRow struct {
	revision string
	stored   *envelope
	err      error
}

func newSharedStorage(store *shared.Store, secrets *secret.Vault) *sharedStorage {
	k := &sharedStorage{store: store, keyText: strings.TrimSpace(os.Getenv(KeyVariable))}
	secrets.Remember(k.keyText)
	k.follow = sync.OnceFunc(func() { _ = store.Follow(topic, k.reload) }) // It is tried again after a failure.
	return k
}

// reload fetches only the rows that have changed, as every refresh of every account comes here.
func (k *sharedStorage) reload(tx shared.Tx) error {
	var known map[string]storedRow
	if last := k.rows.Load(); last != nil {
		known = *last
	}
	revisions := make([]string, 0, len(known))
	for _, row := range known {
		revisions = append(revisions, row.revision)
	}
	rows, err := tx.Query(`SELECT name, revision, CASE WHEN revision NOT IN (SELECT unnest($1::text[])) THEN body END FROM sign_ins`, revisions)
	if err != nil {
		return err
	}
	next := make(map[string]storedRow, len(rows))
	for _, columns := range rows {
		row := known[columns[0]]
		if row.revision != columns[1] {
			row.revision = columns[1]
			row.stored, row.err = decodeEnvelope([]byte(columns[2]))
		}
		next[columns[0]] = row
	}
	k.rows.Store(&next)
	return nil
}

func (k *sharedStorage) latest() (map[string]storedRow, error) {
	k.follow()
	if rows := k.rows.Load(); rows != nil {
		return *rows, nil
	}
	return nil, shared.ErrDown
}

func (k *sharedStorage) read(name string) (*envelope, error) {
	rows, err := k.latest()
	if err != nil {
		return nil, err
	}
	return rows[name].stored, rows[name].err
}

func (k *sharedStorage) names(prefix string) (names []string, err error) {
	rows, err := k.latest()
	for name := range rows {
		if strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	return names, err
}

// lock succeeds at once for a taker who still holds the turn because unlocking failed. After an outage, that one writes first.
func (k *sharedStorage) lock(ctx context.Context, stem, taker string) (unlock func(), err error) {
	k.follow()
	for k.store.Err() == nil {
		taken, err := k.store.Query(ctx, `INSERT INTO sign_in_turns AS turn VALUES ($1, $2, now() + $3::interval)
			ON CONFLICT (stem) DO UPDATE SET taker = $2, ends = excluded.ends WHERE turn.ends < now() OR turn.taker = $2
			RETURNING stem`, stem, taker, lockTimeout)
		if err != nil {
			break
		} else if len(taken) == 0 {
			time.Sleep(turnPause)
			continue
		}
		unlock = func() {
			// If this fails, the turn runs out by itself.
			_ = k.store.Exec(context.WithoutCancel(ctx), `DELETE FROM sign_in_turns WHERE stem = $1 AND taker = $2`, stem, taker)
		}
		if k.store.CatchUp() == nil {
			return unlock, nil
		}
		unlock()
	}
	return nil, shared.ErrDown
}

func (k *sharedStorage) write(name string, stored *envelope) error {
	last, _ := k.read(name)
	isLogin := last == nil || last.Login != stored.Login
	return k.change(context.Background(), isLogin, `INSERT INTO sign_ins VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET revision = $2, body = $3`,
		name, rand.Text(), string(stored.encode()))
}

func (k *sharedStorage) remove(ctx context.Context, name string) error {
	return k.change(ctx, true, `DELETE FROM sign_ins WHERE name = $1`, name)
}

// change returns once this replica has the change, and with everywhere, once the others have.
func (k *sharedStorage) change(ctx context.Context, everywhere bool, sql string, args ...any) error {
	err := k.store.Change(ctx, topic, func(tx shared.Tx) error { return tx.Exec(sql, args...) })
	if err != nil || k.store.CatchUp() != nil {
		return shared.ErrDown
	}
	if everywhere {
		k.store.Settle(ctx, topic)
	}
	return nil
}

func (k *sharedStorage) loadKey(context.Context, string) ([]byte, error) {
	if len(k.keyText) < minKeyText {
		return nil, fmt.Errorf("sign-ins in the store need a key: set %s to the same %d or more random characters wherever the store is used", KeyVariable, minKeyText)
	}
	key := sha256.Sum256([]byte("sign-ins\x00" + k.keyText))
	return key[:], nil
}

func (k *sharedStorage) makeKey(ctx context.Context, name string) ([]byte, error) {
	return k.loadKey(ctx, name)
}
