package httpd

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/server"
	"github.com/mcptool/mcptool/internal/value"
	"github.com/mcptool/mcptool/internal/wire"
)

// namesItsTask returns false after refusing a request whose Mcp-Name is not its task's ID. The SDK checks that
// header only for the methods that it knows, and its client sends it for no other, so it may be absent.
func namesItsTask(w http.ResponseWriter, r *http.Request, body []byte) bool {
	names := r.Header["Mcp-Name"]
	if names == nil || !strings.HasPrefix(r.Header.Get("Mcp-Method"), "tasks/") {
		return true
	}
	envelope, _ := wire.Decode(body)
	id, _ := value.Plain(value.Members(envelope.Params)["taskId"]).(string)
	// Any value may come as base64, and an ID that is not ours may have to.
	if id == "" || len(names) == 1 && (names[0] == id || names[0] == "=?base64?"+base64.StdEncoding.EncodeToString([]byte(id))+"?=") {
		return true
	}
	mismatch := &jsonrpc.Error{Code: mcp.CodeHeaderMismatch, Message: "the Mcp-Name header must be the request's taskId"}
	refusal, _ := jsonrpc.EncodeMessage(&jsonrpc.Response{ID: wire.ParseID(envelope.ID), Error: mismatch})
	respond(w, http.StatusBadRequest, refusal)
	return false
}

// carryTaskIDs prepares the body of a subscription for the SDK.
func carryTaskIDs(r *http.Request, body []byte) {
	members := value.Members(body)
	if carried := server.CarryTaskIDs(members["params"]); carried != nil {
		members["params"] = carried
		body, _ = json.Marshal(members) // All of it came from JSON.
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
}
