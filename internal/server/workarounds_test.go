package server

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/tool"
)

func newSDK() *mcp.Server {
	return mcp.NewServer(&mcp.Implementation{Name: "test"}, &mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{
		Tools:     &mcp.ToolCapabilities{ListChanged: true},
		Prompts:   &mcp.PromptCapabilities{ListChanged: true},
		Resources: &mcp.ResourceCapabilities{ListChanged: true},
	}})
}

// connect joins a client of the given revision to sdk, and returns the server's side.
func connect(ctx context.Context, t *testing.T, sdk *mcp.Server, version string, options *mcp.ClientOptions) *mcp.ServerSession {
	serverSide, clientSide := mcp.NewInMemoryTransports()
	session, err := sdk.Connect(ctx, serverSide, nil)
	if err != nil {
		t.Fatal(err)
	}
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(t.Context(), clientSide, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	return session
}

func post(ctx context.Context, handler http.Handler, body string, headers map[string]string) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(ctx, http.MethodPost, "/", strings.NewReader(body))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"*/*"}}
	for name, text := range headers {
		request.Header.Set(name, text)
	}
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, request)
	return response
}

func handlerOf(sdk *mcp.Server, stateless bool) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return sdk }, &mcp.StreamableHTTPOptions{Stateless: stateless})
}

func TestEachDummySendsOneNoticeEveryTime(t *testing.T) {
	for _, version := range []string{FirstWithoutBatches, FirstStateless} {
		synctest.Test(t, func(t *testing.T) {
			sdk, heard := newSDK(), make(chan tool.Class, 10)
			connect(t.Context(), t, sdk, version, &mcp.ClientOptions{
				ToolListChangedHandler:     func(context.Context, *mcp.ToolListChangedRequest) { heard <- tool.Tools },
				PromptListChangedHandler:   func(context.Context, *mcp.PromptListChangedRequest) { heard <- tool.Prompts },
				ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { heard <- tool.Resources },
			})
			synctest.Wait()
			for _, class := range append(tool.Classes[:], tool.Classes[:]...) {
				notifyListChanged(sdk, class)
				time.Sleep(time.Second)
				if len(heard) != 1 || <-heard != class {
					t.Fatalf("a client of %s did not get one notice for its %s list", version, class)
				}
			}
		})
	}
}

func TestTheDummyIsStillNeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		session := connect(t.Context(), t, newSDK(), FirstWithoutBatches, &mcp.ClientOptions{
			ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {
				t.Error("NotifyToolListChanged now reaches clients that have a session: use it in place of the dummy")
			},
		})
		if err := session.NotifyToolListChanged(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Second)
	})
}

func TestAHeaderToolHasItsHeadersChecked(t *testing.T) {
	schemaWith := func(header string) json.RawMessage {
		return json.RawMessage(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"` + header + `"}}}`)
	}
	sdk := newSDK()
	sdk.AddReceivingMiddleware(func(mcp.MethodHandler) mcp.MethodHandler {
		return func(context.Context, string, mcp.Request) (mcp.Result, error) { return &mcp.CallToolResult{}, nil }
	})
	if err := addHeaderTool(sdk, "bad", schemaWith("not a name")); err == nil {
		t.Error("a bad header name was accepted")
	}
	if err := addHeaderTool(sdk, "routed", schemaWith("Region")); err != nil {
		t.Fatal(err)
	}
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"routed","arguments":{"region":"eu"},"_meta":` +
		`{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`
	for region, want := range map[string]int{"eu": http.StatusOK, "us": http.StatusBadRequest} {
		headers := map[string]string{"Mcp-Protocol-Version": FirstStateless, "Mcp-Method": "tools/call", "Mcp-Name": "routed", "Mcp-Param-Region": region}
		if got := post(t.Context(), handlerOf(sdk, true), call, headers); got.Code != want {
			t.Errorf("the header %s got %d %s", region, got.Code, got.Body)
		}
	}
}

