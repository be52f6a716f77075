package engine

import (
	"cmp"
	"sync/atomic"

	"github.com/mcptool/mcptool/internal/kinds"
	"github.com/mcptool/mcptool/internal/tool"
)

// A edition is one compiled version of the file. It does not change.
type edition struct {
	*kinds.Env
	engine *Engine
	served [len(tool.Classes)][]*tool.Tool
	byName [len(tool.Classes)]map[string]*tool.Tool // resources by URI
	// holders counts the running calls, and the engine while this is its latest version.
	holders atomic.Int64
}

func (e *Engine) newEdition(env *kinds.Env) *edition {
	s := &edition{Env: env, engine: e}
	s.holders.Store(1)
	e.releasing.Add(1)
	for _, class := range tool.Classes {
		s.byName[class] = map[string]*tool.Tool{}
	}
	for _, t := range env.Items {
		if !t.Disabled && t.Broken == nil {
			s.served[t.Class] = append(s.served[t.Class], t)
			s.byName[t.Class][cmp.Or(t.URI, t.Name)] = t
		}
	}
	return s
}

func (s *edition) hold() bool {
	for holders := s.holders.Load(); holders > 0; holders = s.holders.Load() {
		if s.holders.CompareAndSwap(holders, holders+1) {
			return true
		}
	}
	return false
}

func (s *edition) release() {
	if s.holders.Add(-1) == 0 {
		// Stopping an upstream takes a while, which is not the last call's to spend.
		go func() {
			defer s.engine.releasing.Done()
			s.Lease.Release()
		}()
	}
}

func (s *edition) startSources() {
	for _, source := range s.Sources {
		source.Start()
	}
}

func (s *edition) offers() []*tool.Tool {
	var offered []*tool.Tool
	for _, source := range s.Sources {
		offered = append(offered, source.Tools()...)
	}
	return offered
}
