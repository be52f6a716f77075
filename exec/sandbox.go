package exec

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
)

// A Policy says what a sandboxed command can reach, besides the system folders,
// the toolchains on its PATH and its private home and temp folders.
// Paths are absolute, and are resolved afresh for each command.
type Policy struct {
	// Write lists the folders that it can read and change.
	Write []string
	// Read lists further paths that it can read.
	Read []string
	// OthersWrite lists the folders that other sandboxes can change. Nothing is
	// granted through a link in one, since their commands could have made it.
	OthersWrite []string
	// Hidden lists paths that are out of reach, wherever they lie.
	Hidden []string
	// Stores are hidden folders that the server makes when it first needs them. One that
	// a command could reach is made before it starts, since only what exists can be hidden.
	Stores []string
	// Locked lists paths that it cannot change, wherever they lie. One that
	// a command creates is renamed when that command ends.
	Locked    []string
	NoNetwork bool
	// DistrustPath takes the toolchains from the server's PATH even when the command has its own.
	DistrustPath bool
	// Home names the private folders. Sandboxes with one name share them until Shutdown.
	Home string
}

// ErrNoSandbox is wrapped by the error for a system that cannot enforce a Policy.
var ErrNoSandbox = errors.New("no sandbox is available")

// A mechanism is one way to have the operating system enforce a layout.
type mechanism interface {
	name() string
	// caveats says what it cannot promise, or forbids beyond the policy.
	caveats(*layout) []string
	run(context.Context, Command, RunOptions, *layout) (Result, error)
}

// A Sandbox confines the commands that Run is given it for.
type Sandbox struct {
	policy    Policy
	mechanism func() (mechanism, error)
}

// NewSandbox does no work: the mechanism is chosen on first use.
func NewSandbox(p Policy) *Sandbox {
	return &Sandbox{policy: p, mechanism: sync.OnceValues(func() (mechanism, error) { return chooseMechanism(p) })}
}

// Mechanism is "bubblewrap", "landlock" or "sandbox-exec". The error wraps ErrNoSandbox.
func (s *Sandbox) Mechanism() (string, error) {
	m, err := s.mechanism()
	if err != nil {
		return "", err
	}
	return m.name(), nil
}

// Caveats lists, as sentences, where the mechanism in use departs from the policy.
// The error is one that every command would meet.
func (s *Sandbox) Caveats() ([]string, error) {
	m, err := s.mechanism()
	if err != nil {
		return nil, err
	}
	l, err := newLayout(s.policy, nil, nil)
	if err != nil {
		return nil, err
	}
	return m.caveats(l), nil
}

func (s *Sandbox) run(ctx context.Context, c Command, opts RunOptions) (Result, error) {
	m, err := s.mechanism()
	if err != nil {
		return Result{}, err
	}
	home, temp, err := privateFolders(s.policy.Home)
	if err != nil {
		return Result{}, fmt.Errorf("cannot make the sandbox's private folders: %w", err)
	}
	l, err := s.layout(c, []string{home, temp})
	if err != nil {
		return Result{}, err
	}
	c.Dir = trace(c.Dir).real
	if l.accessAt(c.Dir) == noAccess {
		return Result{}, fmt.Errorf("working directory %s is out of the sandbox's reach", c.Dir)
	}
	program := trace(c.Program)
	if l.accessAt(program.real) == noAccess {
		return Result{}, fmt.Errorf("program %s is out of the sandbox's reach; run_command's read: can add its folder", program.real)
	}
	l.links = append(l.links, program.links...)
	c.Env = slices.Concat([]string{"HOME=" + home, "TMPDIR=" + temp, "TMP=" + temp, "TEMP=" + temp}, toolchainEnv(l), c.Env)

	result, err := m.run(ctx, c, opts, l)
	// Whatever the exit code: git checkout reports a file that it could not replace, and succeeds.
	if mentionsDenial(result.Stderr.Bytes) {
		result.Denial = strings.Join(append([]string{describe(m, l)}, m.caveats(l)...), " ")
	}
	result.Notes = setAside(l)
	return result, err
}

func (s *Sandbox) layout(c Command, private []string) (*layout, error) {
	if s.policy.DistrustPath {
		c.Env = nil
	}
	l, err := newLayout(s.policy, c.searchPath(), private)
	if err != nil {
		return nil, err
	}
	made := false
	for _, r := range traceAll(s.policy.Stores) {
		// What this process cannot make, the server will put nothing in.
		if !r.exists && l.accessAt(r.real) != noAccess && os.MkdirAll(r.real, 0o700) == nil {
			made = true
		}
	}
	if made {
		return newLayout(s.policy, c.searchPath(), private)
	}
	return l, nil
}

// denialPhrases are what programs print when the system refuses them, less a first letter whose case varies.
var denialPhrases = []string{
	"ermission denied", "peration not permitted", "ead-only file system", "resource busy",
	"cross-device link", "etwork is unreachable", "EACCES", "EPERM", "EROFS",
}

func mentionsDenial(stderr []byte) bool {
	return slices.ContainsFunc(denialPhrases, func(phrase string) bool { return bytes.Contains(stderr, []byte(phrase)) })
}

func describe(m mechanism, l *layout) string {
	text := fmt.Sprintf("The sandbox (%s) lets commands write only to %s, and keeps excluded and protected paths from them.",
		m.name(), strings.Join(append(slices.Clone(l.writable), "$HOME and $TMPDIR"), ", "))
	if l.noNetwork {
		text += " The network is off."
	}
	return text
}
