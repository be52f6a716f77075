package gateway

import (
	"encoding/json"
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
	return matchesAny(s.declared.Tools, name) && !slices.Contains(s.declared.Except, name)
}

func matchesAny(globs []config.String, name string) bool {
	return slices.ContainsFunc(globs, func(glob config.String) bool { return pattern.MatchName(glob.Value, name) })
}

func wantsOf(u *config.Upstream) upstream.Wants {
	asks := config.Strings(u.Asks)
	if u.Asks == nil && u.Node.Get("asks") == nil {
		asks = []string{"elicitation"}
	}
	return upstream.Wants{
		Prompts: len(u.Prompts) > 0, Resources: len(u.Resources) > 0, Skills: len(u.Skills) > 0,
		Elicitation: slices.Contains(asks, "elicitation"), Sampling: slices.Contains(asks, "sampling"), Roots: slices.Contains(asks, "roots"),
	}
}

func (s *source) checkAllowlist() {
	u := s.declared
	globs := slices.Concat(u.Tools, u.Prompts, u.Resources, u.Skills)
	if len(globs) == 0 && u.Node != nil && !u.Flawed {
		s.build.Report.Warnf(u.Node.Get("tools").At(), "the upstream %q allows no tool", s.alias).Fix(`["*"] allows all`)
	}
	for _, ask := range u.Asks {
		if known := []string{"elicitation", "sampling", "roots"}; !slices.Contains(known, ask.Value) {
			s.build.Report.Errorf(ask.Pos, "asks takes elicitation, sampling and roots, not %s", value.Brief(ask.Value)).Fix("%s", phrase.Suggest(ask.Value, known))
		}
	}
	for _, glob := range u.Resources {
		if strings.Contains(glob.Value, "{") {
			s.build.Report.Errorf(glob.Pos, "%s is a template, not a glob", value.Brief(glob.Value)).Fix("write * in place of each {name}")
		}
	}
	for _, glob := range globs {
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

// unmatchedOthers finds the entries of prompts and skills that name none of the server's. Resources need not be listed.
func (s *source) unmatchedOthers(listing *upstream.Listing) (found []mismatch) {
	check := func(what string, globs []config.String, entries []json.RawMessage, path ...string) {
		names := make([]string, len(entries))
		for i, entry := range entries {
			names[i] = upstream.TextAt(entry, path...)
		}
		for _, glob := range globs {
			if glob.Value != "*" && !slices.ContainsFunc(names, func(name string) bool { return pattern.MatchName(glob.Value, name) }) {
				message := fmt.Sprintf("the allowlist entry %q matches no %s of the upstream %q", glob.Value, what, s.alias)
				found = append(found, mismatch{glob.Pos, message, phrase.Suggest(strings.TrimPrefix(glob.Value, s.prefix), names)})
			}
		}
	}
	check("prompt", s.declared.Prompts, listing.Prompts, "name")
	check("skill", s.declared.Skills, listing.Skills, "frontmatter", "name")
	return found
}
