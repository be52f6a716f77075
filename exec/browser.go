package exec

import (
	"fmt"
	"net/url"
)

// OpenBrowser shows an http or https address in the user's browser, which
// outlives the server. On an error, print the address instead.
func OpenBrowser(address string) error {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return fmt.Errorf("cannot open a browser: %q is not a web address", address)
	}
	if err := openBrowser(address); err != nil {
		return fmt.Errorf("cannot open a browser: %w", err)
	}
	return nil
}
