package gateway

import (
	"cmp"

	"github.com/mcptool/mcptool/internal/tool"
)

// Renew starts nothing, and leaves other callers' instances alone.
func (s *source) Renew(caller *tool.Caller) <-chan struct{} {
	s.fleet.mu.Lock()
	in := cmp.Or(s.fleet.byCaller[caller.ID], s.fleet.spare)
	s.fleet.mu.Unlock()
	if in == nil {
		return nil
	}
	return in.client.Refresh()
}
