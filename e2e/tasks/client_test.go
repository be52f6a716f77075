package tasks

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcptool/mcptool/internal/testkit"
)

const (
	revision     = `"io.modelcontextprotocol/protocolVersion":"2026-07-28"`
	withTasks    = `"_meta":{` + revision + `,"io.modelcontextprotocol/clientCapabilities":{"elicitation":{},"extensions":{"io.modelcontextprotocol/tasks":{}}}}`
	withoutTasks = `"_meta":{` + revision + `,"io.modelcontextprotocol/clientCapabilities":{}}`
)

func message(method, members string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":7,"method":%q,"params":{%s}}`, method, members)
}

// A task is also the result of any other request, and of a notice its params.
type task struct {
	ResultType, TaskID, Status, StatusMessage string
	InputRequests                             map[string]struct{ Method string }
	Result, Content                           json.RawMessage
	Error                                     jsonrpc.Error
}

// A client speaks the extension over HTTP, as no official one does yet.
type client struct {
	testkit.Visitor
	meta string
}

func headers(method, name string) []string {
	return []string{"Content-Type: application/json", "Accept: application/json, text/event-stream", "Mcp-Protocol-Version: 2026-07-28", "Mcp-Method: " + method, "Mcp-Name: " + name}
}

// send returns the result, or else a task with only the error.
func (c client) send(method, name, members string) task {
	c.T.Helper()
	var answer struct {
		Result task
		Error  jsonrpc.Error
	}
	response := c.Do("POST /mcp", message(method, members+","+c.meta), headers(method, name)...)
	if err := json.Unmarshal([]byte(response.Body), &answer); err != nil {
		c.T.Fatalf("%s: %s", method, response.Body)
	}
	if answer.Error.Code != 0 {
		return task{Error: answer.Error}
	}
	return answer.Result
}

func (c client) call(name, arguments string) task {
	c.T.Helper()
	return c.send("tools/call", name, fmt.Sprintf(`"name":%q,"arguments":%s`, name, arguments))
}

func (c client) start(name, arguments string) (id string) {
	c.T.Helper()
	created := c.call(name, arguments)
	if created.ResultType != "task" {
		c.T.Fatalf("%s gave no task: %+v", name, created)
	}
	return created.TaskID
}

func (c client) about(method, id string, more ...string) task {
	c.T.Helper()
	return c.send(method, id, strings.Join(append(more, fmt.Sprintf(`"taskId":%q`, id)), ","))
}

func (c client) await(id, status string) (found task) {
	c.T.Helper()
	testkit.Eventually(c.T, "the status "+status, func() bool {
		found = c.about("tasks/get", id)
		return found.Status == status
	})
	return found
}
