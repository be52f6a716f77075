package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mcptool/mcptool/internal/coverage"
	"github.com/mcptool/mcptool/internal/phrase"
	"github.com/mcptool/mcptool/internal/request"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// maxFailureText is how much of the body of a failed request is shown.
const maxFailureText = 2000

func (o *operation) failure(response *request.Response) *tool.Error {
	failure := tool.Errorf(tool.Failed, "the API answered %s", response.StatusLine())
	if location := response.Header.Get("Location"); location != "" && response.Status < http.StatusBadRequest {
		// The query of a redirect is often a signature that opens the target.
		location, _, _ = strings.Cut(o.secrets.Mask(location), "?")
		failure.Message += " to " + phrase.Shorten(request.WithoutUser(location), maxFailureText) + "; only a GET or HEAD is redirected, and only within its origin"
		if !request.Safe(o.Method) {
			failure.Message += ". The request may have taken effect"
		}
		return failure
	}
	wait, told := response.RetryAfter()
	if told {
		failure.Message += fmt.Sprintf(" (retry in %s)", wait.Round(time.Second))
	}
	if response.Status == http.StatusTooManyRequests {
		failure.Code, failure.RetryAfter = tool.RateLimited, wait
	}
	if text, err := response.Text(); err == nil && response.IsText() && len(bytes.TrimSpace(text)) > 0 {
		if value.Valid(text) {
			text = o.secrets.MaskJSON(text)
		}
		failure.Message += ": " + phrase.Shorten(strings.TrimSpace(o.secrets.Mask(string(text))), maxFailureText)
	}
	return failure
}

// answer masks first, so that select cannot reshape a secret and the coverage counts what is sent.
func (o *operation) answer(ctx context.Context, call *tool.Call, response *request.Response, sent []byte) (*tool.Result, error) {
	if len(response.Body) == 0 {
		return o.enveloped([]byte("null"), response.HasMore(nil, sent)), nil
	}
	if !response.IsText() {
		return o.binary(response)
	}
	text, err := response.Text()
	if err != nil {
		return nil, err
	}
	if !response.MayBeJSON(text) || !value.Valid(text) {
		masked, more := o.secrets.Mask(string(text)), response.HasMore(nil, sent)
		if o.selector == nil {
			return envelopeResult(coverage.WrapText(masked, more, o.limits.ResultBudget)), nil
		}
		selected, err := o.selectFrom(ctx, call, masked)
		if err != nil {
			return nil, err
		}
		return o.enveloped(selected, more), nil
	}
	masked, more := o.secrets.MaskJSON(text), response.HasMore(text, sent)
	if o.selector == nil {
		return o.enveloped(masked, more), nil
	}
	selected, err := o.selectFrom(ctx, call, o.selectorReads().Decode(masked))
	if err != nil {
		return nil, err
	}
	return o.enveloped(value.RestoreDigits(selected, masked), more), nil
}

func (o *operation) selectFrom(ctx context.Context, call *tool.Call, result any) ([]byte, error) {
	vars := call.Vars()
	vars.Result = result
	selected, err := o.selector.Eval(ctx, vars)
	if err != nil {
		return nil, err
	}
	return value.Encode(selected)
}

func (o *operation) enveloped(result []byte, more bool) *tool.Result {
	return envelopeResult(coverage.Wrap(result, more, o.limits.ResultBudget))
}

func envelopeResult(envelope []byte) *tool.Result {
	return &tool.Result{Structured: envelope, IsJSON: true}
}

// binary sends the body as a block of its own, after an envelope that describes it.
func (o *operation) binary(response *request.Response) (*tool.Result, error) {
	mediaType, _ := response.MediaType()
	mediaType = cmp.Or(mediaType, "application/octet-stream")
	if mediaType == "application/octet-stream" {
		mediaType, _, _ = strings.Cut(http.DetectContentType(response.Body), ";")
	}
	if o.selector != nil {
		return nil, fmt.Errorf("the answer is %s, which select cannot read", mediaType)
	}
	// Once it is base64, nothing would find it.
	if raw := string(response.Body); o.secrets.Mask(raw) != raw {
		return nil, errors.New("the answer is binary and holds a secret, so it is withheld")
	}
	described, _ := value.Encode(value.Object{{Key: "mimeType", Value: mediaType}, {Key: "bytes", Value: len(response.Body)}})
	result := o.enveloped(described, response.HasMore(nil, nil))
	data := base64.StdEncoding.EncodeToString(response.Body)
	block := map[string]any{"type": "resource", "resource": map[string]any{"uri": "mcptool://response", "mimeType": mediaType, "blob": data}}
	if family, _, _ := strings.Cut(mediaType, "/"); slices.Contains([]string{"image", "audio"}, family) {
		block = map[string]any{"type": family, "mimeType": mediaType, "data": data}
	}
	content, err := value.Encode([]any{value.Object{{Key: "type", Value: "text"}, {Key: "text", Value: result.OneText()}}, block})
	return &tool.Result{Content: content, Structured: result.Structured}, err
}
