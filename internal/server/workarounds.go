package server

// This file holds all that the SDK offers no documented way to do. Each part has a test, in
// workarounds_test.go or for tasks in e2e/tasks, that fails if the SDK changes, so look here first after an upgrade.

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// notifyListChanged tells every client that a list has changed, by replacing a dummy in the SDK's registry.
// No client sees the dummy, because lists and calls are answered from the engine.
// The SDK's own NotifyToolListChanged and its like send nothing to clients that have a session.
func notifyListChanged(sdk *mcp.Server, class tool.Class) {
	switch class {
	case tool.Tools:
		sdk.AddTool(&mcp.Tool{Name: "_", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
	case tool.Prompts:
		sdk.AddPrompt(&mcp.Prompt{Name: "_"}, nil)
	case tool.Resources:
		sdk.AddResource(&mcp.Resource{Name: "_", URI: "mcptool:_"}, nil)
	}
}

// addHeaderTool has the SDK compare a tool's Mcp-Param headers with its arguments. The SDK does that only for
// tools in its registry, so this adds one with no handler. It reports a bad x-mcp-header only by panicking.
func addHeaderTool(sdk *mcp.Server, name string, inputSchema json.RawMessage) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	sdk.AddTool(&mcp.Tool{Name: name, InputSchema: inputSchema}, nil)
	return nil
}

type linkKey struct{}

// Attach returns the context with which a transport must connect, or pass on the HTTP request that connects.
// The SDK has no place for a session's own data, but its handlers see the values of that context.
func (l *Link) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, linkKey{}, l)
}

func linkOf(ctx context.Context) *Link { return ctx.Value(linkKey{}).(*Link) }

// afterAnswer calls f once the answer to a request is written, or the request is cancelled.
// The SDK has no hook for that, but it ends the handler's context then, and not when the handler returns.
func afterAnswer(handler context.Context, f func()) { context.AfterFunc(handler, f) }

// costHeader takes a request's cost from its transport to its handler, which sees nothing of it but its headers.
const costHeader = "Mcptool-Cost"

// SetCostHeader tells the handlers of an HTTP request what each of its messages costs, whatever its client has said.
func SetCostHeader(header http.Header, cost int) {
	delete(header, costHeader)
	if cost > 0 {
		header[costHeader] = []string{strconv.Itoa(cost)}
	}
}

// SetCost is SetCostHeader for a request on a connection of ours. The SDK passes on an Extra of this type.
func SetCost(request *jsonrpc.Request, cost int) {
	if cost > 0 {
		header := http.Header{}
		SetCostHeader(header, cost)
		request.Extra = &mcp.RequestExtra{Header: header}
	}
}

func costOf(request mcp.Request) (cost int) {
	if extra := request.GetExtra(); extra != nil && extra.Header[costHeader] != nil {
		cost, _ = strconv.Atoi(extra.Header[costHeader][0])
	}
	return cost
}

// forgetSubscription unsubscribes a session that has ended. The SDK would otherwise keep the URI for ever.
func forgetSubscription(sdk mcp.MethodHandler, session *mcp.ServerSession, uri string) {
	request := &mcp.UnsubscribeRequest{Session: session, Params: &mcp.UnsubscribeParams{URI: uri}}
	_, _ = sdk(context.Background(), "resources/unsubscribe", request) // Only our handler could fail it.
}

const taskIDsKey = "mcptool/taskIds"

// CarryTaskIDs returns the params of a subscriptions/listen with their taskIds copied into _meta, or nil if they
// have none. The SDK drops that member as it decodes them, and lets no custom method take a standard one's name.
func CarryTaskIDs(params json.RawMessage) json.RawMessage {
	members := value.Members(params)
	ids, meta := value.Members(members["notifications"])["taskIds"], value.Members(members["_meta"])
	if ids == nil || meta == nil {
		return nil
	}
	meta[taskIDsKey] = ids
	members["_meta"], _ = json.Marshal(meta) // All of it came from JSON.
	carried, _ := json.Marshal(members)
	return carried
}

type acknowledgedTasksKey struct{}

type acknowledgedTasks struct {
	ids  []string
	then func(subscription mcp.Meta)
}

// withAcknowledgedTasks returns the context for the SDK's handler of a subscription. Its acknowledgement will
// list ids, and then is called with the _meta that names the subscription, which the SDK shows nowhere else.
func withAcknowledgedTasks(ctx context.Context, ids []string, then func(subscription mcp.Meta)) context.Context {
	return context.WithValue(ctx, acknowledgedTasksKey{}, acknowledgedTasks{ids, then})
}

type acknowledgement struct {
	mcp.ParamsBase
	Notifications struct {
		mcp.NotificationSubscriptions
		TaskIDs []string `json:"taskIds"`
	} `json:"notifications"`
}

// acknowledgeTasks is the sending middleware behind withAcknowledgedTasks.
func acknowledgeTasks(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		theirs, isAcknowledgement := request.GetParams().(*mcp.SubscriptionsAcknowledgedParams)
		tasks, hasTasks := ctx.Value(acknowledgedTasksKey{}).(acknowledgedTasks)
		if !isAcknowledgement || !hasTasks {
			return next(ctx, method, request)
		}
		ours := &acknowledgement{ParamsBase: mcp.ParamsBase{Meta: theirs.Meta}}
		ours.Notifications.NotificationSubscriptions, ours.Notifications.TaskIDs = theirs.Notifications, tasks.ids
		result, err := next(ctx, method, &mcp.ServerRequest[*acknowledgement]{Session: request.GetSession().(*mcp.ServerSession), Params: ours})
		if err == nil {
			tasks.then(theirs.Meta)
		}
		return result, err
	}
}
