package telemetry

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strings"
)

// A signal is a kind of telemetry, as spelt in the names of variables.
type signal string

const traces, metrics signal = "TRACES", "METRICS"

// setting returns the signal's own OTLP setting, or else the general one.
func (s signal) setting(name string) string {
	return cmp.Or(variable("OTEL_EXPORTER_OTLP_"+string(s)+"_"+name), variable("OTEL_EXPORTER_OTLP_"+name))
}

func (s signal) wanted(log *slog.Logger) bool {
	name := "OTEL_" + string(s) + "_EXPORTER"
	exporters := listVariable(name)
	switch {
	case strings.EqualFold(variable("OTEL_SDK_DISABLED"), "true"), slices.Contains(exporters, "none"):
		return false
	case len(exporters) == 0 && s.setting("ENDPOINT") == "":
		return false
	}
	off := "telemetry: " + strings.ToLower(string(s)) + " are off: "
	if len(exporters) > 0 && !slices.Contains(exporters, "otlp") {
		log.Warn(off + name + " must be otlp or none, not " + variable(name))
		return false
	}
	if strings.EqualFold(s.setting("PROTOCOL"), "grpc") {
		log.Warn(off + "gRPC is not supported; set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf and use the collector's HTTP port, usually 4318")
		return false
	}
	if endpoint := s.setting("ENDPOINT"); endpoint != "" && !isHTTP(endpoint) {
		// The exporters would fall back to localhost.
		log.Warn(off + "the OTLP endpoint must be a URL such as http://collector:4318")
		return false
	}
	return true
}

// checkCredentials reports malformed headers and certificates. The exporter would log them, and send without them.
func (s signal) checkCredentials() error {
	for _, pair := range strings.FieldsFunc(s.setting("HEADERS"), func(r rune) bool { return r == ',' }) {
		_, escaped, paired := strings.Cut(pair, "=")
		if _, err := url.PathUnescape(escaped); !paired || err != nil {
			// The pair is not shown, as it probably holds a key.
			return errors.New("the OTLP headers must be name=value pairs between commas, with the values URL-escaped")
		}
	}
	if path := s.setting("CERTIFICATE"); path != "" {
		pem, err := os.ReadFile(path)
		if !x509.NewCertPool().AppendCertsFromPEM(pem) {
			return cmp.Or(err, fmt.Errorf("%s holds no PEM certificate", path))
		}
	}
	if path := s.setting("CLIENT_CERTIFICATE"); path != "" {
		if _, err := tls.LoadX509KeyPair(path, s.setting("CLIENT_KEY")); err != nil {
			return fmt.Errorf("the OTLP client certificate: %w", err)
		}
	}
	return nil
}

func isHTTP(endpoint string) bool {
	u, err := url.Parse(endpoint)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// listVariable returns the members of a variable that holds a list.
func listVariable(name string) []string {
	return strings.Fields(strings.ReplaceAll(strings.ToLower(variable(name)), ",", " "))
}
