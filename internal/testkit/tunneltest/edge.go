// Package tunneltest is a stand-in for ngrok's edge. It listens on loopback and
// speaks enough of the wire protocol for the real SDK to carry visitors through it.
package tunneltest

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/binary"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"golang.ngrok.com/muxado/v2"
)

const (
	// Authtoken is the only one that the edge accepts.
	Authtoken = "2stand1n_authtokenOfTheLoopbackEdge"
	// URL is the account's default. Only Edge.Client can reach it.
	URL = "https://tools.edge.test"
)

const (
	authStream    = 0
	bindStream    = 1
	unbindStream  = 2
	visitorStream = 3
)

// An Edge serves one agent at a time.
type Edge struct {
	address string
	caFile  string

	mu       sync.Mutex
	bound    muxado.TypedStreamSession
	sessions []muxado.TypedStreamSession
	offered  []string
	refusals map[muxado.StreamType]int
}

// NewEdge starts an edge that stops when the test ends.
func NewEdge(t testing.TB) *Edge {
	t.Helper()
	donor := httptest.NewTLSServer(nil) // for its certificate, which covers 127.0.0.1
	donor.Close()
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: donor.TLS.Certificates})
	if err != nil {
		t.Fatal(err)
	}
	e := &Edge{address: listener.Addr().String(), caFile: filepath.Join(t.TempDir(), "edge.pem"), refusals: map[muxado.StreamType]int{}}
	if err := os.WriteFile(e.caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		listener.Close()
		e.Drop()
	})
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go e.serve(conn)
		}
	}()
	return e
}

// AgentConfig is an ngrok.yml that sends the SDK to this edge.
func (e *Edge) AgentConfig(authtoken string) string {
	return fmt.Sprintf("version: \"3\"\nagent:\n  authtoken: %q\n  connect_url: %q\n  connect_cas: %q\n", authtoken, e.address, e.caFile)
}

// RefuseAgents answers every sign-in with ERR_NGROK_code.
func (e *Edge) RefuseAgents(code int) { e.refuse(authStream, code) }

// RefuseURLs answers every request for a URL with ERR_NGROK_code.
func (e *Edge) RefuseURLs(code int) { e.refuse(bindStream, code) }

func (e *Edge) refuse(kind muxado.StreamType, code int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.refusals[kind] = code
}

// Offered lists the authtokens that agents have presented.
func (e *Edge) Offered() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return append([]string(nil), e.offered...)
}

// Drop cuts the connection to every agent.
func (e *Edge) Drop() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, session := range e.sessions {
		session.Close()
	}
	e.sessions, e.bound = nil, nil
}

func (e *Edge) serve(conn net.Conn) {
	session := muxado.NewTypedStreamSession(muxado.Server(conn, nil))
	e.mu.Lock()
	e.sessions = append(e.sessions, session)
	e.mu.Unlock()
	for {
		stream, err := session.AcceptTypedStream()
		if err != nil {
			return
		}
		go func() {
			defer stream.Close()
			if stream.StreamType() > unbindStream {
				_, _ = io.Copy(stream, stream) // Heartbeats are echoed.
				return
			}
			var r request
			if json.NewDecoder(stream).Decode(&r) == nil {
				_ = json.NewEncoder(stream).Encode(e.reply(session, stream.StreamType(), r))
			}
		}()
	}
}

type request struct {
	Extra struct{ Authtoken string }
	Opts  struct{ URL string }
}

func (e *Edge) reply(session muxado.TypedStreamSession, kind muxado.StreamType, r request) map[string]any {
	e.mu.Lock()
	defer e.mu.Unlock()
	code := e.refusals[kind]
	if kind == authStream {
		e.offered = append(e.offered, r.Extra.Authtoken)
		if r.Extra.Authtoken != Authtoken {
			code = 107
		}
	}
	switch {
	case code != 0:
		// Like ngrok's, the refusal quotes the authtoken.
		return map[string]any{"Error": fmt.Sprintf("Refused by the edge.\nYour authtoken: %s\r\n\r\nERR_NGROK_%d\r\n", r.Extra.Authtoken, code)}
	case kind == authStream:
		return map[string]any{"Version": "3", "ClientId": "agent"}
	case kind == bindStream:
		e.bound = session
		return map[string]any{"Id": "endpoint", "URL": cmp.Or(r.Opts.URL, URL), "Proto": "https", "Opts": r.Opts}
	}
	e.bound = nil
	return map[string]any{}
}

// Client visits the bound URL, whatever host it is asked for. As at ngrok, TLS
// ends at the edge, so the agent receives plain HTTP.
func (e *Edge) Client() *http.Client {
	visit := func(context.Context, string, string) (net.Conn, error) {
		e.mu.Lock()
		session := e.bound
		e.mu.Unlock()
		if session == nil {
			return nil, errors.New("the endpoint is offline")
		}
		stream, err := session.OpenTypedStream(visitorStream)
		if err != nil {
			return nil, err
		}
		const header = `{"Id":"endpoint","ClientAddr":"192.0.2.7:4000","Proto":"https"}`
		_, err = stream.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...))
		return stream, err
	}
	return &http.Client{Transport: &http.Transport{DialContext: visit, DialTLSContext: visit}}
}

// Dial reaches this edge and refuses every other address.
func (e *Edge) Dial(network, address string) (net.Conn, error) {
	return e.DialContext(context.Background(), network, address)
}

// DialContext is Dial with a context.
func (e *Edge) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if address != e.address {
		return nil, fmt.Errorf("%s is not the stand-in edge", address)
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}
