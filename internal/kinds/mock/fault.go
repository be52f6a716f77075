package mock

import (
	"cmp"
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcptool/mcptool/internal/expression"
	"github.com/mcptool/mcptool/internal/tool"
)

// fault fails the call at once. A transport then acts the fault out, and elsewhere its error is all there is.
func (m *caseCompiler) fault(declared *Fault) answerFunc {
	failure := tool.Error{Code: tool.Failed, RPCCode: jsonrpc.CodeInternalError, Message: "the mock failed on purpose"}
	var ways int
	if declared.RPC != nil {
		ways++
		code, _ := declared.RPC.Plain().(int)
		if code == 0 && !declared.Flawed {
			m.Report.Errorf(declared.RPC.Pos, "rpc is the code of a JSON-RPC error, a whole number other than 0").Fix("an internal error is -32603")
		}
		failure.RPCCode = int64(code)
	}
	if status := declared.HTTP; status.Given() {
		ways++
		if status.Value < 400 || status.Value > 599 {
			m.Report.Errorf(status.Pos, "http is the status of a failure, from 400 to 599")
		}
		failure.Fault, failure.HTTPStatus, failure.RetryAfter = tool.Status, status.Value, declared.RetryAfter.Value
		failure.Message += fmt.Sprintf(" (http %d)", status.Value)
	}
	if kind := declared.Kind; kind.Given() {
		ways++
		failure.Fault = tool.Fault(kind.Value)
		failure.Message += " (" + kind.Value + ")"
	}
	switch {
	case declared.Flawed:
	case ways != 1:
		m.Report.Errorf(declared.Pos, "a fault is exactly one of { http: STATUS }, { rpc: CODE }, drop, hang, garbage and forget_session")
	case declared.RetryAfter.Given() && !declared.HTTP.Given():
		m.Report.Errorf(declared.RetryAfter.Pos, "retry_after is an HTTP header, so it goes with http")
	}
	failure.Message = cmp.Or(declared.Message.Value, failure.Message)
	m.tool.Faulty = m.tool.Faulty || failure.Fault != ""
	m.tool.Pure = false
	return func(context.Context, *tool.Call, expression.Vars) (any, error) { return nil, new(failure) }
}
