package engine

import (
	"context"
	"crypto/sha256"

	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// Revision returns a value that changes when what a caller would read at uri does.
// A resource that cannot be read without effect is judged by what it is made from.
// subscribed reports whether the view has a subscription, so that an upstream is kept for it.
func (e *Engine) Revision(ctx context.Context, view tool.View, uri string, subscribed func() bool) (revision [32]byte) {
	s := e.hold(nil)
	if s == nil {
		return revision
	}
	defer s.release()
	limited := tool.WithDeadlineDuring(ctx, e.life, viewTimeout)
	defer limited.Stop()
	call := &tool.Call{View: view, Class: tool.Resources, Name: uri, State: s.State, Subscribed: subscribed}
	if s.admit(limited, call) != nil {
		return revision
	}
	t := call.Tool
	var inputs []any
	switch {
	case t.Follow != nil:
		inputs = []any{t.Follow(limited, call)}
	case t.Pure:
		contents, err := t.Run(limited, call)
		inputs = []any{contents, err == nil}
	case t.DataVersion != nil:
		inputs = []any{t.Fingerprint(), t.DataVersion(limited), s.State}
	default:
		inputs = []any{t.Fingerprint()}
	}
	encoded, _ := value.Encode(inputs)
	return sha256.Sum256(encoded)
}
