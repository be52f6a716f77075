package auth

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"

	"github.com/mcptool/mcptool/internal/atomicfile"
)

const (
	recordVersion = 1
	// lockTimeout is longer than another process may hold the lock while it waits for a keyring to be unlocked.
	lockTimeout = 90 * time.Second
)

// A record is the content of tokens.json. It holds hashes, never a token.
type record struct {
	Version int          `json:"version"`
	Owner   *ownerEntry  `json:"owner,omitempty"`
	Tokens  []tokenEntry `json:"tokens,omitempty"`
	Grants  []grantEntry `json:"grants,omitempty"`
}

type ownerEntry struct {
	Hash      digest    `json:"hash"`
	InKeyring bool      `json:"in_keyring"`
	Created   time.Time `json:"created"`
}

type tokenEntry struct {
	Token
	Hash digest `json:"hash"`
}

type grantEntry struct {
	Token
	// Parent is the approving token. The grant is valid only while that token is.
	Parent   digest `json:"parent"`
	ClientID digest `json:"client_id"`
	// Family is the part that all of the grant's refresh tokens share. It identifies the grant of a spent one.
	Family digest `json:"family"`
	// Refresh is the newest refresh token. Earlier holds the others that still work: those that
	// were spent within refreshGrace, and those that other copies of the client have yet to use.
	Refresh digest         `json:"refresh"`
	Earlier []expiringHash `json:"earlier,omitempty"`
	Access  []expiringHash `json:"access"`
}

type expiringHash struct {
	Hash    digest    `json:"hash"`
	Expires time.Time `json:"expires"`
}

func (r *record) list() []Token {
	tokens := make([]Token, 0, len(r.Tokens)+len(r.Grants))
	for _, e := range r.Tokens {
		tokens = append(tokens, e.Token)
	}
	for _, g := range r.Grants {
		tokens = append(tokens, g.Token)
	}
	return tokens
}

func (r *record) dropGrantsOf(parent digest) {
	r.Grants = slices.DeleteFunc(r.Grants, func(g grantEntry) bool { return g.Parent == parent })
}

func (r *record) dropGrant(name string) {
	r.Grants = slices.DeleteFunc(r.Grants, func(g grantEntry) bool { return g.Name == name })
}

// A digest is the SHA-256 of a secret. Secrets are long and random, so a fast hash is enough.
type digest [sha256.Size]byte

func digestOf(secret string) digest { return sha256.Sum256([]byte(secret)) }

func (d digest) equal(other digest) bool { return subtle.ConstantTimeCompare(d[:], other[:]) == 1 }

func (d digest) matches(secret string) bool { return d.equal(digestOf(secret)) }

func (d digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

func (d *digest) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(d)) {
		return fmt.Errorf("a hash has %d digits, not %d", hex.EncodedLen(len(d)), len(text))
	}
	_, err := hex.Decode(d[:], text)
	return err
}

func (s *Store) recordFile() string {
	if s.Dir == "" {
		return ""
	}
	return filepath.Join(s.Dir, "tokens.json")
}

func (s *Store) read() (*record, error) {
	path := s.recordFile()
	data, err := robustio.ReadFile(path) // Windows refuses while another process replaces it.
	if errors.Is(err, fs.ErrNotExist) {
		return &record{Version: recordVersion}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the token record: %w", err)
	}
	var rec record
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&rec)
	if rec.Version > recordVersion {
		return nil, fmt.Errorf("%s has format %d, and this mcptool reads up to %d; upgrade mcptool", path, rec.Version, recordVersion)
	}
	if err == nil && rec.Version < 1 {
		err = errors.New("no format version")
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w); restore it, or delete it to start over with new tokens", path, err)
	}
	rec.Grants = slices.DeleteFunc(rec.Grants, func(g grantEntry) bool { return expired(g.Expires) })
	return &rec, nil
}

// update applies change to the record under a lock that other processes
// honour. Nothing is written when change fails.
func (s *Store) update(ctx context.Context, change func(*record) error) error {
	if err := s.makeDir(); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(s.Dir, "lock"))
	waiting, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	if _, err := lock.TryLockContext(waiting, 5*time.Millisecond); err != nil {
		return fmt.Errorf("cannot lock the token store in %s: %w", s.Dir, err)
	}
	defer lock.Close()

	rec, err := s.read()
	if err != nil {
		return err
	}
	if err := change(rec); err != nil {
		return err
	}
	data, err := json.MarshalIndent(rec, "", "  ")
	if err != nil {
		return err
	}
	return writePrivate(s.recordFile(), append(data, '\n'))
}

func (s *Store) makeDir() error {
	if s.Dir == "" {
		return errors.New("no folder to keep tokens in; set HOME")
	}
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return fmt.Errorf("cannot make the token store: %w; a server on a read-only disk takes its token from %s", err, TokenVariable)
	}
	return nil
}

// writePrivate replaces path in one step with a file that only its owner can read.
func writePrivate(path string, data []byte) error {
	if err := atomicfile.Write(path, data, 0o600); err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	return nil
}
