package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcptool/mcptool/internal/value"
	"github.com/mcptool/mcptool/internal/wire"
)

// A server may ask faster than it reads. Past these limits its requests get no answer.
const (
	maxQueuedReplies = 1024
	maxRequestID     = 1024 // bytes
)

// serve answers the server's own request, or passes it on, without holding up the reader.
func (s *session) serve(stream int, m wire.Envelope) {
	id := string(m.ID)
	if len(id) > maxRequestID {
		return
	}
	if m.Method == "ping" {
		s.queueReply(id, "result", value.Object{})
		return
	}
	if roots := s.roots.Load(); roots != nil && m.Method == methodRoots {
		s.queueReply(id, "result", roots.result)
		roots.fetched()
		return
	}
	err := s.wants.allow(m.Method)
	if err == nil {
		err = s.relay(stream, m)
	}
	if err == nil {
		return
	}
	if m.Method == methodRoots && errors.Is(err, errNoCall) {
		s.missedRoots.Store(true)
	}
	s.refused.Store(new(fmt.Sprintf("it asked for %s, and %v", value.Brief(m.Method), err)))
	s.queueReply(id, "error", &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: err.Error()})
}

// queueReply sends outcome under key, which is "result" or "error".
func (s *session) queueReply(id, key string, outcome any) {
	s.replying.Do(func() {
		s.replies = make(chan []byte, maxQueuedReplies)
		go s.sendReplies()
	})
	reply, _ := value.Encode(value.Object{{Key: "jsonrpc", Value: "2.0"}, {Key: "id", Value: json.RawMessage(id)}, {Key: key, Value: outcome}})
	select {
	case s.replies <- reply:
	default:
	}
}

// sendReplies sends one at a time, so that over HTTP they take one connection.
func (s *session) sendReplies() {
	for {
		select {
		case <-s.ctx.Done():
			return
		case reply := <-s.replies:
			ctx, cancel := context.WithTimeout(s.ctx, oneWayTimeout)
			_ = s.sendOneWay(ctx, &outgoing{data: reply})
			cancel()
		}
	}
}

// requestCall makes one request of a call. If that fails after mcptool has refused the server something, the error
// says so. The server's own message would blame the client, or a missing method.
func (s *session) requestCall(ctx context.Context, r rpcRequest) (json.RawMessage, error) {
	before := s.refused.Load()
	result, err := s.request(ctx, r)
	if why := s.refused.Load(); err != nil && why != before {
		return nil, fmt.Errorf("%w; meanwhile %s", err, *why)
	}
	return result, err
}
