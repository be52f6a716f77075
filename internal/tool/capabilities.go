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
