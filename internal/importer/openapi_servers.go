package importer

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// An endpoint is one entry of apis: a server and the credentials that it is sent.
type endpoint struct {
	name        string
	baseURL     string
	credentials []credential
}

// A credential is a header or query parameter that is filled from the environment.
type credential struct {
	scheme   string
	in, name string
	prefix   string
	variable string
	holds    string
}

// baseURL returns the server of an operation. One that the document leaves open comes from the environment.
func (im *openAPIImport) baseURL(op *operation) (string, error) {
	if im.options.BaseURL != "" {
		return strings.TrimRight(im.options.BaseURL, "/"), nil
	}
	declared := im.declaredServer(op)
	address, err := url.Parse(declared)
	if err != nil || strings.ContainsAny(declared, "{}?#") {
		return "", fmt.Errorf("its server %q is not a complete URL; give --base-url", declared)
	}
	if address.Host == "" && im.source.URL != nil {
		address = im.source.URL.ResolveReference(address)
		address.User, address.RawQuery, address.Fragment = nil, "", ""
	}
	switch {
	case address.Host == "" && address.Scheme == "":
		return strings.TrimRight("${var:"+im.variable("url")+"}/"+strings.TrimLeft(address.EscapedPath(), "./"), "/"), nil
	case address.Scheme == "" && im.source.URL != nil:
		address.Scheme = im.source.URL.Scheme
	case address.Scheme == "":
		address.Scheme = "https"
	case address.Scheme != "http" && address.Scheme != "https":
		return "", fmt.Errorf("its server %q is not an HTTP URL; give --base-url", declared)
	}
	return strings.TrimRight(address.String(), "/"), nil
}

func (im *openAPIImport) declaredServer(op *operation) string {
	if im.swagger {
		server := "/" + strings.TrimPrefix(im.root.get("basePath").text(), "/")
		host := im.root.get("host").text()
		if host == "" {
			return server
		}
		server = "//" + strings.TrimRight(host, "/") + server
		schemes := cmp.Or(op.get("schemes"), im.root.get("schemes")).texts()
		if slices.Contains(schemes, "https") {
			return "https:" + server
		} else if schemes != nil {
			return schemes[0] + ":" + server
		}
		return server
	}
	for _, level := range []node{op.node, op.item, im.root} {
		if servers := level.get("servers").items(); len(servers) > 0 {
			server := strings.TrimSpace(servers[0].get("url").text())
			for name, variable := range servers[0].get("variables").pairs() {
				if fallback := variable.get("default"); fallback.given() {
					server = strings.ReplaceAll(server, "{"+name+"}", fallback.text())
				}
			}
			return cmp.Or(server, "/")
		}
	}
	return "/"
}

// variable names an environment variable after the API.
func (im *openAPIImport) variable(role string) string {
	return strings.ToUpper(im.name + "_" + strings.Join(words(role), "_"))
}

// credentials returns the first way to authenticate an operation that can be expressed.
func (im *openAPIImport) credentials(op *operation) ([]credential, error) {
	var failure error
	anonymous := false
	for _, requirement := range cmp.Or(op.get("security"), im.root.get("security")).items() {
		credentials, err := im.meet(requirement)
		if credentials != nil {
			return credentials, nil
		}
		anonymous, failure = anonymous || err == nil, cmp.Or(failure, err)
	}
	if anonymous {
		return nil, nil
	}
	return nil, failure
}

func (im *openAPIImport) meet(requirement node) (credentials []credential, _ error) {
	for name := range requirement.pairs() {
		next, err := im.credential(name)
		if err != nil {
			return nil, fmt.Errorf("its security scheme %q %w", name, err)
		}
		if next.in != "cookie" && carries(credentials, next.in, next.name) {
			return nil, fmt.Errorf("it needs two credentials in the %s %s", next.in, next.name)
		}
		credentials = append(credentials, next)
	}
	return credentials, nil
}

