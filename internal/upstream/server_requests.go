package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/value"
	"github.com/mcptool/mcptool/internal/wire"
)

// A session declares no capability, and refuses whatever a server asks of its client.
const notPassedOn = "mcptool does not pass an upstream's requests (elicitation, sampling, roots) on to the client"

// A server may ask faster than it reads. Past these limits its requests get no answer.
const (
	maxQueuedReplies = 1024
	maxRequestID     = 1024 // bytes
)

// queueReply answers the server's own request, without holding up the reader. Only ping is served.
func (s *session) queueReply(m wire.Envelope) {
	outcome := `"result":{}`
	if m.Method != "ping" {
		s.refused.Store(new(m.Method))
		outcome = fmt.Sprintf(`"error":{"code":%d,"message":%q}`, jsonrpc.CodeMethodNotFound, notPassedOn)
	}
	if len(m.ID) > maxRequestID {
		return
	}
	s.replying.Do(func() {
		s.replies = make(chan []byte, maxQueuedReplies)
		go s.sendReplies()
	})
	select {
	case s.replies <- fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,%s}`, m.ID, outcome):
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

// requestCall makes one request of tools/call. If that fails because the server needed something from the client,
// the error says that mcptool refused it. The server's own message would blame the client, or a missing method.
func (s *session) requestCall(ctx context.Context, r rpcRequest) (json.RawMessage, error) {
	before := s.refused.Load()
	result, err := s.request(ctx, r)
	if err == nil {
		return result, nil
	}
	var code int64
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		code = refusal.Code
	} else if status, ok := errors.AsType[*statusError](err); ok {
		code = status.rpcCode
	}
	if method := s.refused.Load(); method != before {
		return nil, fmt.Errorf("%w; meanwhile it asked for %s, and %s", err, value.Brief(*method), notPassedOn)
	} else if code == mcp.CodeMissingRequiredClientCapabilities || code == mcp.CodeURLElicitationRequired {
		return nil, fmt.Errorf("%w; it needs the client, and %s", err, notPassedOn)
	}
	return nil, err
}

// refuseInput returns the error for a call whose result, in revision 2026-07-28, asks the client for input.
func refuseInput(requests map[string]json.RawMessage) error {
	var methods []string
	for _, request := range requests {
		methods = append(methods, value.Brief(value.Members(request)["method"]))
	}
	slices.Sort(methods)
	return fmt.Errorf("it asked for %s, and %s", strings.Join(slices.Compact(methods), ", "), notPassedOn)
}
