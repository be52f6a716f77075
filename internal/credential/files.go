package credential

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"

	"github.com/mcptool/mcptool/auth"
	"github.com/mcptool/mcptool/internal/atomicfile"
)

const (
	fileSuffix = ".json"

	keyringTimeout = 5 * time.Second
	// unlockTimeout gives a person who is signing in time to answer the keyring's own prompt.
	unlockTimeout = 30 * time.Second
)

// A fileStorage has a file for each envelope, and keeps keys as the owner's token is kept.
type fileStorage struct {
	dir string // "" for a user with no home
	// keys returns where keys are kept, given how long to wait for a keyring.
	keys func(time.Duration) (*auth.Store, error)

	mu   sync.Mutex
	seen map[string]seenFile
}

type seenFile struct {
	info   fs.FileInfo
	stored *envelope
}

// newFileStorage keeps all in scratch if that is set, and else in the user's folder and keyring.
func newFileStorage(scratch string) *fileStorage {
	f := &fileStorage{seen: map[string]seenFile{}, keys: auth.DefaultStore}
	if scratch != "" {
		f.dir = filepath.Join(scratch, "sign-ins")
		f.keys = func(time.Duration) (*auth.Store, error) { return &auth.Store{Dir: filepath.Join(scratch, "keys")}, nil }
	} else if dir, err := auth.DefaultDir(); err == nil {
		f.dir = filepath.Join(dir, "sign-ins")
	}
	return f
}

func (f *fileStorage) path(name string) string { return filepath.Join(f.dir, name+fileSuffix) }

func (f *fileStorage) read(name string) (*envelope, error) {
	if f.dir == "" {
		return nil, nil
	}
	info, err := os.Stat(f.path(name))
	f.mu.Lock()
	defer f.mu.Unlock()
	if err != nil {
		// A home that cannot be read holds no sign-in, and must not fail servers that need none.
		delete(f.seen, name)
		return nil, nil
	}
	if seen, ok := f.seen[name]; ok && os.SameFile(info, seen.info) && info.ModTime().Equal(seen.info.ModTime()) {
		return seen.stored, nil
	}
	data, err := robustio.ReadFile(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("the stored sign-in cannot be read: %w", err)
	}
	stored, err := decodeEnvelope(data)
	if err == nil {
		f.seen[name] = seenFile{info, stored}
	}
	return stored, err
}

// distrust has files read again whatever their inode and time, which a quick replacement can repeat.
func (f *fileStorage) distrust(prefix string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.seen, func(name string, _ seenFile) bool { return strings.HasPrefix(name, prefix) })
}

func (f *fileStorage) names(prefix string) (names []string, err error) {
	entries, err := os.ReadDir(f.dir)
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), fileSuffix); ok && strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	return names, err
}

func (f *fileStorage) lock(ctx context.Context, stem, _ string) (unlock func(), err error) {
	if f.dir == "" {
		return nil, errors.New("there is no folder to keep a sign-in in; set HOME")
	}
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return nil, fmt.Errorf("the sign-in cannot be stored: %w", err)
	}
	lock := flock.New(filepath.Join(f.dir, stem+".lock"))
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, fmt.Errorf("the stored sign-in cannot be locked: %w", err)
	}
	f.distrust(stem)
	return func() { _ = lock.Close() }, nil
}

func (f *fileStorage) write(name string, stored *envelope) error {
	defer f.distrust(name)
	if err := atomicfile.Write(f.path(name), stored.encode(), 0o600); err != nil {
		return fmt.Errorf("the sign-in cannot be stored: %w", err)
	}
	return nil
}

func (f *fileStorage) remove(ctx context.Context, name string) error {
	defer f.distrust(name)
	err := robustio.RemoveAll(f.path(name))
	// Callers' accounts have no key of their own.
	if store, _ := f.keys(keyringTimeout); store != nil && !strings.HasPrefix(name, accountPrefix) {
		_ = store.DeleteSecret(ctx, secretName(name)) // Without its file, a key opens nothing.
	}
	return err
}

func secretName(name string) string { return "sign-in-" + name }

func (f *fileStorage) loadKey(ctx context.Context, name string) ([]byte, error) {
	store, err := f.keys(keyringTimeout)
	if err != nil {
		return nil, err
	}
	text, err := store.LoadSecret(ctx, secretName(name))
	key, _ := hex.DecodeString(text) // A damaged key opens nothing.
	return key, err
}

func (f *fileStorage) makeKey(ctx context.Context, name string) ([]byte, error) {
	store, err := f.keys(unlockTimeout)
	if err != nil {
		return nil, err
	}
	key := make([]byte, keySize)
	rand.Read(key)
	_, err = store.SaveSecret(ctx, secretName(name), hex.EncodeToString(key))
	return key, err
}
