package main

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/http"
)

// A transport starts a server in dir. All its calls are in one session, where it has sessions.
type transport func(b *Bench, dir string) func(Call) Op

func viaStdio(b *Bench, dir string) func(Call) Op { return b.Serve(dir).Op }

func viaREST(b *Bench, dir string) func(Call) Op {
	h := b.Listen(dir)
	return func(call Call) Op { return h.dialStubborn().rest(call) }
}

func viaStateless(b *Bench, dir string) func(Call) Op {
	h := b.Listen(dir)
	return func(call Call) Op { return h.dialStubborn().stateless(call) }
}

func viaSession(b *Bench, dir string) func(Call) Op {
	h := b.Listen(dir)
	headers := must(h.dial().openSession())
	return func(call Call) Op { return h.dialStubborn().calls(headers, call, call.params("")) }
}

func viaSSE(b *Bench, dir string) func(Call) Op { return b.Listen(dir).sseCalls() }

// sseCalls opens a session of the older transport.
func (h *HTTP) sseCalls() func(Call) Op {
	stream := must(h.dial().openStream())
	conn := h.dial()
	must(stream.request(conn, appendRequest(nil, 0, "initialize", initializeParams)))
	must(conn.send(http.MethodPost, stream.endpoint, "", []byte(initialized)))
	id := 0
	return func(call Call) Op {
		id++
		conn, body := h.dialStubborn(), appendRequest(nil, id, "tools/call", call.params(""))
		return func() error {
			answer, err := stream.request(conn, body)
			if err != nil {
				return err
			}
			return call.verify(answer)
		}
	}
}

// dialStubborn returns a connection that reads the answer although the server hung up in the middle of the request.
func (h *HTTP) dialStubborn() *httpConn {
	conn := h.dial()
	conn.Conn = stubbornConn{conn.Conn}
	return conn
}

type stubbornConn struct{ net.Conn }

func (c stubbornConn) Write(data []byte) (int, error) {
	_, _ = c.Conn.Write(data)
	return len(data), nil
}

// An eventStream is a session of the older SSE transport.
type eventStream struct {
	events   *bufio.Reader
	endpoint string
}

func (c *httpConn) openStream() (*eventStream, error) {
	if err := c.write(http.MethodGet, "/sse", "", nil); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.reader, nil) //nolint:bodyclose // it ends with the connection
	if err != nil {
		return nil, err
	}
	s := &eventStream{events: bufio.NewReader(response.Body)}
	if response.StatusCode != http.StatusOK {
		why, _ := s.events.ReadString('\n')
		return nil, fmt.Errorf("GET /sse: %s: %s", response.Status, why)
	}
	endpoint, err := s.next()
	s.endpoint = string(endpoint)
	return s, err
}

// request posts body on conn, and returns what the stream says next.
func (s *eventStream) request(conn *httpConn, body []byte) ([]byte, error) {
	if _, err := conn.send(http.MethodPost, s.endpoint, "", body); err != nil {
		return nil, err
	}
	return s.next()
}

func (s *eventStream) next() ([]byte, error) {
	for {
		line, err := s.events.ReadBytes('\n')
		if data, found := bytes.CutPrefix(line, []byte("data:")); found || err != nil {
			return bytes.TrimSpace(data), err
		}
	}
}
