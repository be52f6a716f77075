package engine

import (
	"context"

	"github.com/mcptool/mcptool/internal/tool"
)

// RenewStale has each source read again what it offers the caller, if that has expired, and waits briefly for them all.
func (s *Snapshot) RenewStale(ctx context.Context, caller *tool.Caller) {
	var renewals []<-chan struct{}
	for _, source := range s.Sources {
		if renewed := source.Renew(caller); renewed != nil {
			renewals = append(renewals, renewed)
		}
	}
	for _, renewed := range renewals {
		select {
		case <-renewed:
		case <-ctx.Done():
		}
	}
}
