package kinds

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/coverage"
	"github.com/mcptool/mcptool/internal/expression"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/request"
	"github.com/mcptool/mcptool/internal/tool"
)

// An httpTool is one operation of an API.
type httpTool struct {
	*Env
	request.Operation
	declared *config.HTTP
	api      *api // with no name, for a request that gives a whole URL
	target   string
	selector *expression.Expr
	// selectorReads is what selector reads of an answer.
	selectorReads func() *expression.Extent
}

func (e *Env) http(t *tool.Tool, a *config.Action) {
	t.External, t.Envelope = true, coverage.Schema
	h := &httpTool{Env: e, declared: a.HTTP}
	if a.HTTP == nil || !h.readRequest() {
		e.apis.incomplete = true
		return
	}
	e.apis.incomplete = e.apis.incomplete || a.HTTP.Flawed
	h.readHeaders()
	h.readFields(t, a)
	if a.HTTP.Select.Given() {
		scope := Arguments(t)
		scope.Result = true
		h.selector = expression.Compile(a.HTTP.Select, scope, e.Report)
		h.selectorReads = sync.OnceValue(h.selector.ResultExtent)
	}
	h.describe(t)
	t.Limiters = slices.Clone(h.api.limiters)
	t.Dependencies = append(t.Dependencies, h.api.Node.Value(), e.Limits.Response, e.Limits.ResultBudget)
	// As a guard, a refusal comes before anyone is asked to confirm, and spends none of the rate limit.
	t.Guards = append(t.Guards, func(_ context.Context, call *tool.Call) error {
		_, err := h.build(call, nil)
		return err
	})
	t.Preview = func(_ context.Context, call *tool.Call) (string, error) {
		outgoing, err := h.build(call, nil)
		return outgoing.String(), err
	}
	t.Run = h.run
}

// readRequest reads the method, the api and the route, and reports whether they can be used.
func (h *httpTool) readRequest() bool {
	line, name := h.declared.Request, h.declared.API
	if !line.Given() {
		return false
	}
	method, target, _ := strings.Cut(strings.Join(strings.Fields(line.Value), " "), " ")
	h.Method, h.target = strings.ToUpper(method), target
	if !slices.Contains(request.Methods, h.Method) {
		h.Report.Errorf(line.Pos, "a request starts with one of %s", strings.Join(request.Methods, ", ")).
			Fix("write GET /path on an api, or GET https://host/path")
		return false
	}
	isPath := target == "" || target[0] == '/' || target[0] == '?'
	h.api = h.apis.byName[name.Value]
	switch {
	case !name.Given() && isPath:
		if !h.declared.Flawed {
			h.Report.Errorf(line.Pos, "this request does not say which server it goes to").Fix("add api: NAME, or write %s https://host%s", h.Method, target)
		}
		return false
	case !name.Given():
		h.api = &api{API: &config.API{}}
	case h.api == nil:
		h.Report.Errorf(name.Pos, "there is no api %q", name.Value).Fix("apis: declares them; %s", phrase.Suggest(name.Value, h.File.APIs.Names()))
		return false
	case !isPath:
		h.Report.Errorf(line.Pos, "a request on an api is a path that starts with /").Fix("it is added to the api's base_url")
		return false
	case h.api.base == "":
		return false
	}
	var err error
	if h.Route, err = request.ParseRoute(h.api.base + target); err != nil {
		h.Report.Errorf(line.Pos, "%v", err)
		return false
	}
	h.fixedText(line)
	h.warnOfOtherNotations()
	return true
}

func (h *httpTool) warnOfOtherNotations() {
	at := h.declared.Request.Pos
	path, _, _ := strings.Cut(h.target, "?")
	if _, after, found := strings.Cut(path, "/:"); found && after != "" && unicode.IsLetter(rune(after[0])) {
		name, _, _ := strings.Cut(after, "/")
		h.Report.Warnf(at, ":%s is sent as it is", name).Fix("an argument is written {%s}", name)
	}
	if strings.Contains(h.target, " HTTP/") {
		h.Report.Errorf(at, "a request ends with its path").Fix("remove the HTTP version")
	}
}

// readHeaders orders the fixed headers so that the first of a name wins: the tool's, the api's, ours.
func (h *httpTool) readHeaders() {
	h.Query = h.api.query
	h.Headers = slices.Concat(h.fixedHeaders(h.declared.Headers), h.api.headers, []request.Fixed{
		{Name: "Accept", Value: "application/json, */*;q=0.5"},
		{Name: "User-Agent", Value: "mcptool/" + h.Version},
	})
}

func (h *httpTool) describe(t *tool.Tool) {
	safe := request.Safe(h.Method)
	t.Hints = tool.Hints{ReadOnly: new(safe), Idempotent: new(request.Idempotent(h.Method)), OpenWorld: new(true)}
	// Even a POST can delete, so only the file can say that a write destroys nothing.
	t.Hints.Destructive = new(!safe)
	if words := strings.NewReplacer("_", " ", "-", " ").Replace(t.Name); words != "" {
		first, size := utf8.DecodeRuneInString(words)
		t.Title = string(unicode.ToUpper(first)) + words[size:]
	}
	// A query or a user name written into the file may be a credential.
	route, _, _ := strings.Cut(h.target, "?")
	if h.api.name != "" {
		t.Description = h.Method + " " + cmp.Or(route, "/") + " on the " + h.api.name + " API."
	} else {
		t.Description = h.Method + " " + request.WithoutUser(route)
	}
	t.Reach = h.Method + " " + h.api.base + h.target
	var limits []string
	for _, field := range h.Operation.Fields {
		for _, globs := range field.Allowed {
			limits = append(limits, field.Name+": "+strings.Join(globs, ", "))
		}
	}
	if limits == nil && h.api.Restrict != nil {
		limits = []string{"unrestricted"}
	}
	if limits != nil {
		t.Reach += "  (" + strings.Join(limits, "; ") + ")"
	}
}

func (h *httpTool) build(call *tool.Call, secrets request.Secrets) (request.Request, error) {
	outgoing, err := h.Build(call.Args, secrets)
	if refusal, ok := errors.AsType[*request.ArgumentError](err); ok && refusal.Restricted {
		err = tool.Errorf(tool.Refused, "%v", err)
	} else if ok {
		err = tool.Errorf(tool.BadArguments, "%v", err)
	}
	return outgoing, err
}

func (h *httpTool) run(ctx context.Context, call *tool.Call) (any, error) {
	outgoing, err := h.build(call, h.resolveSecrets)
	if err != nil {
		return nil, err
	}
	h.Secrets.Remember(outgoing.BasicCredential())
	if h.api.limiters != nil {
		outgoing.BeforeRetry = h.api.limiters[0].Wait
	}
	response, err := request.Send(ctx, outgoing, int64(h.Limits.Response))
	if _, ok := errors.AsType[*request.TooLargeError](err); ok {
		return nil, tool.Errorf(tool.Failed, "%v; ask for less, or raise limits.response in the file", err)
	} else if err != nil {
		return nil, err
	}
	if response.Status >= http.StatusMultipleChoices {
		return nil, h.failure(response)
	}
	result, err := h.answer(ctx, call, response)
	if err != nil {
		// Without the status, a write that took effect would look like one to try again.
		return nil, tool.Errorf(tool.Failed, "the API answered %s, but %v", response.StatusLine(), err)
	}
	return result, nil
}
