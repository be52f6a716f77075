package telemetry

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Meta returns the members that continue ctx's trace in an upstream when they are put in a request's _meta.
// It is nil when ctx is not traced.
func Meta(ctx context.Context) map[string]any {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		return nil
	}
	carrier := propagation.MapCarrier{}
	inject(ctx, carrier)
	meta := make(map[string]any, len(carrier))
	for key, text := range carrier {
		meta[key] = text
	}
	return meta
}

// inject omits baggage, which would let a caller fill a header that the file did not declare.
func inject(ctx context.Context, carrier propagation.TextMapCarrier) {
	if !slices.Contains(listVariable("OTEL_PROPAGATORS"), "none") {
		propagation.TraceContext{}.Inject(ctx, carrier)
	}
}

// Transport gives each request of a traced call a span, and tells the server of it. Other requests pass untouched.
func Transport(next http.RoundTripper) http.RoundTripper { return transport{next} }

type transport struct{ next http.RoundTripper }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	parent := trace.SpanFromContext(request.Context())
	if !parent.SpanContext().IsValid() {
		return t.next.RoundTrip(request)
	}
	ctx, span := parent.TracerProvider().Tracer(scope).Start(request.Context(), request.Method,
		trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(
			attribute.String("http.request.method", request.Method), attribute.String("server.address", request.URL.Hostname())))
	defer span.End()

	request = request.Clone(ctx)
	inject(ctx, propagation.HeaderCarrier(request.Header))
	response, err := t.next.RoundTrip(request)
	if err != nil {
		fail(span, "_OTHER")
		return nil, err
	}
	span.SetAttributes(attribute.Int("http.response.status_code", response.StatusCode))
	if response.StatusCode >= http.StatusBadRequest {
		fail(span, strconv.Itoa(response.StatusCode))
	}
	return response, nil
}
