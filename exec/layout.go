package exec

import (
	"maps"
	"path/filepath"
	"slices"
)

type access int

const (
	noAccess access = iota
	readAccess
	writeAccess
)

type rule struct {
	access access
	isDir  bool
}

// A layout is a Policy as the files stand at this moment. Each mechanism enforces
// it in its own terms. A path has the access of the deepest rule at or above it.
type layout struct {
	// rules are keyed by real paths that exist.
	rules map[string]rule
	// links lead to the granted paths.
	links []link
	// writable lists the real paths of Policy.Write.
	writable []string
	// pinnedLinks lie in a writable folder and lead to a protected path, so they must not be replaced.
	pinnedLinks []string
	// anchors are granted to this or another sandbox, and may lie in a writable folder.
	anchors []string
	// stores are the server's own folders among those that the rules hide. Git has to see that it may ignore them.
	stores []string
	// absent lists the locked paths that a command could create.
	absent    []string
	noNetwork bool
}

// newLayout works out what a command may reach when it has the given PATH.
// private are its own home and temp folders.
func newLayout(p Policy, searchPath, private []string) (*layout, error) {
	l := &layout{rules: map[string]rule{}, noNetwork: p.NoNetwork}
	writes, reads := traceAll(p.Write), traceAll(p.Read)
	l.writable = realPaths(writes)
	others := traceAll(p.OthersWrite)
	changeable := slices.Concat(l.writable, realPaths(others))
	for _, r := range slices.Concat(writes, reads, others) {
		if r.exists {
			l.anchors = append(l.anchors, r.real)
		}
	}
	var named []string
	for _, r := range slices.Concat(writes, reads) {
		if err := checkGrant(r, changeable); err != nil {
			return nil, err
		}
		named = append(named, r.real)
	}
	for _, r := range slices.Concat(writes, traceAll(private)) {
		l.grant(r, writeAccess)
	}
	for _, r := range slices.Concat(systemRoutes(), reads) {
		l.grant(r, readAccess)
	}
	for _, r := range toolchainRoutes(searchPath, changeable) {
		l.grant(r, readAccess)
	}
	// These may lie in a system folder. What is granted inside them stays.
	for _, r := range traceAll(personalFolders()) {
		if r.exists && !underAny(r.real, named) {
			l.rules[r.real] = rule{noAccess, r.isDir}
		}
	}
	l.dropRedundantRules()
	for _, path := range p.Locked {
		l.lock(path)
	}
	for _, r := range traceAll(slices.Concat(p.Hidden, p.Stores, secretPaths())) {
		l.hide(r)
	}
	if len(private) > 0 {
		l.hide(trace(filepath.Dir(filepath.Dir(private[0]))))
		for _, r := range traceAll(private) {
			l.grant(r, writeAccess)
		}
	}
	l.stores = slices.DeleteFunc(realPaths(traceAll(p.Stores)), func(path string) bool { return l.rules[path] != rule{noAccess, true} })
	l.pinnedLinks = slices.DeleteFunc(l.pinnedLinks, func(path string) bool { return l.accessAt(path) != writeAccess })
	return l, nil
}

func traceAll(paths []string) []route {
	routes := make([]route, len(paths))
	for i, path := range paths {
		routes[i] = trace(path)
	}
	return routes
}

func realPaths(routes []route) []string {
	paths := make([]string, len(routes))
	for i, r := range routes {
		paths[i] = r.real
	}
	return paths
}

func (l *layout) grant(r route, a access) {
	if r.exists {
		l.links = append(l.links, r.links...)
		l.rules[r.real] = rule{max(a, l.rules[r.real].access), r.isDir}
	}
}

// dropRedundantRules removes each rule that adds nothing to the one above it.
// So no grant is left on a path that a command could swap for a link.
func (l *layout) dropRedundantRules() {
	for _, path := range l.paths() {
		own, above := l.rules[path].access, l.accessAbove(path)
		if own == above || own == readAccess && above == writeAccess {
			delete(l.rules, path)
		}
	}
}

func (l *layout) lock(path string) {
	r := trace(path)
	l.pin(r)
	switch {
	case l.accessAt(r.real) != writeAccess:
	case r.exists:
		l.rules[r.real] = rule{readAccess, r.isDir}
	default:
		l.absent = append(l.absent, r.real)
	}
}

func (l *layout) hide(r route) {
	l.pin(r)
	maps.DeleteFunc(l.rules, func(path string, _ rule) bool { return under(path, r.real) })
	if r.exists && l.accessAt(r.real) != noAccess {
		l.rules[r.real] = rule{noAccess, r.isDir}
	}
}

func (l *layout) pin(r route) {
	for _, k := range r.links {
		l.pinnedLinks = append(l.pinnedLinks, k.path)
	}
}

// paths lists the ruled paths, each after all those above it.
func (l *layout) paths() []string { return slices.Sorted(maps.Keys(l.rules)) }

func (l *layout) accessAt(path string) access {
	if r, ok := l.rules[path]; ok {
		return r.access
	}
	return l.accessAbove(path)
}

func (l *layout) accessAbove(path string) access {
	if parent := filepath.Dir(path); parent != path {
		return l.accessAt(parent)
	}
	return noAccess
}

// holders lists the writable folders that have a protected path somewhere below
// them, each after those above it. Renaming one would uncover that path for the next command.
func (l *layout) holders() []string {
	protected := slices.Clone(l.pinnedLinks)
	for path, r := range l.rules {
		if r.access != writeAccess {
			protected = append(protected, path)
		}
	}
	folders := map[string]bool{}
	for _, path := range protected {
		for ; l.accessAbove(path) == writeAccess; path = filepath.Dir(path) {
			folders[filepath.Dir(path)] = true
		}
	}
	return slices.Sorted(maps.Keys(folders))
}
