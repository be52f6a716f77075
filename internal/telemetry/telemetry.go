// Package telemetry reports calls as OpenTelemetry traces and metrics, when the standard OTEL_* variables ask.
//
// It receives only names, times and classes of failure. Arguments, results, error messages and the paths of URLs
// never reach it, since each may hold what a caller sent.
package telemetry

import (
	"context"
	"crypto/rand"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/metric"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

const (
	scope = "github.com/mcptool/mcptool"

	// flushTimeout limits how long a dead collector can delay the exit.
	flushTimeout = 2 * time.Second
)

// A Recorder exports spans, metrics or both.
type Recorder struct {
	tracer    trace.Tracer            // nil without traces
	durations metric.Float64Histogram // nil without metrics
	shutdowns []func(context.Context) error
	report    func(error)
}

// Start returns nil unless the environment asks for telemetry. Nothing that goes wrong with telemetry stops a
// server, so every problem is a warning in log.
func Start(ctx context.Context, version string, log *slog.Logger) *Recorder {
	tracing, measuring := traces.wanted(log), metrics.wanted(log)
	if !tracing && !measuring {
		return nil
	}
	r := &Recorder{report: func(err error) {
		if err != nil {
			log.Warn("telemetry: " + err.Error())
		}
	}}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(r.report))
	otel.SetLogger(logr.FromSlogHandler(log.Handler())) // or it writes to stderr in a format of its own

	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "mcptool"), attribute.String("service.version", version)),
		resource.WithAttributes(instance()), resource.WithTelemetrySDK(), resource.WithFromEnv())
	r.report(err)
	if tracing {
		r.report(r.startTraces(ctx, service))
	}
	if measuring {
		r.report(r.startMetrics(ctx, service))
	}
	return r
}

// instance tells apart the counters of replicas, and of the servers that several clients start on one machine.
func instance() attribute.KeyValue {
	return attribute.String("service.instance.id", rand.Text())
}

func (r *Recorder) startTraces(ctx context.Context, service *resource.Resource) error {
	if err := traces.checkCredentials(); err != nil {
		return err
	}
	options := []otlptracehttp.Option{
		otlptracehttp.WithEncoding(otlptracehttp.EncodingProtobuf),
		// By default the first retry comes after 5 s, which is too late for the flush at exit.
		otlptracehttp.WithRetry(otlptracehttp.RetryConfig{
			Enabled: true, InitialInterval: 250 * time.Millisecond, MaxInterval: 4 * time.Second, MaxElapsedTime: 10 * time.Second,
		}),
	}
	if !strings.HasPrefix(strings.ToLower(traces.setting("ENDPOINT")), "https:") {
		// The exporter would try HTTPS when no endpoint is set, and refuse plain HTTP when a certificate is.
		options = append(options, otlptracehttp.WithInsecure(), otlptracehttp.WithTLSClientConfig(nil))
	}
	exporter, err := otlptracehttp.New(ctx, options...)
	if err != nil {
		return err
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	r.tracer = provider.Tracer(scope)
	r.shutdowns = append(r.shutdowns, provider.Shutdown)
	return nil
}

func (r *Recorder) startMetrics(ctx context.Context, service *resource.Resource) error {
	var options []otlpmetrichttp.Option
	if metrics.setting("ENDPOINT") == "" {
		// The specification means plain HTTP on localhost, where the exporter would try HTTPS.
		options = append(options, otlpmetrichttp.WithInsecure())
	}
	exporter, err := otlpmetrichttp.New(ctx, options...)
	if err != nil {
		return err
	}
	provider := sdkmetric.NewMeterProvider(
		sdkmetric.WithReader(sdkmetric.NewPeriodicReader(exporter)), sdkmetric.WithResource(service))
	r.shutdowns = append(r.shutdowns, provider.Shutdown)
	r.durations, err = provider.Meter(scope).Float64Histogram("mcp.server.operation.duration",
		metric.WithUnit("s"), metric.WithDescription("Time from receiving an MCP request to its result."),
		// The conventions' buckets start at 10 ms, which most calls stay far below.
		metric.WithExplicitBucketBoundaries(0.0001, 0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300))
	return err
}

// Close sends what is still buffered.
func (r *Recorder) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	var flushing sync.WaitGroup
	for _, shutdown := range r.shutdowns {
		flushing.Go(func() { r.report(shutdown(ctx)) })
	}
	flushing.Wait()
}
