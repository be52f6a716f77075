package server

import (
	"context"
	"fmt"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"

	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/suspend"
	"github.com/mcptool/mcptool/internal/tool"
)

// A clientRequest is any of the SDK's requests to a server.
type clientRequest interface {
	mcp.Request
	ClientInfo() *mcp.Implementation
	ClientCapabilities() *mcp.ClientCapabilities
}

// A client is the sender of one request, as a tool.Client.
type client struct {
	request   clientRequest
	meta      map[string]any
	stateless bool
}

func (c *client) session() *mcp.ServerSession { return c.request.GetSession().(*mcp.ServerSession) }

func (c *client) Name() string {
	// A request without a session names its sender, and reading that here is cheaper than ClientInfo.
	if info, ok := c.meta[mcp.MetaKeyClientInfo].(map[string]any); ok {
		name, _ := info["name"].(string)
		return name
	}
	if info := c.request.ClientInfo(); info != nil {
		return info.Name
	}
	return ""
}

func (c *client) Capabilities() *mcp.ClientCapabilities {
	if declared := c.request.ClientCapabilities(); declared != nil {
		return declared
	}
	return &mcp.ClientCapabilities{}
}

func (c *client) WantsProgress() bool { return c.meta["progressToken"] != nil }

func (c *client) Progress(ctx context.Context, progress, total float64, message string) {
	if c.WantsProgress() {
		notice := &mcp.ProgressNotificationParams{ProgressToken: c.meta["progressToken"], Progress: progress, Total: total, Message: message}
		unlessEnded(ctx, func() { _ = c.session().NotifyProgress(ctx, notice) })
	}
}

func (c *client) Log(ctx context.Context, level string, data any) {
	message := &mcp.LoggingMessageParams{Level: mcp.LoggingLevel(level), Data: data}
	if entry, ok := data.(tool.LogEntry); ok {
		message.Logger, message.Data = entry.Logger, entry.Data
	}
	unlessEnded(ctx, func() { _ = c.session().Log(ctx, message) })
}

// unlessEnded waits for send until ctx ends, and reports whether it finished. A write to a client that has
// stopped reading cannot be interrupted, and must not keep a call from timing out or the server from stopping.
func unlessEnded(ctx context.Context, send func()) bool {
	if ctx.Err() != nil {
		return false
	}
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		send()
	}()
	select {
	case <-sent:
		return true
	case <-ctx.Done():
		return false
	}
}

// Ask sends questions to the client as requests, which only a session allows.
func (c *client) Ask(ctx context.Context, requests mcp.InputRequestMap) (mcp.InputResponseMap, error) {
	if c.stateless {
		if err := tool.CanAnswer(c.Capabilities(), requests); err != nil {
			return nil, err
		}
		return nil, tool.Errorf(tool.Failed, "the tool changed as the call began: call it again")
	}
	if why := linkOf(ctx).WhyNoSession; why != "" {
		return nil, tool.Errorf(tool.Unsupported, "%s", why)
	}
	if err := tool.CanAnswer(c.Capabilities(), requests); err != nil {
		return nil, err
	}
	resume, err := engine.WaitForClient(ctx)
	if err != nil {
		return nil, err
	}
	defer resume()
	ctx, cancel := context.WithTimeout(ctx, suspend.Patience)
	defer cancel()
	listening := linkOf(ctx).Listening
	if listening != nil {
		defer context.AfterFunc(listening, cancel)()
	}
	var mu sync.Mutex
	answers := make(mcp.InputResponseMap, len(requests))
	asking, together := errgroup.WithContext(ctx)
	for key, request := range requests {
		asking.Go(func() error {
			answer, err := c.send(together, request)
			if err != nil {
				return fmt.Errorf("the client did not answer %q: %w", key, err)
			}
			mu.Lock()
			defer mu.Unlock()
			answers[key] = answer
			return nil
		})
	}
	var failure error
	finished := unlessEnded(ctx, func() { failure = asking.Wait() })
	switch {
	case listening != nil && listening.Err() != nil && (!finished || failure != nil):
		return nil, tool.Errorf(tool.Cancelled, "the server stopped before the client answered")
	case !finished:
		return nil, fmt.Errorf("the client did not answer: %w", ctx.Err())
	}
	return answers, failure
}

func (c *client) send(ctx context.Context, request mcp.InputRequest) (mcp.InputResponse, error) {
	switch request := request.(type) {
	case *mcp.ElicitParams:
		return c.session().Elicit(ctx, request)
	case *mcp.CreateMessageWithToolsParams:
		return c.session().CreateMessageWithTools(ctx, request)
	case *mcp.ListRootsParams:
		return c.session().ListRoots(ctx, request)
	}
	return nil, fmt.Errorf("a %T cannot be sent", request)
}
