package telemetry

import (
	"compress/gzip"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

const one = "tools: { one: { description: d, expr: '1' } }"

func TestACollectorThatWantsCertificatesAndAKeyAndIsBusyAtFirst(t *testing.T) {
	collector := newCollector(t)
	var tries atomic.Int32
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := gzip.NewReader(r.Body)
		switch {
		case err != nil, r.Header.Get("Authorization") != "Bearer a+b=", r.Header.Get("Content-Type") != "application/x-protobuf":
			t.Errorf("%s came with %v (%v)", r.URL, r.Header, err)
		case r.URL.Path == "/otlp/v1/traces" && tries.Add(1) == 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			r.Body = body
			http.StripPrefix("/otlp", collector.Config.Handler).ServeHTTP(w, r)
		}
	}))
	front.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	front.StartTLS()
	defer front.Close()
	key, err := x509.MarshalPKCS8PrivateKey(front.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}

	p := testkit.New(t, testkit.Files{
		"tools.yaml": one,
		"cert.pem":   string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})),
		"key.pem":    string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	})
	for _, setting := range []string{
		"ENDPOINT=" + front.URL + "/otlp/", "HEADERS=team=shop, Authorization=Bearer%20a+b=", "COMPRESSION=gzip",
		"CERTIFICATE=cert.pem", "CLIENT_CERTIFICATE=cert.pem", "CLIENT_KEY=key.pem",
	} {
		p.Env = append(p.Env, "OTEL_EXPORTER_OTLP_"+setting)
	}
	p.Env = append(p.Env, "OTEL_BSP_SCHEDULE_DELAY=10", "OTEL_METRIC_EXPORT_INTERVAL=50")
	p.Serve().Call("one", "")
	testkit.Eventually(t, "a span and a count", func() bool {
		collector.mu.Lock()
		defer collector.mu.Unlock()
		return len(collector.spans) == 1 && len(collector.counts) == 1
	})
}

func TestACollectorThatFailsHoldsNothingUp(t *testing.T) {
	release := make(chan struct{})
	failing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/silent" {
			<-release
		}
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer failing.Close()
	defer close(release)
	for setting, warning := range map[string]string{
		"TRACES_ENDPOINT=" + failing.URL + "/silent": "deadline exceeded",
		"TRACES_ENDPOINT=" + failing.URL:             "401 Unauthorized",
		"HEADERS=Authorization: key":                 "name=value",
		"CERTIFICATE=tools.yaml":                     "no PEM certificate",
	} {
		p := testkit.Tools(t, one)
		p.Env = append(p.Env, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT="+failing.URL, "OTEL_EXPORTER_OTLP_"+setting,
			"OTEL_EXPORTER_OTLP_TIMEOUT=600000", "OTEL_BSP_EXPORT_TIMEOUT=600000")
		if out := p.Run("call", "one").Want(0, "telemetry:", warning); out.Stdout != "1\n" {
			t.Errorf("stdout is %q", out.Stdout)
		}
	}
}

func TestSpansAreProtobufOverPlainHTTPWhateverElseIsSet(t *testing.T) {
	collector, other := newCollector(t), httptest.NewTLSServer(http.NotFoundHandler())
	defer other.Close()
	p := testkit.Tools(t, one)
	p.Write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: other.Certificate().Raw})))
	for _, setting := range []string{"TRACES_ENDPOINT=" + collector.URL + "/v1/traces", "CERTIFICATE=cert.pem", "PROTOCOL=http/json"} {
		p.Env = append(p.Env, "OTEL_EXPORTER_OTLP_"+setting)
	}
	p.Run("call", "one").Want(0)
	collector.span(t, "tools/call one")
}
