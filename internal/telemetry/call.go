package telemetry

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// An Operation is one call, in the terms of OpenTelemetry's conventions for MCP.
type Operation struct {
	Method string // tools/call, prompts/get or resources/read
	Name   string // as declared; empty when nothing has the name that was asked for

	// The caller's W3C trace context. A call made by another call continues that one instead.
	TraceParent, TraceState string
}

// Begin opens an operation's span. Call end with the class of the failure, or "" after a success.
func (r *Recorder) Begin(ctx context.Context, op Operation) (traced context.Context, end func(failure string)) {
	started := time.Now()
	name, attributes := op.describe()
	var span trace.Span
	if r.tracer != nil {
		kind := trace.SpanKindInternal
		if !trace.SpanContextFromContext(ctx).IsValid() {
			kind = trace.SpanKindServer
			ctx = propagation.TraceContext{}.Extract(ctx,
				propagation.MapCarrier{"traceparent": op.TraceParent, "tracestate": op.TraceState})
		}
		ctx, span = r.tracer.Start(ctx, name, trace.WithSpanKind(kind), trace.WithAttributes(attributes...))
	}
	return ctx, func(failure string) {
		if r.durations != nil {
			if failure != "" {
				attributes = append(attributes, attribute.String("error.type", failure))
			}
			r.durations.Record(ctx, time.Since(started).Seconds(), metric.WithAttributeSet(attribute.NewSet(attributes...)))
		}
		if span != nil {
			if failure != "" {
				fail(span, failure)
			}
			span.End()
		}
	}
}

func (op Operation) describe() (spanName string, attributes []attribute.KeyValue) {
	attributes = append(make([]attribute.KeyValue, 0, 4), attribute.String("mcp.method.name", op.Method))
	if op.Name == "" {
		return op.Method, attributes
	}
	switch op.Method {
	case "tools/call":
		attributes = append(attributes,
			attribute.String("gen_ai.operation.name", "execute_tool"), attribute.String("gen_ai.tool.name", op.Name))
	case "prompts/get":
		attributes = append(attributes, attribute.String("gen_ai.prompt.name", op.Name))
	default:
		// Not mcp.resource.uri, which holds the arguments of a template.
		attributes = append(attributes, attribute.String("mcptool.resource.name", op.Name))
	}
	return op.Method + " " + op.Name, attributes
}

func fail(span trace.Span, class string) {
	span.SetAttributes(attribute.String("error.type", class))
	span.SetStatus(codes.Error, "")
}
