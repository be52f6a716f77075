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
	"os"
	"slices"
	"time"

	"github.com/mcptool/mcptool/internal/atomicfile"
)

const recordVersion = 1

// A record is the content of tokens.json, or of its shared counterpart. It holds no token that can be read.
type record struct {
	Version int                 `json:"version"`
	Owner   *ownerEntry         `json:"owner,omitempty"`
	Tokens  []tokenEntry        `json:"tokens,omitempty"`
	Grants  []grantEntry        `json:"grants,omitempty"`
	Codes   []authorizationCode `json:"codes,omitempty"`
	// Copied are the tokens and grants that CopyLocal has brought in.
	Copied []digest `json:"copied,omitempty"`
}

type ownerEntry struct {
	Hash      digest    `json:"hash"`
	InKeyring bool      `json:"in_keyring"`
	Created   time.Time `json:"created"`
	// Secret names the token in the keyring, if that is not ownerSecret.
	Secret string `json:"secret,omitempty"`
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
	// Family is the prefix of all the grant's refresh tokens, by which even a spent one leads to the grant.
	Family digest `json:"family"`
	// Refresh is the newest refresh token. Earlier has the others that still work. Each of those
	// was first used within refreshGrace, or went to another copy of the client and is unused.
	Refresh digest         `json:"refresh"`
	Earlier []expiringHash `json:"earlier,omitempty"`
	Access  []expiringHash `json:"access"`
	// Vouching is set if a person signed in. Parent then stands for them.
	Vouching *vouching `json:"vouching,omitempty"`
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

// grant returns nil if no grant has the name.
func (r *record) grant(name string) *grantEntry {
	if i := slices.IndexFunc(r.Grants, func(g grantEntry) bool { return g.Name == name }); i >= 0 {
		return &r.Grants[i]
	}
	return nil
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

func (s *Store) read() (*record, error) {
	data, err := s.storage().Load(context.Background())
	if err != nil {
		return nil, s.storageFailure(err)
	}
	return s.decode(data)
}

func (s *Store) storageFailure(err error) error {
	if s.Shared == nil {
		return err
	}
	return unavailable{err}
}

// unavailable matches ErrUnavailable, and keeps the words of its cause.
type unavailable struct{ error }

func (unavailable) Is(target error) bool { return target == ErrUnavailable }

func (s *Store) decode(data []byte) (*record, error) {
	if data == nil {
		return &record{Version: recordVersion}, nil
	}
	var rec record
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err := decoder.Decode(&rec)
	if rec.Version > recordVersion {
		return nil, fmt.Errorf("%s has format %d, and this mcptool reads up to %d; upgrade mcptool", s.storage(), rec.Version, recordVersion)
	}
	if err == nil && rec.Version < 1 {
		err = errors.New("no format version")
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w); restore it, or delete it to start over with new tokens", s.storage(), err)
	}
	rec.Grants = slices.DeleteFunc(rec.Grants, func(g grantEntry) bool { return expired(g.Expires) })
	rec.Codes = slices.DeleteFunc(rec.Codes, func(c authorizationCode) bool { return expired(c.Expires) })
	return &rec, nil
}

// update applies change to the record under a lock that other processes
// honour. Nothing is written when change fails.
func (s *Store) update(ctx context.Context, change func(*record) error) error {
	var refusal error
	err := s.storage().Update(ctx, func(data []byte) ([]byte, error) {
		var rec *record
		if rec, refusal = s.decode(data); refusal == nil {
			refusal = change(rec)
		}
		if refusal != nil {
			return nil, refusal
		}
		data, err := json.MarshalIndent(rec, "", "  ")
		return append(data, '\n'), err
	})
	if err != nil && refusal == nil {
		return s.storageFailure(err)
	}
	return err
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
