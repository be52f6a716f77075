package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// maxReplacements is how often a call follows its tool to a new definition.
const maxReplacements = 8

var errClosed = &tool.Error{Code: tool.Cancelled, Message: "the server is shutting down"}

// A Trace is told of each call as it starts, and through end of its result. By then call.Tool is set, unless it was not found.
type Trace func(ctx context.Context, call *tool.Call) (_ context.Context, end func(*tool.Result))

// Call takes a call down the one path, and records it. The result is not to be changed.
func (e *Engine) Call(ctx context.Context, call *tool.Call) *tool.Result {
	if e.options.Ephemeral {
		var leave func()
		ctx, leave = e.period.enter(ctx)
		defer leave()
	}
	return e.call(ctx, nil, call)
}

// call runs on the given version of the file if that is still held, and else on the latest.
func (e *Engine) call(ctx context.Context, version *edition, call *tool.Call) (result *tool.Result) {
	start := time.Now()
	s := e.hold(version)
	if s == nil {
		return tool.Failure(errClosed)
	}
	defer s.release()
	if call.Cost > 0 {
		defer e.budget.Count(call.Caller.Holder(), call.Cost)()
	}
	if call.Client == nil {
		call.Client = tool.Silent("")
	}
	host := &running{edition: s.edition, served: call}
	defer host.leaveTurn()
	call.ID, call.State, call.Host = uint64(e.options.Log.NewID()), s.State, host
	if e.options.Trace != nil {
		var end func(*tool.Result)
		ctx, end = e.options.Trace(ctx, call)
		defer func() { end(result) }()
	}
	result, err := s.run(ctx, call)
	if err != nil {
		result = tool.Failure(s.explain(ctx, call, err))
	}
	e.record(call, start, result)
	return result
}

func (e *Engine) hold(version *edition) *Snapshot {
	if now := e.Now(); version != nil && version != now.edition && version.hold() {
		old := &Snapshot{edition: version, State: now.State}
		old.gather()
		return old
	}
	for {
		s := e.Now()
		if s.hold() {
			return s
		}
		if s.edition == e.Now().edition {
			return nil
		}
	}
}

func (s *Snapshot) run(ctx context.Context, call *tool.Call) (result *tool.Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.Logger.Error("a call panicked", "tool", call.Name, "panic", s.Secrets.Mask(fmt.Sprint(cause)), "stack", string(debug.Stack()))
			err = errors.New("an internal error ended this call; the server's stderr has the details")
		}
	}()
	if err := s.admit(ctx, call); err != nil {
		return nil, err
	}
	for replacements := 0; ; replacements++ {
		result, err = s.runInTime(ctx, call)
		replaced, ok := errors.AsType[*tool.Replaced](err)
		if !ok || replacements == maxReplacements {
			return result, err
		}
		if err := s.readmit(ctx, call, replaced.By); err != nil {
			return nil, err
		}
	}
}

func (s *Snapshot) runInTime(ctx context.Context, call *tool.Call) (*tool.Result, error) {
	t := call.Tool
	timeout := cmp.Or(t.Timeout, tool.DefaultTimeout)
	limited := tool.WithDeadlineDuring(ctx, s.engine.life, timeout)
	defer limited.Stop()
	result, err := s.runAdmitted(limited, call)
	if _, explained := errors.AsType[*tool.Error](err); err != nil && !explained && ctx.Err() == nil && limited.Err() != nil {
		err = tool.Errorf(tool.TimedOut, "%s timed out after %s", t.Name, timeout)
		if s.engine.life.Err() != nil {
			err = errClosed
		}
	}
	return result, err
}

