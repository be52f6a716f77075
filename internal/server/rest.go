package server

import (
	"net/http"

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
	ctx, release := until(r.Context(), t.life)
	defer release()
	result := t.engine.Call(ctx, &tool.Call{View: t.view, Name: name, Raw: arguments, Client: tool.Silent("rest")})
	respond(w, statusOf(w, result.Err), append(result.Append(make([]byte, 0, result.Size())), '\n'))
}
