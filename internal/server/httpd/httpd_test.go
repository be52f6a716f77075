package httpd

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/server"
	"github.com/mcptool/mcptool/internal/tool"
)

// A pipeServer is an HTTP server in memory, so that its clocks can be those of a synctest bubble.
type pipeServer struct {
	*Server
	t      *testing.T
	server *http.Server
	conns  chan net.Conn
	client *http.Client
}

func (p *pipeServer) Accept() (net.Conn, error) {
	if conn, ok := <-p.conns; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p *pipeServer) Close() error {
	close(p.conns)
	return nil
}

func (p *pipeServer) Addr() net.Addr { return &net.TCPAddr{} }

func (p *pipeServer) dial() net.Conn {
	ours, theirs := net.Pipe()
	p.conns <- theirs
	return ours
}

func withPipeServer(t *testing.T, test func(*testing.T, *pipeServer)) {
	synctest.Test(t, func(t *testing.T) {
		slow := &tool.Tool{
			Name:       "slow",
			Definition: tool.Definition{Input: schema.Object(nil)},
			Controls:   tool.Controls{Timeout: time.Hour},
			Behaviour: tool.Behaviour{
				Run: func(ctx context.Context, _ *tool.Call) (any, error) {
					return "finished", tool.Sleep(ctx, 10*time.Minute)
				},
			},
		}
		failing := &tool.Tool{
			Class: tool.Prompts, Name: "failing",
			Definition: tool.Definition{Input: schema.Object(nil)},
			Controls:   tool.Controls{Timeout: time.Hour},
			Behaviour: tool.Behaviour{
				Run: func(context.Context, *tool.Call) (any, error) {
					time.Sleep(2 * heartbeatInterval)
					return nil, tool.Errorf(tool.Refused, "not today")
				},
			},
		}
		stubborn := &tool.Tool{
			Name:       "stubborn",
			Definition: tool.Definition{Input: schema.Object(nil)},
			Controls:   tool.Controls{Timeout: time.Hour},
			Behaviour: tool.Behaviour{
				Run: func(ctx context.Context, _ *tool.Call) (any, error) {
					<-ctx.Done()
					time.Sleep(2 * time.Second)
					return nil, ctx.Err()
				},
			},
		}
		e := engine.NewFixed(engine.Options{}, "test", "", append(budgetTools(), slow, failing, stubborn))
		defer e.Close()
		p := &pipeServer{Server: New(e, Options{Log: slog.New(slog.DiscardHandler)}), t: t, conns: make(chan net.Conn)}
		p.client = &http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return p.dial(), nil }}}
		p.server = p.newServer(viaLoopback)
		go func() { _ = p.server.Serve(writeTimeoutListener{p}) }()
		defer time.Sleep(2 * lastAnswerGrace)
		defer p.halt()
		defer p.server.Close()
		test(t, p)
	})
}

func (p *pipeServer) send(method, path, session, body string, headers ...string) *http.Response {
	request, _ := http.NewRequest(method, "http://localhost"+path, strings.NewReader(body))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"*/*"}, "Mcp-Session-Id": {session}}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := p.client.Do(request)
	if err != nil {
		p.t.Fatal(err)
	}
	return response
}

func (p *pipeServer) post(path, session, body string) (answer, newSession string) {
	response := p.send(http.MethodPost, path, session, body)
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return string(data), response.Header.Get("Mcp-Session-Id")
}

func (p *pipeServer) initialize() string {
	_, session := p.post("/mcp", "", `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`)
	return session
}

