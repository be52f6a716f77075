package server

import "github.com/modelcontextprotocol/go-sdk/mcp"

const appsExtension = "io.modelcontextprotocol/ui"

// toolListFor returns the list that suits a client. One without the extension would hand every tool to its model.
func toolListFor(request *mcp.ListToolsRequest) list {
	l := toolList
	declared := request.ClientCapabilities()
	l.withApps = declared != nil && declared.Extensions[appsExtension] != nil
	return l
}
