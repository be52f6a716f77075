package kinds

import (
	"context"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/upstream"
	"github.com/mcptool/mcptool/internal/value"
)

// matchesName is path.Match for names, in which a / is a character like any other.
func matchesName(glob, name string) bool {
	matched, _ := path.Match(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	return matched
}

func (s *source) allows(name string) bool {
	return slices.ContainsFunc(s.declared.Tools, func(glob config.String) bool { return matchesName(glob.Value, name) }) &&
		!slices.Contains(s.declared.Except, name)
}

func (s *source) checkAllowlist() {
	if u := s.declared; len(u.Tools) == 0 && u.Node != nil && !u.Flawed {
		s.env.Report.Warnf(u.Node.Get("tools").At(), "the upstream %q allows no tool", s.alias).Fix(`["*"] allows all`)
	}
	for _, glob := range s.declared.Tools {
		if _, err := path.Match(glob.Value, ""); err != nil || glob.Value == "" || glob.Value[0] == '!' {
			s.env.Report.Errorf(glob.Pos, "%s is not a glob", value.Brief(glob.Value)).Fix("use *, ? and [a-z]; an entry can only allow")
		}
	}
}

// claim returns how specifically the allowlist asks for a listed name: by the fixed characters of
// its best entry, where a whole name beats any glob. It is 0 if no entry matches.
func (s *source) claim(listed string) (strength int) {
	for _, glob := range s.declared.Tools {
		if pattern := s.prefix + upstream.SafePattern(glob.Value); pattern == listed {
			return math.MaxInt
		} else if matchesName(pattern, listed) {
			strength = max(strength, 1+len(pattern)-strings.Count(pattern, "*")-strings.Count(pattern, "?"))
		}
	}
	return strength
}

// rival says what else has a listed name, or returns "". It goes by the file alone, so that
// a name never passes from one upstream to another as they come and go.
func (s *source) rival(listed string, declared map[string]bool) string {
	if declared[listed] {
		return "a tool of this server"
	}
	own, earlier := s.claim(listed), true
	for _, other := range s.all {
		if other == s {
			earlier = false
		} else if theirs := other.claim(listed); own > 0 && (theirs > own || theirs == own && earlier) {
			return fmt.Sprintf("the upstream %q", other.alias)
		}
	}
	return ""
}

func (s *source) checkClaims(earlier []*source) {
	for _, glob := range s.declared.Tools {
		for _, other := range earlier {
			if slices.ContainsFunc(other.declared.Tools, func(theirs config.String) bool { return other.prefix+theirs.Value == s.prefix+glob.Value }) {
				s.env.Report.Errorf(glob.Pos, "the upstreams %q and %q both ask for the name %q", other.alias, s.alias, s.prefix+glob.Value).
					Fix("give one another prefix, or name its tools one by one")
			}
		}
	}
}

// A mismatch is a way in which the file does not fit the live server.
type mismatch struct {
	at            config.Pos
	message, hint string
}

// unmatched finds the allowlist entries and pins that name none of the server's tools.
func (s *source) unmatched(tools []*upstream.Tool) (found []mismatch) {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Name
	}
	check := func(what string, entry config.String) {
		if !slices.ContainsFunc(names, func(name string) bool { return matchesName(entry.Value, name) }) {
			message := fmt.Sprintf("%s %q matches no tool of the upstream %q", what, entry.Value, s.alias)
			found = append(found, mismatch{entry.Pos, message, value.Suggest(strings.TrimPrefix(entry.Value, s.prefix), names)})
		}
	}
	for _, glob := range s.declared.Tools {
		check("the allowlist entry", glob)
	}
	for _, pin := range s.declared.Pin {
		check("the pin", pin.Name)
	}
	return found
}

// CheckUpstreams connects to every upstream, and reports those that are down or that the file does not fit.
func (e *Env) CheckUpstreams(ctx context.Context) {
	for _, s := range e.Sources {
		s.Start()
	}
	for _, s := range e.Sources {
		s := s.(*source)
		if err := s.client.Ready(ctx); err != nil {
			e.Report.Errorf(s.declared.Pos, "%s", e.Secrets.Mask(s.failure(err).Error()))
		}
		for _, m := range s.current().mismatches {
			e.Report.Errorf(m.at, "%s", m.message).Fix("%s", m.hint)
		}
	}
}