func (p *pipeServer) isAlive(session string) bool {
	answer, _ := p.post("/mcp", session, `{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	return strings.Contains(answer, `"result"`)
}

func TestOnlyIdleSessionsExpire(t *testing.T) {
	withPipeServer(t, func(t *testing.T, p *pipeServer) {
		idle, used, streaming := p.initialize(), p.initialize(), p.initialize()
		stream := p.send(http.MethodGet, "/mcp", streaming, "") //nolint:bodyclose // It is closed halfway through.
		heard := make(chan string)
		go func() {
			data, _ := io.ReadAll(stream.Body)
			heard <- string(data)
		}()
		for range 3 {
			time.Sleep(sessionIdle - time.Second)
			if !p.isAlive(used) {
				t.Fatal("a session in use expired")
			}
		}
		if p.isAlive(idle) || !p.isAlive(streaming) {
			t.Error("a session must expire if and only if it has no stream")
		}
		stream.Body.Close()
		if beats := strings.Count(<-heard, ":\n\n"); beats < int(2*sessionIdle/heartbeatInterval) {
			t.Errorf("the stream had %d heartbeats", beats)
		}
		time.Sleep(sessionIdle + time.Second)
		if open := p.sessions.InUse(); open != 0 {
			t.Errorf("%d sessions are left", open)
		}
	})
}

func TestALongCallKeepsItsStreamBeating(t *testing.T) {
	withPipeServer(t, func(t *testing.T, p *pipeServer) {
		for _, session := range []string{p.initialize(), ""} {
			answer, _ := p.post("/mcp", session, callSlow)
			if beats := strings.Count(answer, ":\n\n"); beats < int(9*time.Minute/heartbeatInterval) || !strings.Contains(answer, "finished") {
				t.Errorf("%d heartbeats in %q", beats, answer)
			}
		}
	})
}

func TestAQuietSSEStreamBeats(t *testing.T) {
	withPipeServer(t, func(t *testing.T, p *pipeServer) {
		stream := p.send(http.MethodGet, "/sse", "", "")
		defer stream.Body.Close()
		time.AfterFunc(3*heartbeatInterval+time.Second, p.endStreams)
		if heard, _ := io.ReadAll(stream.Body); !strings.HasSuffix(string(heard), "\n\n:\n\n:\n\n:\n\n") {
			t.Errorf("got %q", heard)
		}
	})
}

func TestAnErrorAfterAHeartbeatIsAnEvent(t *testing.T) {
	withPipeServer(t, func(t *testing.T, p *pipeServer) {
		const get = `{"jsonrpc":"2.0","id":1,"method":"prompts/get","params":{"name":"failing","_meta":` +
			`{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`
		response := p.send(http.MethodPost, "/mcp", "", get, "Mcp-Protocol-Version", server.FirstStateless, "Mcp-Method", "prompts/get", "Mcp-Name", "failing")
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		const want = `event: message` + "\n" + `data: {"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"not today"}}` + "\n\n"
		if got := strings.TrimLeft(string(body), ":\n"); got != want || response.Header.Get("Content-Type") != "text/event-stream" {
			t.Errorf("got %v %q", response.Header, body)
		}
	})
}

func TestSlowClientsAreDropped(t *testing.T) {
	for name, c := range map[string]struct {
		sent string
		wait time.Duration
	}{
		"silent":          {"", headerTimeout},
		"unfinished head": {"POST /mcp HTTP/1.1\r\n", headerTimeout},
		"unfinished body": {"POST /api/slow HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{", requestTimeout + stallTimeout},
		"never reading":   {"GET /sse HTTP/1.1\r\nHost: localhost\r\n\r\n", stallTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			withPipeServer(t, func(t *testing.T, p *pipeServer) {
				conn := p.dial()
				fmt.Fprint(conn, c.sent)
				time.Sleep(c.wait + time.Second)
				_ = conn.SetReadDeadline(time.Now().Add(time.Millisecond))
				if n, err := conn.Read(make([]byte, 1)); !errors.Is(err, io.EOF) || p.sessions.InUse() != 0 {
					t.Errorf("the connection is still held: %d, %v", n, err)
				}
			})
		})
	}
}

func TestAUsedConnectionKeepsItsTimeouts(t *testing.T) {
	for _, first := range []string{"GET /health", "POST /api/slow"} {
		for next, want := range map[string]time.Duration{"": idleTimeout, "POST /mcp HTTP/1.1\r\n": headerTimeout} {
			withPipeServer(t, func(t *testing.T, p *pipeServer) {
				conn := p.dial()
				fmt.Fprint(conn, first+" HTTP/1.1\r\nHost: localhost\r\n\r\n")
				if _, err := conn.Read(make([]byte, 4096)); err != nil {
					t.Fatal(err)
				}
				start := time.Now()
				fmt.Fprint(conn, next)
				_ = conn.SetReadDeadline(start.Add(time.Hour))
				if _, err := io.ReadAll(conn); err != nil || time.Since(start) != want {
					t.Errorf("after %s and %q it was held for %s: %v", first, next, time.Since(start), err)
				}
			})
		}
	}
}

func TestABodyThatIsOnlyAnnouncedTakesNoMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, failure := readBody(&http.Request{ContentLength: 8 << 20, Body: io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))})
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; failure == nil || taken > 1<<20 {
		t.Errorf("it took %d bytes, and failed with %v", taken, failure)
	}
}

