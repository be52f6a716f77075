package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/pattern"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/request"
)

const maxToolDescription = 1000

// A Source is an OpenAPI or Swagger document, as JSON or YAML.
type Source struct {
	Data   []byte
	Name   string   // its name in Folder
	Folder fs.FS    // all that a $ref may reach; nil for nothing
	URL    *url.URL // where it was fetched, if it was
}

// OpenAPIOptions choose the operations. The zero value chooses every GET.
type OpenAPIOptions struct {
	All        bool
	Operations []string // globs over ids, tool names and "METHOD /path"
	Tags       []string // narrows the choice to these
	BaseURL    string   // replaces the document's servers
}

// An OpenAPIResult is a tools.yaml, and what is not in it.
type OpenAPIResult struct {
	YAML     []byte
	Tools    int
	Skipped  []string // each a chosen operation and why it cannot be expressed
	LeftOut  []string // optional parameters that cannot be expressed
	Unchosen int
}

type operation struct {
	node
	item         node // its path's own keys
	method, path string
	name         string
}

func (op *operation) String() string { return op.method + " " + op.path }

type openAPIImport struct {
	*document
	source  Source
	options OpenAPIOptions
	result  OpenAPIResult

	name          string
	endpoints     []*endpoint
	endpointNames names
	variables     map[string]string // by security scheme
	variableNames names
}

// OpenAPI declares a document's operations as http tools. It fails if that leaves none.
func OpenAPI(source Source, options OpenAPIOptions) (*OpenAPIResult, error) {
	if options.BaseURL != "" {
		if err := request.CheckBase(options.BaseURL); err != nil {
			return nil, fmt.Errorf("--base-url: %w", err)
		}
	}
	d, err := openDocument(source)
	if err != nil {
		return nil, err
	}
	im := &openAPIImport{
		document: d, source: source, options: options, name: serverName(d.root.get("info").get("title").text()),
		endpointNames: names{}, variables: map[string]string{},
	}
	im.variableNames = names{im.variable("url"): true, im.variable("authorization"): true}
	all := im.operations()
	chosen, err := options.choose(all)
	if err != nil {
		return nil, err
	}
	im.result.Unchosen = len(all) - len(chosen)
	var tools mapping
	for _, op := range chosen {
		if tool, err := im.tool(op); err != nil {
			im.skip(op.String(), err)
		} else {
			tools = append(tools, tool)
		}
	}
	im.result.Tools = len(tools)
	switch {
	case len(tools) > 0:
		return &im.result, im.print(tools)
	case im.result.Skipped != nil:
		return nil, fmt.Errorf("no operation can be expressed:\n  %s", phrase.Shorten(strings.Join(im.result.Skipped, "\n  "), 4000))
	case len(all) > 0:
		return nil, errors.New("no operation is chosen; without --operation or --all, only GET is")
	}
	return nil, errors.New("it declares no operations under paths")
}

func (im *openAPIImport) skip(what string, why error) {
	im.result.Skipped = append(im.result.Skipped, what+": "+why.Error())
}

// operations names all of them, so that a tool's name does not depend on what else is chosen.
func (im *openAPIImport) operations() []*operation {
	var all []*operation
	limit := maxName - len(im.name)
	taken := names{"get_server_metadata": true, "run_command": true, "command_output": true, "stop_command": true, "run_js_code": true, "resume_js_code": true, "search_tools": true}
	for path, declared := range im.root.get("paths").pairs() {
		if strings.HasPrefix(path, "x-") {
			continue
		}
		item, err := im.resolve(declared)
		if err != nil {
			im.skip(path, err)
		}
		for method, declared := range item.pairs() {
			op := &operation{item: item, method: strings.ToUpper(method), path: path}
			if !slices.Contains(request.Methods, op.method) && op.method != "TRACE" && op.method != "QUERY" {
				continue
			}
			if op.node, err = im.resolve(declared); err != nil {
				im.skip(op.String(), err)
				continue
			}
			byRoute := snake(routeWords(op.method, path), limit)
			op.name = taken.claim(limit, cmp.Or(snake(words(op.get("operationId").text()), limit), byRoute), byRoute)
			all = append(all, op)
		}
	}
	return all
}

