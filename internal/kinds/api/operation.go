package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/credential"
	"github.com/mcptool/mcptool/internal/expression"
	"github.com/mcptool/mcptool/internal/request"
	"github.com/mcptool/mcptool/internal/secret"
	"github.com/mcptool/mcptool/internal/tool"
)

// An operation is what an http tool needs to answer a call.
type operation struct {
	request.Operation
	secrets  *secret.Vault
	location config.Location
	limits   config.Limits
	limiters []*tool.Limiter        // of its api
	signIn   *credential.Credential // nil unless its api has auth
	selector *query
	pager    *pager
}

// preview returns the call's first request, with its secrets as the file spells them.
func (o *operation) preview(ctx context.Context, call *tool.Call) (request.Request, error) {
	if o.pager == nil {
		return o.build(ctx, call, nil, request.Turn{})
	}
	at, err := o.start(call)
	if err != nil {
		return request.Request{}, err
	}
	return o.build(ctx, call, nil, o.pager.turnTo(at))
}

func (o *operation) build(ctx context.Context, call *tool.Call, secrets request.Secrets, turn request.Turn) (request.Request, error) {
	arguments := make(map[string]any, len(call.Args))
	for name := range call.Args {
		arguments[name] = call.Exact(name)
	}
	eval := func(e *expression.Expr) (any, error) {
		if e.Lacks(call.Vars()) {
			return nil, nil
		}
		return e.Eval(ctx, call.Vars())
	}
	outgoing, err := o.Build(arguments, request.Fill{Secrets: secrets, Eval: eval}, turn)
	if _, ok := errors.AsType[*request.TemplateError](err); ok {
		err = tool.Errorf(tool.Refused, "%v", err)
	} else if refusal, ok := errors.AsType[*request.ArgumentError](err); ok && refusal.Restricted {
		err = tool.Errorf(tool.Refused, "%v", err)
	} else if ok {
		err = tool.Errorf(tool.BadArguments, "%v", err)
	}
	return outgoing, err
}

func (o *operation) run(ctx context.Context, call *tool.Call) (any, error) {
	tool.WatchLate(ctx)
	if o.pager != nil {
		return o.runPages(ctx, call)
	}
	response, sent, err := o.send(ctx, call, request.Turn{})
	if err != nil {
		return nil, err
	}
	result, err := o.answer(ctx, call, response, sent)
	if err != nil {
		return nil, afterAnswer(response, err)
	}
	return result, nil
}

// afterAnswer names the status, without which a write that took effect would look like one to try again.
func afterAnswer(response *request.Response, err error) error {
	return tool.Errorf(tool.Failed, "the API answered %s, but %v", response.StatusLine(), err)
}

// send makes one request, and returns its answer if that is a success, and the body that it sent.
func (o *operation) send(ctx context.Context, call *tool.Call, turn request.Turn) (*request.Response, []byte, error) {
	outgoing, err := o.build(ctx, call, o.resolveSecrets, turn)
	if err != nil {
		return nil, nil, tool.Refusal(tool.Failed, "%v", err)
	}
	address, _, _ := strings.Cut(outgoing.URL, "?") // The query is the caller's, who must not choose what is masked.
	o.secrets.RememberPasswords(address)
	o.secrets.Remember(outgoing.BasicCredential())
	if o.signIn != nil {
		outgoing.Signer = o.signIn.For(call.Caller)
	}
	if o.limiters != nil {
		outgoing.BeforeRetry = func(ctx context.Context) error {
			_, err := tool.Wait(ctx, call.Caller, o.limiters)
			return err
		}
	}
	response, err := request.Send(ctx, outgoing, int64(o.limits.Response))
	if _, ok := errors.AsType[*request.TooLargeError](err); ok {
		return nil, nil, tool.Errorf(tool.Failed, "%v; ask for less, or raise limits.response in the file", err)
	} else if err != nil {
		return nil, nil, err
	}
	if response.Status >= http.StatusMultipleChoices {
		return nil, nil, o.failure(response)
	}
	return response, outgoing.Body, nil
}

// resolveSecrets expands a text that fixedText has seen.
func (o *operation) resolveSecrets(written string) (string, error) {
	text, err := secret.Parse(written)
	if err != nil {
		return "", err
	}
	for i, part := range text {
		if part.File != "" {
			text[i].File = o.location.Resolve(part.File)
		}
	}
	return o.secrets.Resolve(text)
}
