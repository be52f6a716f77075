package httpd

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/tool"
)

// serveSSE is the older HTTP+SSE transport. prefix is the path that a proxy strips from this client's requests.
func (t *tenant) serveSSE(w http.ResponseWriter, r *http.Request, prefix string) {
	id := r.URL.Query().Get("sessionid")
	switch {
	case t.server.options.Stateless:
		refuse(w, http.StatusNotFound, "the SSE transport needs sessions, and this server runs with --stateless; use /mcp")
	case r.Method == http.MethodGet:
		t.streamSSE(w, r, prefix)
	case r.Method == http.MethodPost && id != "":
		t.postSSE(w, r, id)
	default:
		// This status tells a client that tried Streamable HTTP first to fall back.
		w.Header().Set("Allow", http.MethodGet)
		refuse(w, http.StatusMethodNotAllowed, "this is the older SSE transport, which starts with GET; Streamable HTTP is at /mcp")
	}
}

func (t *tenant) postSSE(w http.ResponseWriter, r *http.Request, id string) {
	s := t.findSession(w, id, true)
	if s == nil {
		return
	}
	body, failure := readMessage(r)
	if failure != nil {
		refuseCall(w, failure)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	s.inbox.ServeHTTP(w, r)
}

func (t *tenant) streamSSE(w http.ResponseWriter, r *http.Request, prefix string) {
	t.connect.Do(t.startMCP)
	s := t.openSession(w)
	if s == nil {
		return
	}
	defer s.end()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-cache, no-transform")
	stream := withHeartbeat(w)
	defer stream.stop()

	id, query := rand.Text(), r.URL.Query()
	query.Set("sessionid", id)
	transport := &sseTransport{SSEServerTransport: &mcp.SSEServerTransport{
		Endpoint:            (&url.URL{Path: prefix + r.URL.Path, RawQuery: query.Encode()}).String(),
		Response:            stream,
		MaxRequestBodyBytes: -1, // limitBody has applied the file's limit.
	}}
	s.inbox = transport
	t.addSession(id, s)
	sdkSession, err := t.endpoint.SDK().Connect(s.Attach(context.WithoutCancel(r.Context())), transport, nil)
	if err != nil {
		return // The client has gone.
	}
	defer sdkSession.Close()
	defer transport.connection.Close() // This cancels the running calls.

	ctx, release := until(r.Context(), s.Life)
	defer release()
	select {
	case <-ctx.Done():
	case <-t.server.streaming.Done():
	}
	awaitZero(ctx, &transport.unanswered)
	_ = tool.Sleep(ctx, lastAnswerGrace) // The official Go client may drop an answer that arrives with the end of the stream.
}

// An sseTransport counts unanswered calls, so that a stopping server keeps their stream open.
type sseTransport struct {
	*mcp.SSEServerTransport
	connection mcp.Connection
	unanswered atomic.Int64
}

func (t *sseTransport) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	t.connection, err = t.SSEServerTransport.Connect(ctx)
	return sseConnection{t.connection, &t.unanswered}, err
}

type sseConnection struct {
	mcp.Connection
	unanswered *atomic.Int64
}

func (c sseConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		c.unanswered.Add(1)
	}
	return message, err
}

func (c sseConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	if _, ok := message.(*jsonrpc.Response); ok {
		defer c.unanswered.Add(-1)
	}
	return c.Connection.Write(ctx, message)
}
