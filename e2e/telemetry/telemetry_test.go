package telemetry

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	traces "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/mcptool/mcptool/internal/testkit"
)

const (
	traceID, callerSpan = "0123456789abcdef0123456789abcdef", "0123456789abcdef"
	traceparent         = "00-" + traceID + "-" + callerSpan + "-01"
)

// echoAPI hands over the headers of each request.
func echoAPI(t *testing.T) (url string, headers chan http.Header) {
	headers = make(chan http.Header, 1)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		headers <- r.Header
		_, _ = w.Write([]byte("private-result"))
	}))
	t.Cleanup(api.Close)
	return api.URL, headers
}

func lookup(api string) string {
	return `tools: { lookup: { description: d, http: { request: "GET ` + api + `/items/{id}" } } }`
}

func callTraced(t *testing.T, c *testkit.Client, name string, arguments map[string]any) {
	t.Helper()
	meta := mcp.Meta{"traceparent": traceparent, "tracestate": "vendor=1", "baggage": "user=private-baggage"}
	result, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: arguments, Meta: meta})
	if err != nil || !strings.Contains(testkit.Text(result), "private-result") {
		t.Fatalf("%s: %+v, %v", name, result, err)
	}
}

func wantNothingPrivate(t *testing.T, c *collector) {
	t.Helper()
	if at := bytes.Index(c.raw, []byte("private")); at >= 0 {
		t.Errorf("the collector received %q", c.raw[at:min(at+40, len(c.raw))])
	}
}

func TestOneTraceRunsThroughAScriptAnUpstreamAndAnAPI(t *testing.T) {
	testkit.BothGenerations(t, func(t *testing.T, version string) {
		collector := newCollector(t)
		api, headers := echoAPI(t)
		back := testkit.Tools(t, lookup(api))
		back.Env = append(back.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL, "OTEL_SERVICE_NAME=back", "OTEL_BSP_SCHEDULE_DELAY=10")
		upstream := back.ServeHTTP("--no-auth")
		front := testkit.Tools(t, "code: gateway\nupstreams: { back: { url: '"+upstream.URL+"/mcp', tools: [lookup] } }")
		front.Env = append(front.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL)

		c := front.ServeWith(testkit.ClientOptions{Version: version})
		callTraced(t, c, "run_js_code", map[string]any{"code": `return call_client_tool("back__lookup", {id: "private-argument"})`})
		_ = c.Close()
		testkit.Eventually(t, "the upstream's spans", func() bool {
			collector.mu.Lock()
			defer collector.mu.Unlock()
			return len(collector.spans) >= 4
		})
		upstream.Stop()

		parent := callerSpan
		for _, want := range []struct {
			name, service string
			kind          traces.Span_SpanKind
		}{
			{"tools/call run_js_code", "mcptool", traces.Span_SPAN_KIND_SERVER},
			{"tools/call back__lookup", "mcptool", traces.Span_SPAN_KIND_INTERNAL},
			{"tools/call lookup", "back", traces.Span_SPAN_KIND_SERVER},
			{"GET", "back", traces.Span_SPAN_KIND_CLIENT},
		} {
			s := collector.span(t, want.name)
			if s.trace != traceID || s.parent != parent || s.service != want.service || s.Kind != want.kind {
				t.Errorf("%s is a %v of %s in %s below %s; want %v below %s", s.Name, s.Kind, s.service, s.trace, s.parent, want, parent)
			}
			parent = s.id
		}
		if got := <-headers; got.Get("Traceparent") != "00-"+traceID+"-"+parent+"-01" || got.Get("Tracestate") != "vendor=1" || got.Get("Baggage") != "" {
			t.Errorf("the API received %v", got)
		}
		wantNothingPrivate(t, collector)
	})
}

func TestFailuresAreCountedWithoutWhatTheCallerSent(t *testing.T) {
	collector := newCollector(t)
	p := testkit.Tools(t, `
tools:
  echo: { description: d, input: { text: string }, expr: text }
  fail: { description: d, input: { text: string }, mock: { error: "no {{ text }}" } }
prompts:
  greet: { input: { name: string }, text: "Hello {{ name }}" }
resources:
  user: { uri: "shop://users/{id}", expr: id }
`)
	p.Env = append(p.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL)
	c := p.Serve()
	c.Call("echo", `{"text":"private"}`)
	c.Call("echo", `{"text":"private"}`)
	c.WantError("echo", `{"private":1}`)
	c.WantError("fail", `{"text":"private"}`, "no private")
	c.WantUnknown("private")
	if _, err := c.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "greet", Arguments: map[string]string{"name": "private"}}); err != nil {
		t.Fatal(err)
	}
	if _, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "shop://users/private", Meta: mcp.Meta{"traceparent": "private"}}); err != nil {
		t.Fatal(err)
	}
	_ = c.Close()
	collector.Close()

	const metric = "mcp.server.operation.duration "
	for labels, want := range map[string]uint64{"echo  ": 2, "echo tool_error bad_arguments": 1, "fail tool_error failed": 1, " -32602 not_found": 1} {
		if got := collector.counts[metric+labels]; got != want {
			t.Errorf("%q counts %d, want %d, in %v", labels, got, want, collector.counts)
		}
	}
	if s := collector.span(t, "tools/call fail"); s.Status.Code != traces.Status_STATUS_CODE_ERROR || s.attributes["mcptool.error.code"] != "failed" {
		t.Errorf("the failure's span is %v", s.Span)
	}
	collector.span(t, "prompts/get greet")
	if s := collector.span(t, "resources/read user"); s.parent != "" {
		t.Error("a malformed traceparent was followed")
	}
	wantNothingPrivate(t, collector)
}