func (s *Snapshot) runAdmitted(ctx context.Context, call *tool.Call) (*tool.Result, error) {
	t := call.Tool
	for _, guard := range t.Guards {
		if err := guard(ctx, call); err != nil {
			return nil, err
		}
	}
	if call.DryRun {
		text, err := s.preview(ctx, call)
		return &tool.Result{Text: text}, err
	}
	if t.External && call.Offline != nil {
		return nil, stayOffline(call, t)
	}
	if t.Task != tool.TaskIfSlow {
		call.BecomeTask()
	}
	if needsConfirming(ctx, call) {
		if err := s.confirm(ctx, call); err != nil {
			return nil, err
		}
	}
	if t.Cache > 0 {
		return s.engine.cache.answer(ctx, call, s.execute)
	}
	return s.execute(ctx, call)
}

func (s *Snapshot) execute(ctx context.Context, call *tool.Call) (*tool.Result, error) {
	t := call.Tool
	refund, err := tool.Wait(ctx, call.Caller, t.Limiters)
	if err != nil {
		return nil, err
	}
	answer, err := s.engine.runWhereHeld(ctx, call)
	_, replaced := errors.AsType[*tool.Replaced](err)
	if refusal, ok := errors.AsType[*tool.Error](err); replaced || ok && refusal.Unstarted {
		refund()
	}
	if err != nil {
		return nil, err
	}
	result, err := call.Host.(*running).shape(answer)
	if err != nil {
		return nil, err
	}
	if result.Err != nil && result.Err.Unstarted {
		refund()
		result.Err.Unstarted = false // A script that fails with this error has done work of its own.
	}
	if t.Output != nil && !result.IsError && !result.Unchecked {
		if err := t.Output.Check(Inner(t, result), "property"); err != nil {
			return nil, fmt.Errorf("the result does not fit the tool's output schema: %w", err)
		}
		if result.Structured == nil {
			return nil, errors.New("a tool with an output schema must return an object, not text")
		}
	}
	s.mask(result)
	if result.IsError && result.Err == nil {
		result.Err = &tool.Error{Code: tool.Failed, Message: result.AllText()}
	}
	return result, nil
}

// Inner returns the plain value that tests and output schemas describe: the result without its envelope.
func Inner(t *tool.Tool, result *tool.Result) any {
	var whole any
	switch {
	case result.Structured != nil:
		whole = value.Plain(result.Structured)
	case result.IsJSON:
		whole, _ = value.Decode([]byte(result.Text))
	case slices.ContainsFunc(result.Blocks(), func(block tool.Block) bool { return block.Type != "text" }):
		whole, _ = value.Decode(result.Append(nil))
	default:
		return result.AllText()
	}
	if envelope, ok := whole.(map[string]any); ok && t.Envelope != nil && result.Structured != nil {
		return envelope["result"]
	}
	return whole
}

func (s *Snapshot) mask(result *tool.Result) {
	result.Content, result.Meta = s.Secrets.MaskProtocol(result.Content), s.Secrets.MaskJSON(result.Meta)
	if result.IsWhole {
		result.Structured = s.Secrets.MaskProtocol(result.Structured)
	} else {
		result.Structured = s.Secrets.MaskJSON(result.Structured)
	}
	if masked := s.Secrets.Mask(result.Text); masked != result.Text && result.IsJSON {
		result.Text = string(s.Secrets.MaskJSON([]byte(result.Text)))
	} else {
		result.Text = masked
	}
}

// explain gives an error its code, and masks it.
func (s *Snapshot) explain(ctx context.Context, call *tool.Call, err error) *tool.Error {
	explained := tool.Error{Code: tool.Failed}
	if known, ok := errors.AsType[*tool.Error](err); ok {
		explained = *known
		explained.Unstarted = false // A script that fails with this error has done work of its own.
		if call.Parent != nil {
			explained.RPCCode = 0 // The script's own client is not sent it.
		}
	} else if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return tool.Errorf(tool.TimedOut, "the caller of %s ran out of time", call.Name)
	} else if ctx.Err() != nil {
		return tool.Errorf(tool.Cancelled, "the call was cancelled")
	}
	if explained.Code == tool.NotFound && call.Tool != nil {
		explained.Code = tool.Failed // it is a tool that this one called that was not found
	}
	explained.Message = s.Secrets.MaskMessage(err.Error())
	return &explained
}
