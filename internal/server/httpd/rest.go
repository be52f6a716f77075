package httpd

import (
	"io"
	"net/http"
	"strings"

	"github.com/mcptool/mcptool/internal/server"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// serveREST is POST /api/TOOL: the arguments in, the MCP result out, and its outcome as the status.
func (t *tenant) serveREST(w http.ResponseWriter, r *http.Request, name string) {
	if !allow(w, r, http.MethodPost) {
		return
	}
	arguments, failure := readText(r)
	if r.URL.RawQuery != "" {
		// An argument here would be ignored, and the tool would answer as if it had not been given.
		for key := range r.URL.Query() {
			if key != "group" {
				failure = tool.Errorf(tool.BadArguments, "the query takes only group, not %s; send arguments as a JSON object in the body", value.Brief(key))
			}
		}
	}
	if failure != nil {
		refuseCall(w, failure)
		return
	}
	ctx := server.CallContext(r.Context(), t.life)
	defer ctx.Stop()
	call := &tool.Call{View: t.view, Name: name, Raw: arguments, Client: tool.Silent("rest")}
	if parent := r.Header["Traceparent"]; parent != nil {
		call.Meta = map[string]any{"traceparent": parent[0], "tracestate": strings.Join(r.Header["Tracestate"], ",")}
	}
	result := t.engine.Call(ctx, call)
	status := statusOf(w, result.Err)
	if result.Size() <= tool.Large {
		respond(w, status, append(result.Append(make([]byte, 0, result.Size())), '\n'))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	for piece := range result.Pieces {
		if _, err := w.Write(piece); err != nil {
			return // The client has gone.
		}
	}
	_, _ = io.WriteString(w, "\n")
}
