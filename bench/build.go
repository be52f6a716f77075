package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
)

// build compiles as a release does, without cgo, and installs a copy. Linux maps more pages of a file
// that the linker has just written than of one that was unpacked, copied or read from disk.
func build(ctx context.Context, source, binary string, flags ...string) (string, error) {
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	linked := binary + ".linked"
	cmd := exec.CommandContext(ctx, "go", slices.Concat([]string{"build", "-o", linked}, flags, []string{"."})...)
	cmd.Dir, cmd.Env, cmd.Stderr = source, append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("building %s (run this from the bench folder): %w", filepath.Base(binary), err)
	}
	from, err := os.Open(linked)
	if err != nil {
		return "", err
	}
	defer from.Close()
	to, err := os.OpenFile(binary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return "", err
	}
	_, err = to.ReadFrom(from)
	return binary, errors.Join(err, to.Close())
}

// profilerFlags make a build of mcptool that writes CPU profiles into dir.
func profilerFlags(dir string) ([]string, error) {
	bench, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": map[string]string{
		filepath.Join(bench, "..", "profiler.go"): filepath.Join(bench, "profiler", "profiler.go"),
	}})
	path := filepath.Join(dir, "overlay.json")
	flags := []string{"-tags=profiler", "-overlay", path, "-ldflags", "-X 'main.profileFolder=" + dir + "'"}
	return flags, os.WriteFile(path, overlay, 0o600)
}

// mergeProfiles adds up the profiles in dir. One that its process did not finish is empty.
func mergeProfiles(ctx context.Context, dir, target string) error {
	paths, _ := filepath.Glob(filepath.Join(dir, "*.pprof"))
	paths = slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.Size() == 0
	})
	if len(paths) == 0 {
		return errors.New("no mcptool ran for the second that a profile takes")
	}
	cmd := exec.CommandContext(ctx, "go", append([]string{"tool", "pprof", "-proto", "-output", target}, paths...)...)
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
