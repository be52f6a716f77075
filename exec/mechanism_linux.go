package exec

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// mechanismVariable lets the user insist on one mechanism.
const mechanismVariable = "MCPTOOL_SANDBOX"

// chooseMechanism prefers bubblewrap, which protects more.
func chooseMechanism(p Policy) (mechanism, error) {
	if auditArch() == 0 {
		return nil, fmt.Errorf("%w on %s processors", ErrNoSandbox, runtime.GOARCH)
	}
	wanted := os.Getenv(mechanismVariable)
	if wanted != "" && wanted != "bubblewrap" && wanted != "landlock" {
		return nil, fmt.Errorf("%w: %s is %q, which is neither bubblewrap nor landlock", ErrNoSandbox, mechanismVariable, wanted)
	}
	abi := landlockABI()
	passedOver := fmt.Errorf("%s asks for Landlock", mechanismVariable)
	if wanted != "landlock" {
		m, err := findBubblewrap(p, abi)
		if err == nil {
			return m, nil
		}
		if wanted != "" {
			return nil, fmt.Errorf("%w: %w", ErrNoSandbox, err)
		}
		passedOver = err
	}
	if abi < abiTruncate {
		return nil, fmt.Errorf("%w: %w, and Landlock needs Linux 6.2 or later with it turned on", ErrNoSandbox, passedOver)
	}
	return landlock{abi, passedOver}, nil
}

// trials holds, for each bwrap tried, a function that returns how it did.
var trials sync.Map

func findBubblewrap(p Policy, abi int) (mechanism, error) {
	// It runs unconfined, so it must not be one that a command could have written.
	changeable := slices.Concat(p.Write, p.OthersWrite)
	path, _ := PathOutside(changeable)
	program, err := Command{Argv: []string{"bwrap"}, Env: []string{path}}.LookPath()
	if err != nil || Touches(program, changeable) {
		return nil, errors.New("bubblewrap is not installed")
	}
	m := bubblewrap{program, abi}
	trial, _ := trials.LoadOrStore(program, sync.OnceValue(m.try))
	if err := trial.(func() error)(); err != nil {
		return nil, fmt.Errorf("bubblewrap does not work here (%w)", err)
	}
	return m, nil
}

// try runs bwrap inside itself. Containers and some distributions install it but forbid its namespaces.
func (b bubblewrap) try() error {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	c := Command{Program: b.program, Argv: []string{"bwrap", "--version"}, Dir: "/"}
	l, err := newLayout(Policy{Read: []string{b.program}}, c.searchPath(), nil)
	if err != nil {
		return err
	}
	result, err := b.run(ctx, c, RunOptions{}, l)
	if err == nil && result.Code != 0 {
		return errors.New(result.String())
	}
	return err
}

// memoryFiles makes files that have no name and are read from their start.
func memoryFiles(contents ...[]byte) (files []*os.File, err error) {
	for _, content := range contents {
		fd, err := unix.MemfdCreate("mcptool", unix.MFD_CLOEXEC)
		if err == nil {
			files = append(files, os.NewFile(uintptr(fd), "memory file"))
			_, err = files[len(files)-1].WriteAt(content, 0)
		}
		if err != nil {
			closeAll(files)
			return nil, err
		}
	}
	return files, nil
}

// readBack returns all of a memory file, or nothing, which each reader takes for a failure.
func readBack(file *os.File) []byte {
	content, _ := io.ReadAll(io.NewSectionReader(file, 0, math.MaxInt64))
	return content
}
