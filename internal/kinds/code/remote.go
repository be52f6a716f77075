package code

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/mcptool/mcptool/internal/lease"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/script"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

const (
	codeSessionIdle = 10 * time.Minute

	remoteCodeDescription = "Runs JavaScript that calls the client's own tools, to chain calls and return only what you need. " + codeLanguage + "\n" +
		"call_client_tool(name, args) resolves to the tool's result, and throws if the tool fails. Calls run in parallel until awaited. " +
		`The answer's status is "success" with result, "error" with error, or "need_client_tool" with sessionId and toolCalls: ` +
		"run those, and give their results to resume_js_code."

	resumeDescription = "Continues a script of run_js_code with the results of its tool calls, and answers as that does. " +
		"Calls left unanswered are asked for again."
)

func (m *mode) addRemote() {
	code := m.declared
	sessions := lease.Hold(m.Lease, "code sessions", func() *codeSessions { return newCodeSessions(codeSessionIdle) }, (*codeSessions).close)
	const reach = "nothing: the client runs the calls"

	run := runCodeTool(code, remoteCodeDescription)
	run.Reach, run.Hints = reach, tool.SelfContained()
	run.Run = func(ctx context.Context, call *tool.Call) (any, error) {
		job := script.Job{Program: script.Code(call.Args["code"].(string)), Limits: m.limits}
		return m.remoteResult(ctx, sessions.start(ctx, m.pool, job, call.Caller.ID))
	}
	m.AddBuiltin(run, code.Controls)

	m.AddBuiltin(&tool.Tool{
		Name: "resume_js_code",
		Definition: tool.Definition{
			Title:       "Resume JavaScript",
			Description: resumeDescription,
			Input: schema.Object([]*schema.Field{
				describedField("session_id", "string", "The sessionId of the last answer"),
				describedField("tool_results", "object", `Maps each callId to the call's result, or to {"__is_error": true, "message": "why"}`),
			}),
			Hints: run.Hints,
		},
		Visibility: tool.Visibility{Conceals: run.Conceals},
		Controls:   tool.Controls{Timeout: codeTimeout},
		Behaviour: tool.Behaviour{
			Run: func(ctx context.Context, call *tool.Call) (any, error) {
				// The raw results keep the order of their keys, which a script can see.
				results := value.Members(value.Members(call.Raw)["tool_results"])
				return m.remoteResult(ctx, sessions.resume(ctx, call.Args["session_id"].(string), call.Caller.ID, results))
			},
		},
		Origin: tool.Origin{Node: code.Node, Reach: reach},
	}, companion(code))
}

// remoteAnswer reads what the client gave for one call.
func remoteAnswer(id int, result json.RawMessage) script.Answer {
	members := value.Members(result)
	if string(members["__is_error"]) != "true" {
		return script.Answer{ID: id, Value: result}
	}
	message, _ := value.Text(value.Plain(members["message"]))
	if message == "" {
		message = "the tool failed"
	}
	return script.Answer{ID: id, Err: errors.New(message)}
}

func (m *mode) remoteResult(ctx context.Context, step codeStep) (*tool.Result, error) {
	answer := value.Object{{Key: "status", Value: "success"}, {Key: "result", Value: step.returned}}
	var failure *tool.Error
	if step.err != nil {
		failure, _ = errors.AsType[*tool.Error](step.err)
		if failure == nil {
			failure = m.codeFailure(ctx, step.err)
		}
		answer = value.Object{{Key: "status", Value: "error"}, {Key: "error", Value: failure.Message}}
	} else if step.session != "" {
		calls := make([]any, len(step.open))
		for i, request := range step.open {
			calls[i] = value.Object{{Key: "callId", Value: callID(request.ID)}, {Key: "toolName", Value: request.Tool}, {Key: "args", Value: request.Args}}
		}
		answer = value.Object{{Key: "status", Value: "need_client_tool"}, {Key: "sessionId", Value: step.session}, {Key: "toolCalls", Value: calls}}
	}
	result, err := tool.Shape(answer)
	if err != nil {
		return nil, err
	}
	result.IsError, result.Err = failure != nil, failure
	return step.printed.appendTo(result), nil
}
