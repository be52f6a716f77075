// Command remote-code is a backend for remote code mode. It has a script run by mcptool, and
// answers the script's tool calls itself, so its data and credentials never leave this process.
//
//	mcptool serve --http --code-remote
//	MCPTOOL_TOKEN=$(mcptool token show) go run ./examples/remote-code http://127.0.0.1:3000/mcp examples/remote-code/report.txt
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var orders = map[string][]int{"ada": {120, 30}, "grace": {75}}

// callTool is this backend's side of call_client_tool.
func callTool(name string, args json.RawMessage) (any, error) {
	switch name {
	case "db.users":
		return []string{"ada", "grace", "linus"}, nil
	case "db.orders":
		var query struct{ User string }
		if err := json.Unmarshal(args, &query); err != nil {
			return nil, err
		}
		if amounts, ok := orders[query.User]; ok {
			return amounts, nil
		}
		return nil, fmt.Errorf("%s has no account", query.User)
	}
	return nil, fmt.Errorf("there is no tool %s", name)
}

type step struct {
	Status    string
	Result    json.RawMessage
	Error     string
	SessionID string
	ToolCalls []struct {
		CallID, ToolName string
		Args             json.RawMessage
	}
}

// runScript is the loop: run, answer the calls, resume, until the script has ended.
func runScript(ctx context.Context, session *mcp.ClientSession, code string) (json.RawMessage, error) {
	next := &mcp.CallToolParams{Name: "run_js_code", Arguments: map[string]any{"code": code}}
	for {
		result, err := session.CallTool(ctx, next)
		if err != nil {
			return nil, err
		}
		var s step
		if text := result.Content[0].(*mcp.TextContent).Text; json.Unmarshal([]byte(text), &s) != nil {
			return nil, errors.New(text)
		}
		switch s.Status {
		case "success":
			return s.Result, nil
		case "error":
			return nil, errors.New(s.Error)
		}
		answers := map[string]any{}
		for _, call := range s.ToolCalls {
			if answers[call.CallID], err = callTool(call.ToolName, call.Args); err != nil {
				answers[call.CallID] = map[string]any{"__is_error": true, "message": err.Error()}
			}
		}
		next = &mcp.CallToolParams{Name: "resume_js_code", Arguments: map[string]any{"session_id": s.SessionID, "tool_results": answers}}
	}
}

type withToken string

func (token withToken) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("x-auth-token", string(token))
	return http.DefaultTransport.RoundTrip(request)
}

func run(ctx context.Context, url, scriptPath string) error {
	code, err := os.ReadFile(scriptPath)
	if err != nil {
		return err
	}
	client := &http.Client{Transport: withToken(os.Getenv("MCPTOOL_TOKEN"))}
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: client}
	if strings.Contains(url, "/sse") {
		transport = &mcp.SSEClientTransport{Endpoint: url, HTTPClient: client}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "remote-code", Version: "1"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return err
	}
	defer session.Close()
	result, err := runScript(ctx, session, string(code))
	if err == nil {
		fmt.Println(string(result))
	}
	return err
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: remote-code URL SCRIPT")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}
