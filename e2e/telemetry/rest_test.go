package telemetry

import (
	"strings"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestARESTCallJoinsTheTraceInItsHeaders(t *testing.T) {
	api, headers := echoAPI(t)
	p := testkit.Tools(t, lookup(api))
	p.Env = append(p.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+newCollector(t).URL)
	p.ServeHTTP().Do("POST /api/lookup", `{"id":"1"}`, "traceparent: "+traceparent, "tracestate: vendor=1").Want(200)
	if got := <-headers; !strings.Contains(got.Get("traceparent"), traceID) || got.Get("tracestate") != "vendor=1" {
		t.Errorf("the API received %v", got)
	}
}
