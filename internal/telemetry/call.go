package telemetry

import (
	"context"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// The methods that are recorded.
const (
	CallTool     = "tools/call"
	GetPrompt    = "prompts/get"
	ReadResource = "resources/read"
)

// A Request is the JSON-RPC request that began a call. A call from REST or from a script has none.
type Request struct {
	ID, Revision, Session string
	OverHTTP              bool
}

type requestKey struct{}

// WithRequest returns a context whose next call is recorded as the answer to request.
func WithRequest(ctx context.Context, request Request) context.Context {
	return context.WithValue(ctx, requestKey{}, &request)
}

// An Outcome is how a call ended. It holds nothing that the caller wrote.
type Outcome struct {
	Name    string // as declared; "" if nothing has the name that was asked for
	URI     string // of a resource that is no template
	Failure string // its class; "" after a success
	RPCCode int64  // of the error that JSON-RPC would answer with; 0 if that is a result
}

// Begin opens the span of one call, below the span of ctx or else the trace context in the request's _meta.
func (r *Recorder) Begin(ctx context.Context, method string, meta map[string]any) (_ context.Context, end func(Outcome)) {
	started := time.Now()
	request, _ := ctx.Value(requestKey{}).(*Request)
	ctx = context.WithValue(ctx, requestKey{}, nil) // The calls that this one makes are not that request.
	var span trace.Span
	if r.tracer != nil {
		kind := trace.SpanKindInternal
		if !trace.SpanContextFromContext(ctx).IsValid() {
			kind, ctx = trace.SpanKindServer, extract(ctx, meta)
		}
		ctx, span = r.tracer.Start(ctx, method, trace.WithSpanKind(kind))
	}
	return ctx, func(outcome Outcome) {
		shared := describe(method, request, outcome)
		if span != nil {
			span.SetName(strings.TrimSpace(method + " " + outcome.Name))
			span.SetAttributes(shared...)
			span.SetAttributes(identify(request, outcome)...)
			if outcome.Failure != "" {
				span.SetStatus(codes.Error, "") // The message may quote the arguments.
			}
			span.End()
		}
		if r.durations != nil {
			r.durations.Record(ctx, time.Since(started).Seconds(), metric.WithAttributeSet(attribute.NewSet(shared...)))
		}
	}
}

func extract(ctx context.Context, meta map[string]any) context.Context {
	parent, _ := meta["traceparent"].(string)
	if parent == "" {
		return ctx
	}
	state, _ := meta["tracestate"].(string)
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": parent, "tracestate": state})
}

type attributes []attribute.KeyValue

func (a attributes) with(key attribute.Key, text string) attributes {
	if text == "" {
		return a
	}
	return append(a, key.String(text))
}

// describe returns what OpenTelemetry's conventions for MCP ask of both a span and the metric.
func describe(method string, request *Request, outcome Outcome) attributes {
	a := make(attributes, 0, 9).with("mcp.method.name", method)
	switch method {
	case CallTool:
		a = a.with("gen_ai.operation.name", "execute_tool").with("gen_ai.tool.name", outcome.Name)
	case GetPrompt:
		a = a.with("gen_ai.prompt.name", outcome.Name)
	default:
		a = a.with("mcptool.resource.name", outcome.Name)
	}
	switch {
	case request == nil:
	case request.OverHTTP:
		a = a.with("mcp.protocol.version", request.Revision).with("network.transport", "tcp").with("network.protocol.name", "http")
	default:
		a = a.with("mcp.protocol.version", request.Revision).with("network.transport", "pipe")
	}
	if request != nil && outcome.RPCCode != 0 {
		code := strconv.FormatInt(outcome.RPCCode, 10)
		a = a.with(errorType, code).with("rpc.response.status_code", code)
	} else if outcome.Failure != "" {
		a = a.with(errorType, "tool_error")
	}
	return a.with("mcptool.error.code", outcome.Failure)
}

// identify returns what has too many values for the metric.
func identify(request *Request, outcome Outcome) attributes {
	a := attributes{}.with("mcp.resource.uri", outcome.URI)
	if request == nil {
		return a
	}
	return a.with("jsonrpc.request.id", request.ID).with("mcp.session.id", request.Session)
}

const errorType = attribute.Key("error.type")

func fail(span trace.Span, class string) {
	span.SetAttributes(errorType.String(class))
	span.SetStatus(codes.Error, "")
}