func (o OpenAPIOptions) choose(all []*operation) ([]*operation, error) {
	var toolNames, tags []string
	for _, op := range all {
		toolNames, tags = append(toolNames, op.name), append(tags, op.get("tags").texts()...)
	}
	for _, tag := range o.Tags {
		if !containsFold(tags, tag) {
			slices.Sort(tags)
			return nil, fmt.Errorf("no operation has the tag %q; %s", tag, phrase.Suggest(tag, slices.Compact(tags)))
		}
	}
	named := map[*operation]bool{}
	for _, glob := range o.Operations {
		matches := func(name string) bool { return pattern.MatchLoosely(glob, name) }
		found := false
		for _, op := range all {
			if slices.ContainsFunc([]string{op.name, op.get("operationId").text(), op.String()}, matches) {
				named[op], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("no operation matches %q; %s", glob, phrase.Suggest(glob, toolNames))
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(op *operation) bool {
		tagged := len(o.Tags) == 0 || slices.ContainsFunc(op.get("tags").texts(), func(tag string) bool { return containsFold(o.Tags, tag) })
		wanted := o.All || named[op] || len(o.Operations) == 0 && op.method == "GET"
		return !tagged || !wanted
	}), nil
}

func containsFold(list []string, text string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, text) })
}

func (im *openAPIImport) tool(op *operation) (entry, error) {
	baseURL, err := im.baseURL(op)
	if err != nil {
		return entry{}, err
	}
	c, err := im.call(op)
	if err != nil {
		return entry{}, err
	}
	http, err := c.print()
	if err != nil {
		return entry{}, err
	}
	for _, note := range c.leftOut {
		im.result.LeftOut = append(im.result.LeftOut, op.name+": "+note)
	}
	var tool mapping
	if description := op.describe(); description != "" {
		tool.add("description", literal(description))
	}
	tool.add("http", append(mapping{{key: "api", value: im.endpoint(baseURL, c.credentials).name}}, http...))
	return entry{key: op.name, value: tool, comment: strings.Join(c.leftOut, "\n")}, nil
}

func (im *openAPIImport) call(op *operation) (*call, error) {
	if !slices.Contains(request.Methods, op.method) {
		return nil, fmt.Errorf("the method %s cannot be sent", op.method)
	}
	parameters, err := im.parameters(op)
	if err != nil {
		return nil, err
	}
	places := map[string]int{}
	for _, parameter := range parameters {
		places[parameter.get("in").text()]++
	}
	if bodies := places["body"] + min(places["formData"], 1); bodies > 1 || bodies == 1 && op.get("requestBody").given() {
		return nil, errors.New("it declares more than one body")
	}
	c := &call{document: im.document, op: op}
	if c.credentials, err = im.credentials(op); err != nil {
		return nil, err
	}
	for _, parameter := range parameters {
		if key, is := im.credentialParameter(parameter); !is {
			if err := c.addParameter(parameter); err != nil {
				return nil, err
			}
		} else if !carries(c.credentials, key.in, key.name) && (c.credentials == nil || parameter.get("required").isTrue()) {
			c.credentials = append(c.credentials, key)
		}
	}
	return c, c.addRequestBody()
}

func (op *operation) describe() string {
	summary := strings.TrimSpace(cmp.Or(op.get("summary"), op.item.get("summary")).text())
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(cmp.Or(op.get("description"), op.item.get("description")).text())) {
		lines = append(lines, strings.TrimRightFunc(line, unicode.IsSpace))
	}
	description := strings.Join(lines, "\n")
	if description == "" {
		description = summary
	} else if !strings.HasPrefix(strings.ToLower(description), strings.ToLower(strings.TrimSuffix(summary, "."))) {
		description = sentence(summary) + " " + description
	}
	if op.get("deprecated").isTrue() {
		description = strings.TrimSpace("Deprecated. " + description)
	}
	return summarize(description, maxToolDescription)
}

func (im *openAPIImport) print(tools mapping) (err error) {
	info := im.root.get("info")
	comment := strings.TrimSpace(cmp.Or(info.get("title").text(), "An API")+" "+info.get("version").text()) + ", imported from OpenAPI.\n" +
		"An agent can do all that is listed here. Check each base_url, and delete what it does not need."
	for _, skipped := range im.result.Skipped {
		comment += "\nSkipped " + skipped
	}
	var apis mapping
	for _, e := range im.endpoints {
		apis = append(apis, e.print())
	}
	im.result.YAML, err = printFile(comment, mapping{{key: "name", value: im.name}, {key: "apis", value: apis}, {key: "tools", value: tools}})
	if len(im.result.YAML) > config.MaxFileSize || config.CountValues(string(im.result.YAML)) > config.MaxValues {
		return fmt.Errorf("its %d operations need more than the 16 MiB or 1,800,000 values that a tools.yaml may hold; choose some with --tag or --operation", len(tools))
	}
	return err
}
