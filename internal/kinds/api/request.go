package api

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/coverage"
	"github.com/mcptool/mcptool/internal/kinds"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/request"
	"github.com/mcptool/mcptool/internal/tool"
)

// A reader turns the http key of one tool into an operation.
type reader struct {
	*compiler
	*operation
	declared *HTTP
	api      *api // It has no name if the request gives a whole URL.
	target   string
}

func (c *compiler) Compile(t *tool.Tool, a *config.Action) {
	t.External, t.Envelope = true, coverage.Schema
	o := &operation{secrets: c.Secrets, location: c.File.Location, limits: c.Limits}
	r := &reader{compiler: c, operation: o, declared: Key.Of(a)}
	if r.declared == nil || !r.readRequest() {
		c.incomplete = true
		return
	}
	c.incomplete = c.incomplete || r.declared.Flawed
	r.readHeaders()
	r.readFields(t, a)
	r.selector = c.compileQuery(r.declared.Select, kinds.Arguments(t))
	if r.pager != nil {
		r.readPageQueries(t)
	}
	r.describe(t)
	r.useSignIn(t)
	t.Limiters, o.limiters = slices.Clone(r.api.limiters), r.api.limiters
	t.Dependencies = append(t.Dependencies, r.api.Node.Value(), c.Limits.Response, c.Limits.ResultBudget)
	// As a guard, a refusal comes before anyone is asked to confirm, and spends none of the rate limit.
	t.Guards = append(t.Guards, func(ctx context.Context, call *tool.Call) error {
		_, err := o.preview(ctx, call)
		return err
	})
	t.Preview = func(ctx context.Context, call *tool.Call) (string, error) {
		outgoing, err := o.preview(ctx, call)
		return outgoing.String(), err
	}
	t.Run = o.run
}

// readRequest reads the method, the api and the route, and reports whether they can be used.
func (r *reader) readRequest() bool {
	line, name := r.readRequestTemplate(r.declared.Request), r.declared.API
	if !line.Given() {
		return false
	}
	method, target, _ := strings.Cut(strings.Join(strings.Fields(line.Value), " "), " ")
	r.Method, r.target = strings.ToUpper(method), target
	if !slices.Contains(request.Methods, r.Method) {
		r.Report.Errorf(line.Pos, "a request starts with one of %s", strings.Join(request.Methods, ", ")).
			Fix("write GET /path on an api, or GET https://host/path")
		return false
	}
	isPath := target == "" || target[0] == '/' || target[0] == '?'
	r.api = r.apis[name.Value]
	switch {
	case !name.Given() && isPath:
		if !r.declared.Flawed {
			r.Report.Errorf(line.Pos, "this request does not say which server it goes to").Fix("add api: NAME, or write %s https://host%s", r.Method, target)
		}
		return false
	case !name.Given():
		r.api = &api{API: &config.API{}}
	case r.api == nil:
		r.Report.Errorf(name.Pos, "there is no api %q", name.Value).Fix("apis: declares them; %s", phrase.Suggest(name.Value, r.File.APIs.Names()))
		return false
	case !isPath:
		r.Report.Errorf(line.Pos, "a request on an api is a path that starts with /").Fix("it is added to the api's base_url")
		return false
	case r.api.base == "":
		return false
	}
	var err error
	if r.Route, err = request.ParseRoute(r.api.base + target); err != nil {
		r.Report.Errorf(line.Pos, "%v", err)
		return false
	}
	r.fixedURL(line)
	r.warnOfOtherNotations()
	return true
}

func (r *reader) warnOfOtherNotations() {
	at := r.declared.Request.Pos
	path, _, _ := strings.Cut(r.target, "?")
	if _, after, found := strings.Cut(path, "/:"); found && after != "" && unicode.IsLetter(rune(after[0])) {
		name, _, _ := strings.Cut(after, "/")
		r.Report.Warnf(at, ":%s is sent as it is", name).Fix("an argument is written {%s}", name)
	}
	if strings.Contains(r.target, " HTTP/") {
		r.Report.Errorf(at, "a request ends with its path").Fix("remove the HTTP version")
	}
}

// readHeaders orders the fixed headers so that the first of a name wins: the tool's, the api's, ours.
func (r *reader) readHeaders() {
	r.Query = r.api.query
	r.Headers = slices.Concat(r.fixedHeaders(r.declared.Headers), r.api.headers, []request.Fixed{
		{Name: "Accept", Value: "application/json, */*;q=0.5"},
		{Name: "User-Agent", Value: "mcptool/" + r.Version},
	})
}

func (r *reader) describe(t *tool.Tool) {
	safe := request.Safe(r.Method)
	t.Hints = tool.Hints{ReadOnly: new(safe), Idempotent: new(request.Idempotent(r.Method)), OpenWorld: new(true)}
	// Even a POST can delete, so only the file can say that a write destroys nothing.
	t.Hints.Destructive = new(!safe)
	if words := strings.NewReplacer("_", " ", "-", " ").Replace(t.Name); words != "" {
		first, size := utf8.DecodeRuneInString(words)
		t.Title = string(unicode.ToUpper(first)) + words[size:]
	}
	// A query or a user name written into the file may be a credential.
	route, _, _ := strings.Cut(r.target, "?")
	if r.api.name != "" {
		t.Description = r.Method + " " + cmp.Or(route, "/") + " on the " + r.api.name + " API."
	} else {
		t.Description = r.Method + " " + request.WithoutUser(route)
	}
	t.Reach = r.Method + " " + r.api.base + r.target
	var limits []string
	for _, field := range r.Operation.Fields {
		for _, globs := range field.Allowed {
			limits = append(limits, field.Name+": "+strings.Join(globs, ", "))
		}
	}
	if limits == nil && r.api.Restrict != nil {
		limits = []string{"unrestricted"}
	}
	if limits != nil {
		t.Reach += "  (" + strings.Join(limits, "; ") + ")"
	}
}
