package engine

import (
	"slices"

	"github.com/mcptool/mcptool/internal/tool"
)

// gatherOwn takes in what the sources offer to single callers, whose own instance of an upstream has changed its lists.
func (s *Snapshot) gatherOwn() {
	before := s.own
	s.own = map[string]*Snapshot{}
	bySource := make([]map[string][]*tool.Tool, len(s.Sources))
	for i, source := range s.Sources {
		bySource[i] = source.Own()
		for id := range bySource[i] {
			s.own[id] = before[id]
		}
	}
	for id, known := range s.own {
		var offered []*tool.Tool
		for i, source := range s.Sources {
			tools, differs := bySource[i][id]
			if !differs {
				tools = source.Tools()
			}
			offered = append(offered, tools...)
		}
		if known == nil || known.edition != s.edition || !slices.Equal(known.offered, offered) {
			s.own[id] = &Snapshot{edition: s.edition}
			s.own[id].take(offered)
		}
	}
}

// of returns s with what the sources offer to this caller.
func (s *Snapshot) of(caller *tool.Caller) *Snapshot {
	own := s.own[caller.ID]
	if own == nil {
		return s
	}
	theirs := *own
	theirs.State = s.State
	return &theirs
}
