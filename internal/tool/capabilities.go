package tool

import (
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// EncodeCapabilities returns capabilities as JSON. The SDK's own encoding claims roots for every client.
func EncodeCapabilities(capabilities *mcp.ClientCapabilities) json.RawMessage {
	encoded, _ := json.Marshal(struct { // all of it came from JSON
		*mcp.ClientCapabilities
		Roots *mcp.RootCapabilities `json:"roots,omitempty"`
	}{capabilities, capabilities.RootsV2})
	return encoded
}

// CanAnswer refuses requests that need a capability which the client did not declare.
func CanAnswer(has *mcp.ClientCapabilities, requests mcp.InputRequestMap) error {
	needs, missing := &mcp.ClientCapabilities{}, ""
	for _, request := range requests {
		switch request := request.(type) {
		case *mcp.ElicitParams:
			if request.URL != "" && (has.Elicitation == nil || has.Elicitation.URL == nil) {
				needs.Elicitation, missing = &mcp.ElicitationCapabilities{URL: &mcp.URLElicitationCapabilities{}}, "URL elicitation"
			} else if request.URL == "" && (has.Elicitation == nil || has.Elicitation.Form == nil && has.Elicitation.URL != nil) {
				needs.Elicitation, missing = &mcp.ElicitationCapabilities{}, "elicitation"
			}
		case *mcp.ListRootsParams:
			if has.RootsV2 == nil {
				needs.RootsV2, missing = &mcp.RootCapabilities{}, "roots"
			}
		case *mcp.CreateMessageWithToolsParams:
			if len(request.Tools) > 0 && (has.Sampling == nil || has.Sampling.Tools == nil) {
				needs.Sampling, missing = &mcp.SamplingCapabilities{Tools: &mcp.SamplingToolsCapabilities{}}, "sampling with tools"
			} else if has.Sampling == nil && needs.Sampling == nil {
				needs.Sampling, missing = &mcp.SamplingCapabilities{}, "sampling"
			}
		}
	}
	if missing == "" {
		return nil
	}
	return &Error{Code: Unsupported, Message: "this client does not support " + missing, Needs: needs}
}
