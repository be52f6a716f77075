package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcptool/mcptool/internal/calllog"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/tool"
)

// A running is the tool.Host of one call. The calls it makes stay on its version of the file.
type running struct {
	*edition
	// private is set once the call has used a tool with log: false, whose result it may now hold.
	private atomic.Bool
}

func (r *running) Call(ctx context.Context, call *tool.Call) *tool.Result {
	return r.engine.call(ctx, r.edition, call)
}

func (r *running) Callable(ctx context.Context, call *tool.Call) []*tool.Tool {
	s := r.engine.Now()
	if call.Offline == nil {
		s = r.engine.Settled(ctx)
	}
	return slices.DeleteFunc(s.Visible(ctx, call.View, tool.Tools), func(t *tool.Tool) bool {
		return permit(&tool.Call{Tool: t, Parent: call}) != nil
	})
}

func (r *running) SetState(values map[string]any) map[string]any { return r.engine.SetState(values) }

// isPrivate reports whether a call's payloads stay out of the logs, and passes that on to the calls around it.
// What such a call goes on to pass to other tools is private too.
func isPrivate(call *tool.Call, own *running) bool {
	private := own.private.Load() || call.Tool != nil && call.Tool.Unlogged
	if call.Tool == nil {
		// A hidden tool is not found, but its arguments are as sensitive as ever.
		named := own.engine.Now().named(call.Class, call.Name)
		private = named != nil && named.Unlogged
	}
	inherited := false
	for outer := call.Parent; outer != nil; outer = outer.Parent {
		host := outer.Host.(*running)
		if private {
			host.private.Store(true)
		}
		inherited = inherited || host.private.Load() || outer.Tool.Unlogged
	}
	return private || inherited
}

var scratch = sync.Pool{New: func() any { return new([]byte) }}

func (e *Engine) record(call *tool.Call, own *running, start time.Time, result *tool.Result) {
	private := isPrivate(call, own)
	if result.IsError && e.options.LogFailures {
		message := phrase.Shorten(result.Err.Message, 300)
		if private {
			message = "(not logged)"
		}
		e.options.Logger.Warn("call failed", call.Class.String(), phrase.Shorten(e.secrets.Mask(call.Name), 200),
			"code", string(result.Err.Code), "caller", call.Caller.Name, "group", call.Group, "error", message)
	}
	if e.options.Log == nil || call.DryRun || call.Class != tool.Tools {
		return
	}
	entry := calllog.Entry{
		ID: calllog.ID(call.ID), Time: start, Duration: time.Since(start), Group: call.Group, Caller: call.Caller.Name,
		Client: call.Client.Name(), Tool: e.secrets.Mask(call.Name), Error: result.IsError, Private: private,
	}
	if result.IsError {
		entry.Code = result.Err.Code
	}
	if call.Parent != nil {
		entry.Parent = calllog.ID(call.Parent.ID)
	}
	if !private {
		buffer := scratch.Get().(*[]byte)
		defer scratch.Put(buffer)
		*buffer = (*buffer)[:0]
		if result.Size() > tool.Large {
			entry.SetResult(result.Pieces)
		} else {
			*buffer = result.Append(*buffer)
			entry.Result = *buffer
		}
		entry.Arguments = e.secrets.MaskJSON(call.Raw)
	}
	e.options.Log.Add(entry)
}
