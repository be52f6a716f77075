package engine

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/mcptool/mcptool/internal/pattern"
	"github.com/mcptool/mcptool/internal/tool"
)

// A running is the tool.Host of one call. The calls it makes stay on its version of the file.
type running struct {
	*edition
	// private is set if the call has log: false, or may hold the payloads of a call that has.
	private atomic.Bool
	// accepted is what the person has accepted. They are not asked again when the tool is replaced, unless that changes.
	accepted string
	served   *tool.Call
	endTurn  func() // set while it has a turn to encode
}

func (r *running) Call(ctx context.Context, call *tool.Call) *tool.Result {
	return r.engine.call(ctx, r.edition, call)
}

func (r *running) Callable(ctx context.Context, call *tool.Call) []*tool.Tool {
	s := r.engine.Now()
	if call.Offline == nil {
		s = r.engine.SettledFor(ctx, call.Caller, tool.Tools)
	}
	return slices.DeleteFunc(s.forModel(ctx, call.View, tool.Tools), func(t *tool.Tool) bool {
		return permit(&tool.Call{Tool: t, Parent: call}) != nil
	})
}

func (r *running) Outages(ctx context.Context, call *tool.Call) []*tool.Outage {
	return r.engine.Now().Outages(ctx, call.View)
}

func (r *running) SetState(values map[string]any) error {
	if r.served.Tool.Guest {
		return tool.Errorf(tool.Refused, "a tool from the workspace may not set the state, which decides what your own tools allow")
	}
	_, err := r.engine.SetState(values)
	return err
}

func (r *running) Foresee(call *tool.Call, text string) {
	names := func(t *tool.Tool) bool { return t.Class == tool.Tools && pattern.HasWord(text, t.Name) }
	if slices.ContainsFunc(r.unlogged, names) || r.namesUnloggedUpstream(text) {
		withhold(call)
	}
}

func (*running) Withhold(call *tool.Call) { withhold(call) }
