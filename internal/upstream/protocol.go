package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/telemetry"
	"github.com/mcptool/mcptool/internal/value"
)

const (
	sessionRevision   = "2025-11-25" // the last that begins with initialize
	statelessRevision = "2026-07-28"

	methodInitialize = "initialize"
	methodDiscover   = "server/discover"
	methodList       = "tools/list"
	methodCall       = "tools/call"
	methodListen     = "subscriptions/listen"
	methodCancelled  = "notifications/cancelled"

	maxRounds = 10
)

func (s *session) setRevision(protocol string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.protocol = protocol
}

func (s *session) revision() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.protocol
}

func (s *session) stateless() bool { return s.revision() >= statelessRevision }

func (s *session) clientInfo() value.Object {
	return value.Object{{Key: "name", Value: "mcptool"}, {Key: "version", Value: s.ownVersion}}
}

// clientMeta is what each request of the stateless revision carries in place of a handshake.
func (s *session) clientMeta() value.Object {
	return value.Object{
		{Key: mcp.MetaKeyProtocolVersion, Value: statelessRevision},
		{Key: mcp.MetaKeyClientInfo, Value: s.clientInfo()},
		{Key: mcp.MetaKeyClientCapabilities, Value: value.Object{}},
	}
}

// A serverOffer is the answer to initialize or server/discover.
type serverOffer struct {
	ProtocolVersion   string          `json:"protocolVersion"`
	SupportedVersions []string        `json:"supportedVersions"`
	Instructions      string          `json:"instructions"`
	Capabilities      json.RawMessage `json:"capabilities"`
}

func (s *session) decode(ctx context.Context, r rpcRequest, into any) error {
	result, err := s.request(ctx, r)
	if err == nil && json.Unmarshal(result, into) != nil {
		return fmt.Errorf("its answer to %s is not MCP", r.method)
	}
	return err
}

// initialize opens a session of the revisions up to 2025-11-25.
func (s *session) initialize(ctx context.Context) error {
	s.setRevision("")
	var offer serverOffer
	if err := s.decode(ctx, rpcRequest{method: methodInitialize, params: value.Object{
		{Key: "protocolVersion", Value: sessionRevision},
		{Key: "capabilities", Value: value.Object{}},
		{Key: "clientInfo", Value: s.clientInfo()},
	}}, &offer); err != nil {
		return err
	}
	s.offer = offer
	s.setRevision(min(offer.ProtocolVersion, sessionRevision))
	return s.notify(ctx, "notifications/initialized", nil)
}

var errOlderRevision = errors.New("it does not speak MCP " + statelessRevision)

// discover opens a session of revision 2026-07-28.
func (s *session) discover(ctx context.Context) error {
	s.setRevision(statelessRevision)
	var offer serverOffer
	if err := s.decode(ctx, rpcRequest{method: methodDiscover}, &offer); err != nil {
		return err
	}
	if !slices.Contains(offer.SupportedVersions, statelessRevision) {
		return errOlderRevision
	}
	s.offer = offer
	if declares(offer.Capabilities, "tools", "listChanged") {
		go s.subscribe()
	}
	return nil
}

// subscribe holds a request for list changes open. Its acknowledgement counts as a change,
// which covers whatever was missed while none was open.
func (s *session) subscribe() {
	wanted := value.Object{{Key: "notifications", Value: value.Object{{Key: "toolsListChanged", Value: true}}}}
	for pause := (backoff{}); pause.wait(s.usable); {
		_, err := s.request(s.usable, rpcRequest{method: methodListen, params: wanted})
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeMethodNotFound {
			return
		}
	}
}

// callTool returns the result as the server wrote it, without the members that are meant for mcptool alone.
func (s *session) callTool(ctx context.Context, call Call) (json.RawMessage, error) {
	method, params := call.Method, slices.Clip(call.Params)
	if call.Tool != nil {
		method, params = methodCall, value.Object{{Key: "name", Value: call.Tool.Name}, {Key: "arguments", Value: call.Arguments}}
	}
	r := rpcRequest{method: method, params: params, onProgress: call.OnProgress}
	for key, trace := range telemetry.Meta(ctx) {
		r.meta = append(r.meta, value.Member{Key: key, Value: trace})
	}
	if !s.stateless() {
		return s.requestCall(ctx, r)
	}
	if call.Tool != nil {
		r.headers = routingHeaders(call)
	} else if name, ok := cmp.Or(params.Get("name"), params.Get("uri")).(string); ok {
		r.headers = map[string]string{"Mcp-Name": headerValue(name)}
	}
	for range maxRounds {
		result, err := s.requestCall(ctx, r)
		if err != nil {
			return nil, err
		}
		members := value.Members(result)
		switch requests := value.Members(members["inputRequests"]); {
		case string(members["resultType"]) != `"input_required"`:
			return withoutEnvelope(members)
		case len(requests) > 0:
			return nil, refuseInput(requests)
		case members["requestState"] != nil:
			r.params = append(params, value.Member{Key: "requestState", Value: members["requestState"]})
		}
	}
	return nil, fmt.Errorf("it put the call off %d times", maxRounds)
}

func withoutEnvelope(result map[string]json.RawMessage) (json.RawMessage, error) {
	delete(result, "resultType")
	meta := value.Members(result["_meta"])
	delete(meta, mcp.MetaKeyServerInfo)
	delete(result, "_meta")
	object := sortedObject(result)
	if len(meta) > 0 {
		object = append(object, value.Member{Key: "_meta", Value: sortedObject(meta)})
	}
	return value.Encode(object)
}

func sortedObject(members map[string]json.RawMessage) (object value.Object) {
	for _, key := range slices.Sorted(maps.Keys(members)) {
		object = append(object, value.Member{Key: key, Value: members[key]})
	}
	return object
}
