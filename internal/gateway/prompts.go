package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/upstream"
	"github.com/mcptool/mcptool/internal/value"
)

func (s *source) addPrompts(o *offer) {
	for _, entry := range o.listing.Prompts {
		if own := upstream.TextAt(entry, "name"); matchesAny(s.declared.Prompts, own) {
			o.tools = append(o.tools, s.prompt(own, entry))
		}
	}
}

func (s *source) prompt(own string, entry json.RawMessage) *tool.Tool {
	t := s.newTool(s.prefix + own)
	t.Class, t.Aliases, t.Reach = tool.Prompts, []string{s.alias + "." + own}, own+" of "+s.reach
	t.Title, t.Description, t.Verbatim = upstream.TextAt(entry, "title"), upstream.TextAt(entry, "description"), withMember(entry, "name", t.Name)
	properties, required := value.Object{}, []any{}
	for _, argument := range itemsOf(value.Members(entry)["arguments"]) {
		name := upstream.TextAt(argument, "name")
		properties = append(properties, value.Member{Key: name, Value: value.Object{{Key: "type", Value: "string"}}})
		if string(value.Members(argument)["required"]) == "true" {
			required = append(required, name)
		}
	}
	t.Input = foreignSchema(value.Object{{Key: "type", Value: "object"}, {Key: "properties", Value: properties}, {Key: "required", Value: required}})
	t.Complete = s.completer(value.Object{{Key: "type", Value: "ref/prompt"}, {Key: "name", Value: own}}, false)
	t.Run = func(ctx context.Context, call *tool.Call) (any, error) {
		params := value.Object{{Key: "name", Value: own}, {Key: "arguments", Value: call.Args}}
		answer, err := s.forward(ctx, call, upstream.Call{Method: upstream.MethodGetPrompt, Params: params})
		if err != nil {
			return nil, err
		}
		return s.wholeResult(call, answer, "messages", "description")
	}
	return t
}

// wholeResult takes a prompt's or a resource's answer: its list, and the other members named.
func (s *source) wholeResult(call *tool.Call, answer json.RawMessage, list string, others ...string) (*tool.Result, error) {
	members, whole := value.Members(answer), value.Object{}
	if len(members[list]) == 0 || members[list][0] != '[' {
		return nil, s.failure(call.Caller, fmt.Errorf("its answer has no list of %s", list))
	}
	for _, key := range append(others, list) {
		if member := compactMember(members, key); member != nil {
			whole = append(whole, value.Member{Key: key, Value: member})
		}
	}
	encoded, err := value.Encode(whole)
	return &tool.Result{Content: json.RawMessage("[]"), Structured: encoded, Meta: compactMember(members, "_meta"), IsWhole: true}, err
}

// completer asks the upstream to complete an argument of what reference names. If confined, the
// values are parts of a URI, and must not lead out of the allowlist.
func (s *source) completer(reference value.Object, confined bool) tool.CompleteFunc {
	return func(ctx context.Context, call *tool.Call, asked *mcp.CompleteParams) (json.RawMessage, error) {
		params, given := value.Object{{Key: "ref", Value: reference}, {Key: "argument", Value: asked.Argument}}, []string{asked.Argument.Value}
		if asked.Context != nil {
			params = append(params, value.Member{Key: "context", Value: asked.Context})
			given = slices.AppendSeq(given, maps.Values(asked.Context.Arguments))
		}
		leaves := func(text string) bool {
			plain := unescapeAll(text)
			return climbs(plain) || plain != "" && (plain[0] == '/' || plain[0] == '\\')
		}
		if listing := s.offerTo(call.Caller).listing; listing == nil || !listing.Can("completions") || confined && slices.ContainsFunc(given, leaves) {
			return json.RawMessage(`{"completion":{"values":[]}}`), nil
		}
		return s.forward(ctx, call, upstream.Call{Method: "completion/complete", Params: params})
	}
}
