package telemetry

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// An uploader posts spans to a collector, as the OTEL_EXPORTER_OTLP_* variables say. It stands in for
// otlptracehttp, which links gRPC and so slows every start, with telemetry on or off.
type uploader struct {
	url     string
	header  http.Header
	timeout time.Duration
	client  *http.Client
}

// busy lists the statuses after which OTLP asks for another try.
var busy = []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}

func (u *uploader) Start(context.Context) error {
	base := cmp.Or(traces.setting("ENDPOINT"), "http://localhost:4318")
	u.url = cmp.Or(variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), strings.TrimSuffix(base, "/")+"/v1/traces")

	u.header = http.Header{}
	for _, pair := range strings.FieldsFunc(traces.setting("HEADERS"), func(r rune) bool { return r == ',' }) {
		name, escaped, paired := strings.Cut(pair, "=")
		text, err := url.PathUnescape(escaped)
		if !paired || err != nil {
			// Not quoted, as it probably holds a key.
			return errors.New("the OTLP headers must be name=value pairs between commas, with the values URL-escaped")
		}
		u.header.Set(strings.TrimSpace(name), strings.TrimSpace(text))
	}
	u.header.Set("Content-Type", "application/x-protobuf")
	if strings.EqualFold(traces.setting("COMPRESSION"), "gzip") {
		u.header.Set("Content-Encoding", "gzip")
	}

	u.timeout = 10 * time.Second
	if milliseconds, _ := strconv.Atoi(traces.setting("TIMEOUT")); milliseconds > 0 {
		u.timeout = time.Duration(milliseconds) * time.Millisecond
	}
	certificates, err := tlsConfig()
	u.client = &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: certificates}}
	return err
}

func tlsConfig() (*tls.Config, error) {
	config := &tls.Config{}
	if path := traces.setting("CERTIFICATE"); path != "" {
		pem, err := os.ReadFile(path)
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, cmp.Or(err, fmt.Errorf("%s holds no PEM certificate", path))
		}
	}
	if path := traces.setting("CLIENT_CERTIFICATE"); path != "" {
		pair, err := tls.LoadX509KeyPair(path, traces.setting("CLIENT_KEY"))
		if err != nil {
			return nil, fmt.Errorf("the OTLP client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func (u *uploader) Stop(context.Context) error {
	u.client.CloseIdleConnections()
	return nil
}

func (u *uploader) UploadTraces(ctx context.Context, spans []*otlp.ResourceSpans) error {
	// On the wire this is the export request, whose own package is the one that imports gRPC.
	body, err := proto.Marshal(&otlp.TracesData{ResourceSpans: spans})
	if err != nil {
		return err
	}
	if u.header.Get("Content-Encoding") == "gzip" {
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, _ = writer.Write(body)
		_ = writer.Close()
		body = packed.Bytes()
	}
	ctx, cancel := context.WithTimeout(ctx, u.timeout)
	defer cancel()
	for pause := 250 * time.Millisecond; ; pause *= 2 {
		status, retryAfter, err := u.post(ctx, body)
		if err != nil || status/100 == 2 {
			return err
		}
		err = fmt.Errorf("the collector answered %d %s", status, http.StatusText(status))
		if !slices.Contains(busy, status) {
			return err
		}
		select {
		case <-time.After(max(pause, retryAfter)):
		case <-ctx.Done():
			return err
		}
	}
}

func (u *uploader) post(ctx context.Context, body []byte) (status int, retryAfter time.Duration, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, u.url, bytes.NewReader(body))
	if err != nil {
		return 0, 0, err
	}
	request.Header = u.header.Clone()
	response, err := u.client.Do(request)
	if err != nil {
		return 0, 0, err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // so that the connection is used again
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	return response.StatusCode, time.Duration(seconds) * time.Second, nil
}
