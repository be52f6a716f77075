package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/mcptool/mcptool/internal/config"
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
	limiters []*tool.Limiter // of its api
	selector *expression.Expr
	// selectorReads is what selector reads of an answer.
	selectorReads func() *expression.Extent
}

func (o *operation) build(call *tool.Call, secrets request.Secrets) (request.Request, error) {
	arguments := make(map[string]any, len(call.Args))
	for name := range call.Args {
		arguments[name] = call.Exact(name)
	}
	outgoing, err := o.Build(arguments, secrets)
	if refusal, ok := errors.AsType[*request.ArgumentError](err); ok && refusal.Restricted {
		err = tool.Errorf(tool.Refused, "%v", err)
	} else if ok {
		err = tool.Errorf(tool.BadArguments, "%v", err)
	}
	return outgoing, err
}

func (o *operation) run(ctx context.Context, call *tool.Call) (any, error) {
	outgoing, err := o.build(call, o.resolveSecrets)
	if err != nil {
		return nil, tool.Refusal(tool.Failed, "%v", err)
	}
	address, _, _ := strings.Cut(outgoing.URL, "?") // The query is the caller's, who must not choose what is masked.
	o.secrets.RememberPasswords(address)
	o.secrets.Remember(outgoing.BasicCredential())
	if o.limiters != nil {
		outgoing.BeforeRetry = func(ctx context.Context) error {
			_, err := tool.Wait(ctx, o.limiters)
			return err
		}
	}
	response, err := request.Send(ctx, outgoing, int64(o.limits.Response))
	if _, ok := errors.AsType[*request.TooLargeError](err); ok {
		return nil, tool.Errorf(tool.Failed, "%v; ask for less, or raise limits.response in the file", err)
	} else if err != nil {
		return nil, err
	}
	if response.Status >= http.StatusMultipleChoices {
		return nil, o.failure(response)
	}
	result, err := o.answer(ctx, call, response, outgoing.Body)
	if err != nil {
		// Without the status, a write that took effect would look like one to try again.
		return nil, tool.Errorf(tool.Failed, "the API answered %s, but %v", response.StatusLine(), err)
	}
	return result, nil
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