const callSlow = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"slow"}}`

func TestTimeoutsLeaveALongCallAlone(t *testing.T) {
	withPipeServer(t, func(t *testing.T, p *pipeServer) {
		for _, request := range [][3]string{{"/api/slow"}, {"/mcp", "", callSlow}, {"/mcp", p.initialize(), callSlow}} {
			if answer, _ := p.post(request[0], request[1], request[2]); !strings.Contains(answer, "finished") {
				t.Errorf("%v: got %q", request, answer)
			}
		}
	})
}

func TestDrainingGivesUpOnALongCall(t *testing.T) {
	withPipeServer(t, func(t *testing.T, p *pipeServer) {
		answers := make(chan string, 3)
		for _, request := range [][3]string{{"/api/slow"}, {"/mcp", "", callSlow}, {"/mcp", p.initialize(), callSlow}} {
			go func() {
				answer, _ := p.post(request[0], request[1], request[2])
				answers <- answer
			}()
		}
		synctest.Wait()
		start := time.Now()
		p.drain([]*http.Server{p.server})
		if took := time.Since(start); took < drainTimeout || took > drainTimeout+time.Second {
			t.Errorf("draining took %s", took)
		}
		for range cap(answers) {
			if answer := <-answers; !strings.Contains(answer, "cancelled") {
				t.Errorf("a caller was told %q", answer)
			}
		}
	})
}

func TestCallsThatAreSlowToStopAreStillAnswered(t *testing.T) {
	withPipeServer(t, func(t *testing.T, p *pipeServer) {
		call, answers := callWith("stubborn", `"arguments":{}`), make(chan string, 5)
		for _, request := range [][3]string{{"/api/stubborn"}, {"/mcp", "", call}, {"/mcp", p.initialize(), call}} {
			go func() {
				answer, _ := p.post(request[0], request[1], request[2])
				answers <- answer
			}()
		}
		go func() { answers <- p.callSessionless("stubborn", `"arguments":{}`) }()
		p.post(p.openSSE(answers), "", call)
		synctest.Wait()
		p.drain([]*http.Server{p.server})
		for range cap(answers) {
			if answer := <-answers; !strings.Contains(answer, "cancelled") {
				t.Errorf("a caller was told %q", answer)
			}
		}
	})
}

// openSSE begins a session of the older transport, and returns where to post. heard gets the stream once that ends.
func (p *pipeServer) openSSE(heard chan<- string) string {
	events := bufio.NewReader(p.send(http.MethodGet, "/sse", "", "").Body) //nolint:bodyclose // It ends with the server.
	_, _ = events.ReadString('\n')
	endpoint, _ := events.ReadString('\n')
	endpoint = strings.TrimSpace(strings.TrimPrefix(endpoint, "data:"))
	go func() {
		rest, _ := io.ReadAll(events)
		heard <- string(rest)
	}()
	p.post(endpoint, "", `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2024-11-05"}}`)
	return endpoint
}
