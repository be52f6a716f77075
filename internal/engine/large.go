package engine

import (
	"encoding/json"

	"github.com/mcptool/mcptool/internal/inflight"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// shape makes a result of what the tool returned. What has to be encoded takes a turn, and keeps it until the call ends.
func (r *running) shape(answer any) (*tool.Result, error) {
	switch answer.(type) {
	case string, *tool.Result:
	default:
		r.endTurn = r.engine.budget.Encode(r.served.Caller.Holder())
	}
	result, err := tool.Shape(answer)
	if err != nil || result.Size() <= inflight.Small {
		r.leaveTurn()
	}
	return result, err
}

func (r *running) leaveTurn() {
	if r.endTurn != nil {
		r.endTurn()
		r.endTurn = nil
	}
}

// Shorten returns what a client is sent of a call's result: all of it, or past limits.result its start and a handle.
// It is a step of the transports, so scripts, tests, the command line, the cache and the log have whole results.
func (e *Engine) Shorten(call *tool.Call, result *tool.Result) *tool.Result {
	held := e.Now().Held
	if held == nil || call.Class != tool.Tools || call.Tool != nil && !isHeldIfLarge(call.Tool) {
		return result
	}
	return held.Shorten(call.Caller, result, call.Host != nil && isWithheld(call))
}

// isHeldIfLarge is false for a tool whose results a program reads, such as an app's page.
func isHeldIfLarge(t *tool.Tool) bool { return !t.ForProgram && !t.InApp }

// shortenStored is Shorten for the result of a task that an earlier server stored whole.
func (e *Engine) shortenStored(caller *tool.Caller, encoded json.RawMessage) json.RawMessage {
	if e.Now().Held == nil || encoded == nil {
		return encoded
	}
	parts := value.Members(encoded)
	whole := &tool.Result{Content: parts["content"], Structured: parts["structuredContent"], Meta: parts["_meta"], IsError: parts["isError"] != nil}
	return e.Shorten(&tool.Call{View: tool.View{Caller: caller}}, whole).Append(nil)
}

// definition returns a tool's masked entry in a client's list. If its result may be held, it promises no structured
// content, because clients refuse a result that lacks what an output schema promises.
func (s *Snapshot) definition(t *tool.Tool, published json.RawMessage) json.RawMessage {
	if s.Held != nil && t.Class == tool.Tools && isHeldIfLarge(t) {
		published = tool.WithoutOutputSchema(published)
	}
	return s.Secrets.MaskProtocol(published)
}
