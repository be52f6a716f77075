package code

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"sync"

	"github.com/mcptool/mcptool/internal/script"
	"github.com/mcptool/mcptool/internal/suspend"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// A session is a script of remote code mode. It is suspended while its client runs the calls that it has made.
type session struct {
	*suspend.Call
	issued sync.Map // the ID of every call that it has made
}

// A step is what a script said as it stopped to wait.
type step struct {
	open    []script.Request
	printed printout // since the step before
}

func callID(request int) string { return "call_" + strconv.Itoa(request) }

func (m *mode) start(ctx context.Context, call *tool.Call) (any, error) {
	s := &session{}
	var running context.Context
	s.Call, running = m.suspended.New(ctx, call.Caller, m.Limits.Suspended, s)
	job := script.Job{Program: script.Code(call.Args["code"].(string)), Limits: m.limits, Holder: call.Caller.Holder()}
	go func() {
		var printed printout
		job.Print = printed.add
		returned, err := m.runRemotely(running, s, job, &printed)
		failure, explained := errors.AsType[*tool.Error](err)
		if err != nil && !explained {
			failure = m.codeFailure(running, err)
		}
		s.Finish(printed.appendTo(lastAnswer(returned, failure)), 0)
	}()
	return m.nextAnswer(ctx, s)
}

// runRemotely runs the job to its end, and asks the client for the results of its calls.
func (m *mode) runRemotely(ctx context.Context, s *session, job script.Job, printed *printout) (json.RawMessage, error) {
	run, err := m.pool.Start(ctx, job)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	var open []script.Request
	var answers []script.Answer
	for {
		next, err := run.Next(ctx, answers...)
		if err != nil || next.Done {
			return next.Value, err
		}
		open = append(open, next.Requests...)
		questions := make(map[string]any, len(open))
		for _, request := range open {
			questions[callID(request.ID)] = request
			s.issued.Store(callID(request.ID), true)
		}
		wake, err := run.Suspend()
		if err != nil {
			return nil, err
		}
		s.Say(step{slices.Clone(open), *printed})
		*printed = nil
		results, err := s.AskAny(ctx, questions)
		wake()
		if err != nil {
			return nil, err
		}
		answers = nil
		open = slices.DeleteFunc(open, func(request script.Request) bool {
			result, answered := results[callID(request.ID)].(json.RawMessage)
			if answered {
				answers = append(answers, remoteAnswer(request.ID, result))
			}
			return answered
		})
	}
}

func (m *mode) resume(ctx context.Context, call *tool.Call) (any, error) {
	id := call.Args["session_id"].(string)
	var s *session
	if found := m.suspended.Find(call.Caller, id); found != nil {
		s, _ = found.About.(*session)
	}
	// Another caller's session is answered as one that does not exist.
	unknown := tool.Errorf(tool.BadArguments, "there is no session %s: it has ended, or expired after %g idle minutes", value.Brief(id), suspend.Patience.Minutes())
	if s == nil {
		return lastAnswer(nil, unknown), nil
	}
	// The results keep the order of their keys, which a script can see.
	results := map[string]any{}
	sent, _ := value.Encode(call.Exact("tool_results"))
	for given, result := range value.Members(sent) {
		if _, issued := s.issued.Load(given); !issued {
			return lastAnswer(nil, tool.Errorf(tool.BadArguments, "the script made no call %s; nothing was applied, and the session is still open", value.Brief(given))), nil
		}
		results[given] = result
	}
	// A second answer to a call is ignored, so a resume whose own answer was lost can be sent again.
	for {
		state, err := s.Await(ctx, suspend.State.Settled)
		switch {
		case err != nil:
			return nil, err
		case state.Result != nil:
			return lastAnswer(nil, unknown), nil
		case s.Answer(state.Round, results):
			return m.nextAnswer(ctx, s)
		}
	}
}

// nextAnswer waits until the script ends or needs its client. If ctx ends first, so does the script.
func (m *mode) nextAnswer(ctx context.Context, s *session) (any, error) {
	state, err := s.Await(ctx, suspend.State.Settled)
	if err != nil {
		s.Cancel(m.codeFailure(ctx, err))
		state, _ = s.Await(context.WithoutCancel(ctx), suspend.State.Ended) // It has the lines that were printed.
	}
	if state.Result != nil {
		ended := *state.Result // The engine changes the result that it is given.
		return &ended, nil
	}
	waiting := state.Note.(step)
	calls := make([]any, len(waiting.open))
	for i, request := range waiting.open {
		calls[i] = value.Object{{Key: "callId", Value: callID(request.ID)}, {Key: "toolName", Value: request.Tool}, {Key: "args", Value: request.Args}}
	}
	result, err := tool.Shape(value.Object{{Key: "status", Value: "need_client_tool"}, {Key: "sessionId", Value: s.ID}, {Key: "toolCalls", Value: calls}})
	if err != nil {
		return nil, err
	}
	return waiting.printed.appendTo(result), nil
}