func TestHandlersSeeTheLinkThatConnected(t *testing.T) {
	link, sdk, seen := &Link{}, newSDK(), make(chan any, 10)
	sdk.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			seen <- ctx.Value(linkKey{})
			return next(ctx, method, request)
		}
	})
	wantLink := func(where string) {
		if len(seen) == 0 || <-seen != link {
			t.Errorf("a handler did not see its link %s", where)
		}
	}
	const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	attached, stateful := link.Attach(t.Context()), handlerOf(sdk, false)
	post(attached, handlerOf(sdk, true), ping, nil)
	wantLink("without a session")
	id := post(attached, stateful, initialize, nil).Header().Get("Mcp-Session-Id")
	wantLink("as a session began")
	post(t.Context(), stateful, ping, map[string]string{"Mcp-Session-Id": id})
	wantLink("later in a session")
	connect(attached, t, sdk, FirstWithoutBatches, nil)
	wantLink("on a transport")
}

// A slowWriter tells when a write begins, and ends it when it is told to.
type slowWriter struct {
	*httptest.ResponseRecorder
	step chan struct{}
}

func (w slowWriter) Write(data []byte) (int, error) {
	w.step <- struct{}{}
	<-w.step
	return len(data), nil
}

func TestAfterAnswerWaitsForTheWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sdk, called := newSDK(), make(chan bool, 1)
		sdk.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
				afterAnswer(ctx, func() { called <- true })
				return next(ctx, method, request)
			}
		})
		out := slowWriter{httptest.NewRecorder(), make(chan struct{})}
		go post(t.Context(), http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			handlerOf(sdk, true).ServeHTTP(out, r)
		}), `{"jsonrpc":"2.0","id":1,"method":"ping"}`, nil)
		<-out.step
		synctest.Wait()
		if len(called) > 0 {
			t.Error("it was called before the answer was written")
		}
		out.step <- struct{}{}
		synctest.Wait()
		if len(called) == 0 {
			t.Error("it was not called")
		}
	})
}

// A costlyTransport gives every request a cost.
type costlyTransport struct {
	mcp.Transport
	mcp.Connection
}

func (c *costlyTransport) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	c.Connection, err = c.Transport.Connect(ctx)
	return c, err
}

func (c *costlyTransport) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if request, ok := message.(*jsonrpc.Request); ok {
		SetCost(request, 7)
	}
	return message, err
}

func TestAHandlerSeesTheCostOfItsRequest(t *testing.T) {
	sdk, costs := newSDK(), make(chan int, 10)
	sdk.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			costs <- costOf(request)
			return next(ctx, method, request)
		}
	})
	for _, cost := range []int{0, 7} {
		post(t.Context(), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			SetCostHeader(r.Header, cost)
			handlerOf(sdk, true).ServeHTTP(w, r)
		}), `{"jsonrpc":"2.0","id":1,"method":"ping"}`, map[string]string{costHeader: "-1"})
		if got := <-costs; got != cost {
			t.Errorf("over HTTP it saw %d, want %d", got, cost)
		}
	}
	serverSide, clientSide := mcp.NewInMemoryTransports()
	if _, err := sdk.Connect(t.Context(), &costlyTransport{Transport: serverSide}, nil); err != nil {
		t.Fatal(err)
	}
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), clientSide, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if got := <-costs; got != 7 {
		t.Errorf("on a connection it saw %d", got)
	}
}

func TestTheSDKForgetsTheURIsOfAnEndedSession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := engine.NewFixed(engine.Options{}, "test", "", nil)
		defer e.Close()
		sdk := NewEndpoint(t.Context(), e, tool.View{Group: tool.DefaultGroup, Caller: tool.Owner(nil)}, Options{}).SDK()
		const subscribe = `{"jsonrpc":"2.0","id":1,"method":"resources/subscribe","params":{"uri":"a:b"}}`
		if got := post((&Link{Life: t.Context()}).Attach(t.Context()), handlerOf(sdk, true), subscribe, nil); !strings.Contains(got.Body.String(), `"result"`) {
			t.Fatal(got.Body)
		}
		synctest.Wait()
		if kept := reflect.ValueOf(sdk).Elem().FieldByName("resourceSubscriptions").Len(); kept != 0 {
			t.Errorf("it keeps %d", kept)
		}
	})
}
