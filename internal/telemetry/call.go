package telemetry

import (
	"context"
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

// Begin opens the span of one request, below the span of ctx or else the trace context in the request's _meta.
//
// end takes the declared name of what answered, "" if nothing has the name that was asked for, and the class of
// the failure, "" after a success.
func (r *Recorder) Begin(ctx context.Context, method string, meta map[string]any) (_ context.Context, end func(name, failure string)) {
	started := time.Now()
	var span trace.Span
	if r.tracer != nil {
		kind := trace.SpanKindInternal
		if !trace.SpanContextFromContext(ctx).IsValid() {
			kind, ctx = trace.SpanKindServer, extract(ctx, meta)
		}
		ctx, span = r.tracer.Start(ctx, method, trace.WithSpanKind(kind))
	}
	return ctx, func(name, failure string) {
		attributes := describe(method, name)
		if span != nil {
			span.SetName(strings.TrimSpace(method + " " + name))
			span.SetAttributes(attributes...)
			if failure != "" {
				fail(span, failure)
			}
			span.End()
		}
		if r.durations != nil {
			if failure != "" {
				attributes = append(attributes, errorType.String(failure))
			}
			r.durations.Record(ctx, time.Since(started).Seconds(), metric.WithAttributeSet(attribute.NewSet(attributes...)))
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

// describe follows OpenTelemetry's conventions for MCP.
func describe(method, name string) []attribute.KeyValue {
	attributes := append(make([]attribute.KeyValue, 0, 4), attribute.String("mcp.method.name", method))
	switch {
	case name == "":
		return attributes
	case method == CallTool:
		return append(attributes, attribute.String("gen_ai.operation.name", "execute_tool"), attribute.String("gen_ai.tool.name", name))
	case method == GetPrompt:
		return append(attributes, attribute.String("gen_ai.prompt.name", name))
	}
	// mcp.resource.uri is left out, because it holds the arguments of a template.
	return append(attributes, attribute.String("mcptool.resource.name", name))
}

const errorType = attribute.Key("error.type")

func fail(span trace.Span, class string) {
	span.SetAttributes(errorType.String(class))
	span.SetStatus(codes.Error, "")
}
