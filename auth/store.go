// Package auth decides who is calling. It knows nothing of tools.yaml or the engine.
//
// A Store keeps one record, in a private file or a shared Storage, with the hash of every token and grant.
// The owner's token itself is in the OS keyring. An Authenticator follows the record, and turns a token
// into an Identity. OAuth hands grants to clients that cannot send a header. A token approves such a
// grant, or else a Person does, for whom an OpenID Connect provider vouches.
package auth

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// TokenVariable names the environment variable that replaces the owner's token.
const TokenVariable = "MCPTOOL_TOKEN"

// Names that no lesser token may take.
const (
	OwnerName     = "owner"
	AnonymousName = "anonymous"
	grantPrefix   = "oauth-"
)

// ControlGroup, as a token's only group, makes it a token for the control endpoint and nothing else.
// No file can have a group of this name, so a release that knows no such tokens lets them reach nothing.
const ControlGroup = "_control"

// SharedFile is the File of the tokens in a shared record, since each replica may have its file at another path.
const SharedFile = "the store"

// DefaultDir is the folder that holds the current user's token store.
func DefaultDir() (string, error) {
	config, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("no folder to keep tokens in: %w; set HOME, or give the server a token in %s", err, TokenVariable)
	}
	return filepath.Join(config, "mcptool", "auth"), nil
}

// A Store is one user's tokens. Any number of processes may share its folder.
type Store struct {
	// Dir is created on the first write. Empty means that nothing can be saved.
	Dir string
	// OwnerToken, when set, replaces the stored owner's token and is never saved.
	OwnerToken string
	// Keyring holds the owner's token. Nil means a file in Dir does.
	Keyring Keyring
	// Shared, when set, holds the record of one server in place of Dir. Its tokens belong to SharedFile.
	Shared Storage
}

// DefaultStore is the current user's store, with the OS keyring and MCPTOOL_TOKEN.
// Each keyring call is given up after timeout.
func DefaultStore(timeout time.Duration) (*Store, error) {
	token := TokenFromEnvironment()
	dir, err := DefaultDir()
	if err != nil && token == "" {
		return nil, err
	}
	return &Store{Dir: dir, OwnerToken: token, Keyring: systemKeyring{timeout}}, nil
}

// ScratchStore keeps everything in dir, and never asks the keyring. The owner's token is MCPTOOL_TOKEN, or else a new one.
func ScratchStore(dir string) *Store {
	return &Store{Dir: dir, OwnerToken: cmp.Or(TokenFromEnvironment(), newSecret("mcpt_"))}
}

// TokenFromEnvironment returns MCPTOOL_TOKEN, trimmed: secrets made with echo end in a newline that no header can carry.
func TokenFromEnvironment() string { return strings.TrimSpace(os.Getenv(TokenVariable)) }

// path is where a file of the store is, or "" if the store has no folder.
func (s *Store) path(name string) string {
	if s.Dir == "" {
		return ""
	}
	return filepath.Join(s.Dir, name)
}

// BoundFile is the File of the tokens that are made for path.
func (s *Store) BoundFile(path string) string {
	if s.Shared != nil {
		return SharedFile
	}
	return CanonicalFile(path)
}

// CanonicalFile is the spelling of a file's path that tokens are bound to. If the file
// itself is a link, that is not followed, because Kubernetes retargets it at every update.
func CanonicalFile(path string) string {
	if path == "" {
		return ""
	}
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(dir, filepath.Base(path))
	}
	return path
}

// newSecret has 260 random bits. The prefix lets secret scanners recognise it.
func newSecret(prefix string) string {
	return prefix + strings.ToLower(rand.Text()+rand.Text())
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

func expired(at time.Time) bool { return !at.IsZero() && !time.Now().Before(at) }

// after returns when lifetime will have passed, or limit if that is set and sooner.
func after(lifetime time.Duration, limit time.Time) time.Time {
	at := now().Add(lifetime)
	if limit.IsZero() || at.Before(limit) {
		return at
	}
	return limit
}