func TestTheVariablesDecide(t *testing.T) {
	type effect struct{ Traces, Metrics, Header bool }
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=URL "
	for _, c := range []struct {
		variables, warning string
		want               effect
	}{
		{"OTEL_SERVICE_NAME=shop", "", effect{}},
		{endpoint, "", effect{true, true, true}},
		{endpoint + "OTEL_SDK_DISABLED=TRUE", "", effect{}},
		{endpoint + "OTEL_TRACES_EXPORTER=none", "", effect{Metrics: true}},
		{endpoint + "OTEL_PROPAGATORS=none", "", effect{Traces: true, Metrics: true}},
		{"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=URL/v1/traces", "", effect{Traces: true, Header: true}},
		{endpoint + "OTEL_METRICS_EXPORTER=prometheus", "must be otlp or none", effect{Traces: true, Header: true}},
		{endpoint + "OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "gRPC is not supported", effect{}},
		{"OTEL_EXPORTER_OTLP_ENDPOINT=127.0.0.1:1", "must be a URL", effect{}},
	} {
		t.Run(c.variables, func(t *testing.T) {
			collector := newCollector(t)
			api, headers := echoAPI(t)
			p := testkit.Tools(t, lookup(api))
			p.Env = slices.Concat(p.Env, strings.Fields(strings.ReplaceAll(c.variables, "URL", collector.URL)))
			client := p.Serve()
			callTraced(t, client, "lookup", map[string]any{"id": "1"})
			_ = client.Close()
			collector.Close()
			got := effect{len(collector.spans) > 0, len(collector.counts) > 0, (<-headers).Get("Traceparent") != ""}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
			if said := client.Stderr.String(); !strings.Contains(said, c.warning) || c.warning == "" && strings.Contains(said, "telemetry:") {
				t.Errorf("stderr is %q, want the warning %q", said, c.warning)
			}
		})
	}
}

func TestSpansFollowTheConventionsForMCP(t *testing.T) {
	collector := newCollector(t)
	p := testkit.Tools(t, `
code: gateway
tools: { fail: { mock: { error: no } }, inner: { mock: { error: no } }, by_rest: { mock: { error: no } } }
prompts: { greet: { input: { name: string }, text: Hello } }
resources: { guide: { uri: "shop://guide", text: Hello } }
`)
	p.Env = append(p.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL)
	s := p.ServeHTTP()
	s.Do("POST /api/by_rest", "").Want(502)
	s.Do("POST /mcp", `{"jsonrpc":"2.0","id":"seven","method":"resources/read","params":{"uri":"shop://guide"}}`,
		"Content-Type: application/json", "Accept: application/json, text/event-stream", "Mcp-Protocol-Version: 2025-06-18").Want(200)
	overHTTP := s.Connect("", testkit.ClientOptions{})
	overHTTP.WantError("fail", "")
	session := overHTTP.ID()
	_ = overHTTP.Close()
	s.Stop()
	onStdio := p.ServeWith(testkit.ClientOptions{Version: testkit.Stateless})
	onStdio.WantError("run_js_code", `{"code": "return call_client_tool('inner')"}`)
	if _, err := onStdio.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "greet"}); err == nil {
		t.Error("a prompt went without its argument")
	}
	_ = onStdio.Close()
	collector.Close()

	// An empty value is an attribute that must be absent.
	for name, want := range map[string]map[string]string{
		"resources/read guide": {"jsonrpc.request.id": "seven", "mcp.resource.uri": "shop://guide", "mcp.session.id": "", "error.type": ""},
		"tools/call fail": {
			"error.type": "tool_error", "rpc.response.status_code": "", "mcp.session.id": session, "mcp.protocol.version": testkit.WithSessions,
			"network.transport": "tcp", "network.protocol.name": "http",
		},
		"prompts/get greet": {
			"error.type": "-32602", "rpc.response.status_code": "-32602", "mcptool.error.code": "bad_arguments",
			"mcp.protocol.version": testkit.Stateless, "network.transport": "pipe", "mcp.session.id": "",
		},
		"tools/call inner":   {"error.type": "tool_error", "jsonrpc.request.id": "", "network.transport": ""},
		"tools/call by_rest": {"error.type": "tool_error", "jsonrpc.request.id": ""},
	} {
		for key, text := range want {
			if got := collector.span(t, name).attributes[key]; got != text {
				t.Errorf("%s has %s %q, want %q", name, key, got, text)
			}
		}
	}
	if id := collector.span(t, "tools/call run_js_code").attributes["jsonrpc.request.id"]; id == "" || strings.Trim(id, "0123456789") != "" {
		t.Errorf("a numbered request has the id %q", id)
	}
}
