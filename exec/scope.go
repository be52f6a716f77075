package exec

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// AnyProgram in an allow list allows every program.
const AnyProgram = "*"

// A Scope says where commands may start and which programs they may be. It checks
// only the command that is asked for; a Sandbox holds what that goes on to do.
// Paths are absolute, and a program is a bare name or an absolute path.
type Scope struct {
	Include, Exclude []string
	// Allow is nil when no list was given. An empty list allows nothing.
	Allow    []string
	Disallow []string
}

// Within narrows s to a ceiling: what both include and allow, less what either
// excludes or disallows. A nil list sets no bound.
func (s Scope) Within(ceiling Scope) Scope {
	return Scope{
		Include:  intersect(s.Include, ceiling.Include, Inside),
		Exclude:  slices.Concat(s.Exclude, ceiling.Exclude),
		Allow:    intersect(s.Allow, ceiling.Allow, coveredBy),
		Disallow: slices.Concat(s.Disallow, ceiling.Disallow),
	}
}

func intersect(a, b []string, within func(inner, outer string) bool) []string {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	both := []string{}
	for _, x := range a {
		for _, y := range b {
			if within(x, y) && !slices.Contains(both, x) {
				both = append(both, x)
			} else if !within(x, y) && within(y, x) && !slices.Contains(both, y) {
				both = append(both, y)
			}
		}
	}
	return both
}

func coveredBy(program, entry string) bool {
	if entry == AnyProgram || entry == program {
		return true
	}
	a, errA := Command{Argv: []string{program}}.LookPath()
	b, errB := Command{Argv: []string{entry}}.LookPath()
	return errA == nil && errB == nil && sameProgram(a, b)
}

// Resolved returns s with the links in its includes followed now, so that
// repointing one later moves nothing.
func (s Scope) Resolved() (Scope, error) {
	if s.Include == nil {
		return s, nil
	}
	routes := traceAll(s.Include)
	s.Include = realPaths(routes)
	for _, r := range routes {
		if err := checkGrant(r, s.Include); err != nil {
			return s, err
		}
	}
	return s, nil
}

// Check returns c ready to run, or an error that names the rule it breaks.
// An empty or relative c.Dir is taken from the first include.
func (s Scope) Check(c Command) (Command, error) {
	var err error
	if c.Dir, err = s.checkDir(c.Dir); err != nil {
		return c, err
	}
	c.Program, err = s.checkProgram(c)
	return c, err
}

func (s Scope) checkDir(asked string) (string, error) {
	if len(s.Include) == 0 {
		return "", errors.New("no folder is included")
	}
	if err := CheckSpelling(asked, s.Include); err != nil {
		return "", fmt.Errorf("cwd %s %w", asked, err)
	}
	dir := asked
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(s.Include[0], dir)
	}
	// The messages give the path as asked: where a link leads is not the caller's to learn.
	real, err := RealPath(dir)
	if err != nil {
		return "", fmt.Errorf("cwd %w", err)
	}
	for _, excluded := range s.Exclude {
		if Inside(real, excluded) {
			return "", fmt.Errorf("cwd %s is excluded (exclude: %s)", dir, excluded)
		}
	}
	if !insideAny(real, s.Include) {
		return "", fmt.Errorf("cwd %s is outside the included folders (include: %s)", dir, strings.Join(s.Include, ", "))
	}
	if err := checkFolder(real); err != nil {
		return "", fmt.Errorf("cwd %w", err)
	}
	return real, nil
}

func (s Scope) checkProgram(c Command) (string, error) {
	name := c.Argv[0]
	if err := CheckSpelling(name, slices.Concat(s.Include, s.Allow)); err != nil {
		return "", fmt.Errorf("program %q %w", name, err)
	}
	program, notFound := c.LookPath()
	find := func(entry string) string {
		path, _ := Command{Argv: []string{entry}, Env: c.Env}.LookPath()
		return path
	}
	for _, entry := range s.Disallow {
		if entry == AnyProgram || IsBare(entry) && programName(entry) == programName(name) || notFound == nil && isAlias(program, find(entry)) {
			return "", fmt.Errorf("program %q is disallowed (disallow: %s)", name, entry)
		}
	}
	if s.Allow == nil || slices.Contains(s.Allow, AnyProgram) {
		return program, notFound
	}
	for _, entry := range s.Allow {
		// The entry's own path is run: the caller's may be a link that changes after this check.
		if allowed := find(entry); notFound == nil && sameProgram(program, allowed) {
			return allowed, nil
		}
	}
	if words := strings.Fields(name); notFound != nil && len(words) > 0 && slices.Contains(s.Allow, words[0]) {
		return "", notFound
	}
	return "", fmt.Errorf("program %q is not allowed (allow: [%s])", name, strings.Join(s.Allow, ", "))
}

// sameProgram needs the name to match as well as the file, since one file can be
// many programs: xz and unxz, or all of BusyBox.
func sameProgram(a, b string) bool { return programName(a) == programName(b) && sameFile(a, b) }

// toolboxes are files that stand for many unrelated programs, told apart by the name they are run as.
var toolboxes = []string{"busybox", "toybox", "coreutils", "rustup", "snap", "mise", "volta-shim"}

// isAlias reports whether program is a way to run banned, under any name.
func isAlias(program, banned string) bool {
	if !sameFile(program, banned) {
		return false
	}
	toolbox := programName(trace(banned).real)
	if !slices.Contains(toolboxes, toolbox) || programName(banned) == toolbox {
		return true
	}
	return programName(program) == programName(banned) || strings.HasPrefix(programName(program), toolbox)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func programName(path string) string {
	name := filepath.Base(path)
	if runtime.GOOS != "windows" {
		return name
	}
	name = strings.ToLower(name)
	if slices.Contains([]string{".exe", ".com", ".cmd", ".bat"}, filepath.Ext(name)) {
		return strings.TrimSuffix(name, filepath.Ext(name))
	}
	return name
}
