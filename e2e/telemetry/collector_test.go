package telemetry

import (
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	traces "go.opentelemetry.io/proto/otlp/trace/v1"
	metrics "go.opentelemetry.io/proto/slim/otlp/metrics/v1"
	"google.golang.org/protobuf/proto"
)

// A collector speaks OTLP over HTTP. Read it once the servers have exited.
type collector struct {
	*httptest.Server
	mu     sync.Mutex
	raw    []byte
	spans  []span
	counts map[string]uint64 // calls by "METRIC TOOL ERROR CODE"
}

type span struct {
	*traces.Span
	service, trace, id, parent string
	attributes                 map[string]string
}

func newCollector(t *testing.T) *collector {
	c := &collector{counts: map[string]uint64{}}
	c.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.raw = append(c.raw, body...)
		switch {
		case err != nil:
		case r.URL.Path == "/v1/traces":
			err = c.addSpans(body)
		default:
			err = c.addCounts(body)
		}
		if err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(c.Close)
	return c
}

func (c *collector) addSpans(body []byte) error {
	var data traces.TracesData
	err := proto.Unmarshal(body, &data)
	for _, resource := range data.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			for _, s := range scope.Spans {
				attributes := map[string]string{}
				for _, pair := range append(s.Attributes, resource.Resource.Attributes...) {
					attributes[pair.Key] = pair.Value.GetStringValue()
				}
				c.spans = append(c.spans, span{
					s, attributes["service.name"], hex.EncodeToString(s.TraceId), hex.EncodeToString(s.SpanId), hex.EncodeToString(s.ParentSpanId), attributes,
				})
			}
		}
	}
	return err
}

func (c *collector) addCounts(body []byte) error {
	var data metrics.MetricsData
	err := proto.Unmarshal(body, &data)
	for _, resource := range data.ResourceMetrics {
		for _, scope := range resource.ScopeMetrics {
			for _, metric := range scope.Metrics {
				for _, point := range metric.GetHistogram().GetDataPoints() {
					attributes := map[string]string{}
					for _, pair := range point.Attributes {
						attributes[pair.Key] = pair.Value.GetStringValue()
					}
					c.counts[metric.Name+" "+attributes["gen_ai.tool.name"]+" "+attributes["error.type"]+" "+attributes["mcptool.error.code"]] = point.Count
				}
			}
		}
	}
	return err
}

// span returns the only span of a name.
func (c *collector) span(t *testing.T, name string) span {
	t.Helper()
	var found []span
	var names []string
	for _, s := range c.spans {
		names = append(names, s.Name)
		if s.Name == name {
			found = append(found, s)
		}
	}
	if len(found) != 1 {
		t.Fatalf("%d spans are called %q among %q", len(found), name, names)
	}
	return found[0]
}
