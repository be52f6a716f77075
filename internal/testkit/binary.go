// Package testkit runs the real binary for tests, each in a folder and a home of its own.
package testkit

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Root returns the repository's folder.
var Root = sync.OnceValue(func() string {
	dir, _ := os.Getwd()
	for ; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "tools.yaml.example")); err == nil {
			break
		}
	}
	return dir
})

// The build must not see a HOME that a test has changed.
var buildEnv = os.Environ()

// Binary returns the path of mcptool, built from this checkout. It has the race detector if the test does.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var build = sync.OnceValues(func() (string, error) {
	// With this tag the dead session bus keeps tests from the real keyring on macOS and Windows too.
	dir, args := filepath.Join(Root(), ".build", "plain"), []string{"build", "-buildvcs=false", "-tags=buskeyring"}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		dir, args = filepath.Join(Root(), ".build", "race"), append(args, "-race")
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	// Test packages run side by side, and share one binary.
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	path := filepath.Join(dir, "mcptool")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	command := exec.Command("go", append(args, "-o", path, ".")...)
	command.Dir, command.Env = Root(), buildEnv
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return path, touchSources()
})

// touchSources shows go test's cache that the result depends on the whole source, which the test does not import.
func touchSources() error {
	return filepath.WalkDir(Root(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name := entry.Name(); entry.IsDir() && path != Root() && (strings.HasPrefix(name, ".") || name == "node_modules" || name == "dist") {
			return filepath.SkipDir
		}
		_, _ = os.Stat(path)
		return nil
	})
}