func (im *openAPIImport) credential(name string) (credential, error) {
	scheme, err := im.resolve(im.securitySchemes().get(name))
	if err != nil {
		return credential{}, fmt.Errorf("cannot be read: %w", err)
	}
	c := credential{scheme: name, in: "header", name: "Authorization"}
	role := ""
	kind := scheme.get("type").text()
	if kind == "http" {
		kind = strings.ToLower(scheme.get("scheme").text())
	}
	switch kind {
	case "bearer":
		c.prefix, c.holds, role = "Bearer ", "a bearer token", "token"
	case "oauth2", "openIdConnect":
		c.prefix, c.holds, role = "Bearer ", "an OAuth access token", "access token"
	case "basic":
		c.prefix, c.holds, role = "Basic ", "user:password in base64", "basic"
	case "apiKey":
		c.in, c.name, role = scheme.get("in").text(), scheme.get("name").text(), "api key"
		c.holds = fmt.Sprintf("the whole value of the %s %s", c.in, c.name)
		if c.name == "" || c.in != "query" && (c.in != "header" && c.in != "cookie" || !httpguts.ValidHeaderFieldName(c.name)) {
			return c, errors.New("names no valid header, cookie or query parameter")
		}
	case "":
		return c, errors.New("is not defined")
	default:
		return c, fmt.Errorf("is of the unsupported type %s", kind)
	}
	if im.variables[name] == "" {
		im.variables[name] = im.variableNames.claim(100, im.variable(role), im.variable(name))
	}
	c.variable = im.variables[name]
	return c, nil
}

func (d *document) securitySchemes() node {
	return cmp.Or(d.root.get("components").get("securitySchemes"), d.root.get("securityDefinitions"))
}

// credentialParameter recognises a credential that is declared as a parameter, so that no agent is asked for it.
func (im *openAPIImport) credentialParameter(parameter node) (credential, bool) {
	for name, declared := range im.securitySchemes().pairs() {
		if scheme, _ := im.resolve(declared); scheme.get("type").text() == "apiKey" && isParameter(parameter, scheme.get("in").text(), scheme.get("name").text()) {
			key, err := im.credential(name)
			return key, err == nil
		}
	}
	if !isParameter(parameter, "header", "Authorization") {
		return credential{}, false
	}
	return credential{scheme: "authorization", in: "header", name: "Authorization", variable: im.variable("authorization"), holds: "the whole value of the header Authorization"}, true
}

func carries(credentials []credential, in, name string) bool {
	return slices.ContainsFunc(credentials, func(c credential) bool {
		if c.in == "cookie" && in == "header" {
			return strings.EqualFold(name, "Cookie")
		}
		return c.in == in && (c.name == name || in == "header" && strings.EqualFold(c.name, name))
	})
}

// endpoint returns the entry for a server and credentials, adding it if it is new.
func (im *openAPIImport) endpoint(baseURL string, credentials []credential) *endpoint {
	for _, known := range im.endpoints {
		if known.baseURL == baseURL && slices.Equal(known.credentials, credentials) {
			return known
		}
	}
	candidates := []string{im.name}
	if len(im.endpoints) > 0 && im.endpoints[0].baseURL == baseURL {
		access := "public"
		if credentials != nil {
			access = credentials[0].scheme
		}
		candidates = append(candidates, snake(words(im.name+" "+access), maxName))
	}
	added := &endpoint{im.endpointNames.claim(maxName, candidates...), baseURL, credentials}
	im.endpoints = append(im.endpoints, added)
	return added
}

func (e *endpoint) print() entry {
	var headers, query mapping
	var cookies, notes []string
	if variable, open := strings.CutPrefix(e.baseURL, "${var:"); open {
		variable, _, _ = strings.Cut(variable, "}")
		notes = append(notes, "Set "+variable+" to the server, such as https://api.example.com.")
	}
	for _, c := range e.credentials {
		placeholder := c.prefix + "${env:" + c.variable + "}"
		switch c.in {
		case "header":
			headers.add(c.name, placeholder)
		case "query":
			query.add(c.name, placeholder)
		default:
			cookies = append(cookies, c.name+"="+placeholder)
		}
		notes = append(notes, "Set "+c.variable+" to "+c.holds+".")
	}
	if cookies != nil {
		headers.add("Cookie", strings.Join(cookies, "; "))
	}
	api := mapping{{key: "base_url", value: e.baseURL}}
	if headers != nil {
		api.add("headers", headers)
	}
	if query != nil {
		api.add("query", query)
	}
	return entry{key: e.name, value: api, comment: strings.Join(notes, "\n")}
}
