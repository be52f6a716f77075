// Command peer is what mcptool is measured against: an echo server written by hand on
// mark3labs/mcp-go, with its default settings, and a bare net/http handler beside it.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

func main() {
	listen := flag.String("listen", "", "serve HTTP at this address in place of stdio")
	flag.Parse()

	echo := server.NewMCPServer("peer", "1.0.0")
	echo.AddTool(
		mcp.NewTool("echo", mcp.WithDescription("Returns its text"), mcp.WithString("text", mcp.Required())),
		func(_ context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			text, err := request.RequireString("text")
			if err != nil {
				return mcp.NewToolResultError(err.Error()), nil
			}
			return mcp.NewToolResultText(text), nil
		})
	if *listen == "" {
		if err := server.ServeStdio(echo); err != nil {
			log.Fatal(err)
		}
		return
	}
	http.Handle("/mcp", server.NewStreamableHTTPServer(echo))
	http.HandleFunc("POST /api/echo", bareEcho)
	log.Fatal(http.ListenAndServe(*listen, nil))
}

// bareEcho answers as mcptool's REST route does, with no protocol, token or validation.
func bareEcho(w http.ResponseWriter, r *http.Request) {
	var arguments struct{ Text string }
	if err := json.NewDecoder(r.Body).Decode(&arguments); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	type block struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string][]block{"content": {{"text", arguments.Text}}})
}
