package exec

import (
	"os"
	"path/filepath"
)

// certificateVariables name the authorities that a company adds. Without them, nothing behind its proxy can be fetched.
var certificateVariables = []string{
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH",
	"PIP_CERT", "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE", "DENO_CERT", "NIX_SSL_CERT_FILE",
}

// certificateRoutes lists what those variables name. A link that a command could have made widens nothing.
func certificateRoutes(writable []string) (routes []route) {
	for _, name := range certificateVariables {
		for _, path := range filepath.SplitList(os.Getenv(name)) {
			r := trace(path)
			_, planted := r.linkInside(writable)
			if filepath.IsAbs(path) && !planted && !r.broken && !underAny(r.real, writable) && (!r.isDir || CheckRoot(r.real) == nil) {
				routes = append(routes, r)
			}
		}
	}
	return routes
}
