package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// token is the owner's token of every server that a row starts.
const token = "bench-0123456789abcdef0123456789abcdef"

// A Bench is one row's run. Its processes and files are gone when the row returns.
// Its methods end the row on any failure, so call them from the row's own goroutine.
type Bench struct {
	settings
	// Env is the whole environment of the processes that the row starts. A row may add to it.
	Env []string

	ctx      context.Context
	dir      string
	cleanups []func()
	missed   bool
}

// A failure ends a row, as a panic that runRow recovers.
type failure struct{ error }

// check ends the row if err is not nil.
func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// must is check for a call that also returns a value.
func must[T any](v T, err error) T {
	check(err)
	return v
}

func runRow(ctx context.Context, s settings, parent string, row func(*Bench)) (passed bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer time.AfterFunc(s.Timeout, cancel).Stop()
	b := &Bench{settings: s, ctx: ctx}
	defer func() {
		for _, cleanup := range slices.Backward(b.cleanups) {
			cleanup()
		}
		switch cause := recover().(type) {
		case nil:
		case failure:
			fmt.Printf("  FAILED: %v\n", cause.error)
		default:
			panic(cause)
		}
	}()
	b.dir = must(os.MkdirTemp(parent, ""))
	b.Cleanup(func() { os.RemoveAll(b.dir) })
	home := b.Project(nil)
	b.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "USERPROFILE=" + home, "APPDATA=" + home, "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"),
		"DBUS_SESSION_BUS_ADDRESS=unix:path=" + filepath.Join(home, "no-bus"), "MCPTOOL_TOKEN=" + token,
	}
	row(b)
	return !b.missed
}

// Cleanup runs f when the row ends, last added first.
func (b *Bench) Cleanup(f func()) { b.cleanups = append(b.cleanups, f) }

// Files maps paths to their content.
type Files map[string]string

// Project writes files into a new folder, and returns its path.
func (b *Bench) Project(files Files) string {
	dir := must(os.MkdirTemp(b.dir, ""))
	for name, content := range files {
		path := filepath.Join(dir, name)
		check(os.MkdirAll(filepath.Dir(path), 0o700))
		check(os.WriteFile(path, []byte(content), 0o600))
	}
	return dir
}

// Tools is Project for a lone tools.yaml.
func (b *Bench) Tools(yaml string) string { return b.Project(Files{"tools.yaml": yaml}) }
