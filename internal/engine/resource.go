package engine

import (
	"context"
	"crypto/sha256"

	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// Revision returns a value that changes when what a caller would read at uri does.
// A resource that cannot be read without effect is judged by what it is made from.
func (e *Engine) Revision(ctx context.Context, view tool.View, uri string) (revision [32]byte) {
	w := e.hold(nil)
	if w == nil {
		return revision
	}
	defer w.release()
	limited := tool.WithDeadlineDuring(ctx, e.life, viewTimeout)
	defer limited.Stop()
	call := &tool.Call{View: view, Class: tool.Resources, Name: uri, State: w.State}
	if w.admit(limited, call) != nil {
		return revision
	}
	t := call.Tool
	var inputs []any
	switch {
	case t.Pure:
		contents, err := t.Run(limited, call)
		inputs = []any{contents, err == nil}
	case t.DataVersion != nil:
		inputs = []any{t.Fingerprint(), t.DataVersion(limited), w.State}
	default:
		inputs = []any{t.Fingerprint()}
	}
	encoded, _ := value.Encode(inputs)
	return sha256.Sum256(encoded)
}
