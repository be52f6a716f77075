package gateway

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/pattern"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/upstream"
	"github.com/mcptool/mcptool/internal/value"
)

func (s *source) allows(name string) bool {
	return slices.ContainsFunc(s.declared.Tools, func(glob config.String) bool { return pattern.MatchName(glob.Value, name) }) &&
		!slices.Contains(s.declared.Except, name)
}

func (s *source) checkAllowlist() {
	if u := s.declared; len(u.Tools) == 0 && u.Node != nil && !u.Flawed {
		s.build.Report.Warnf(u.Node.Get("tools").At(), "the upstream %q allows no tool", s.alias).Fix(`["*"] allows all`)
	}
	for _, glob := range s.declared.Tools {
		if !pattern.IsGlob(glob.Value) || glob.Value == "" || glob.Value[0] == '!' {
			s.build.Report.Errorf(glob.Pos, "%s is not a glob", value.Brief(glob.Value)).Fix("use *, ? and [a-z]; an entry can only allow")
		}
	}
}

// claim returns how specifically the allowlist asks for a listed name: by the fixed characters of
// its best entry, where a whole name beats any glob. It is 0 if no entry matches.
func (s *source) claim(listed string) (strength int) {
	for _, glob := range s.declared.Tools {
		if prefixed := s.prefix + upstream.SafePattern(glob.Value); prefixed == listed {
			return math.MaxInt
		} else if pattern.MatchName(prefixed, listed) {
			strength = max(strength, 1+len(prefixed)-strings.Count(prefixed, "*")-strings.Count(prefixed, "?"))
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
	for _, other := range s.sources {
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
				s.build.Report.Errorf(glob.Pos, "the upstreams %q and %q both ask for the name %q", other.alias, s.alias, s.prefix+glob.Value).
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
		if !slices.ContainsFunc(names, func(name string) bool { return pattern.MatchName(entry.Value, name) }) {
			message := fmt.Sprintf("%s %q matches no tool of the upstream %q", what, entry.Value, s.alias)
			found = append(found, mismatch{entry.Pos, message, phrase.Suggest(strings.TrimPrefix(entry.Value, s.prefix), names)})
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
