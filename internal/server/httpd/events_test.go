package httpd

import (
	"io"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyAStreamThatBeginsWithItsResultBecomesPlain(t *testing.T) {
	const result, reordered = `{"jsonrpc":"2.0","id":1,"result":{}}`, `{"result":{"data:":1},"id":1,"jsonrpc":"2.0"}`
	event := func(data string) string { return "event: message\ndata: " + data + "\n\n" }
	for name, c := range map[string]struct {
		writes []string
		plain  string // empty if the stream must pass unchanged
	}{
		"a result":            {[]string{event(result)}, result},
		"in another spelling": {[]string{"id: 7\ndata:" + reordered + "\n\n"}, reordered},
		"an error":            {[]string{event(`{"jsonrpc":"2.0","id":1,"error":{"code":1,"data":{"result":1}}}`)}, ""},
		"after progress":      {[]string{event(`{"jsonrpc":"2.0","method":"notifications/progress"}`), event(result)}, ""},
		"after a heartbeat":   {[]string{":\n\n", event(result)}, ""},
		"in two writes":       {[]string{"data: " + result, "\n\n"}, ""},
		"two events at once":  {[]string{event(result) + event(result)}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			out := httptest.NewRecorder()
			w := &plainResultWriter{ResponseWriter: out}
			w.Header().Set("Content-Type", "text/event-stream")
			for _, data := range c.writes {
				_, _ = io.WriteString(w, data)
				w.Flush()
			}
			wantBody, wantType := strings.Join(c.writes, ""), "text/event-stream"
			if c.plain != "" {
				wantBody, wantType = c.plain+"\n", "application/json"
			}
			if out.Body.String() != wantBody || out.Header().Get("Content-Type") != wantType || out.Flushed != (c.plain == "") {
				t.Errorf("got %v %q, flushed: %v", out.Header(), out.Body, out.Flushed)
			}
		})
	}
}

func TestAHeartbeatNeverSplitsAnEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := httptest.NewRecorder()
		w := withHeartbeat(out)
		for _, data := range []string{"data: 1", "\n\n"} {
			_, _ = io.WriteString(w, data)
			w.Flush()
			time.Sleep(heartbeatInterval + time.Second)
		}
		w.stop()
		time.Sleep(2 * heartbeatInterval)
		if got := out.Body.String(); got != "data: 1\n\n:\n\n" {
			t.Errorf("got %q", got)
		}
	})
}
