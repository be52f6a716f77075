package server

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// private ends a result that clients must neither share nor cache.
const private = `,"ttlMs":0,"cacheScope":"private"}`

// present encodes a result as the answer to tools/call, prompts/get or resources/read.
func present(ctx context.Context, call *tool.Call, result *tool.Result) *encoded {
	answer := &encoded{toolMeta: result.Meta}
	switch {
	case result.IsWhole && call.Class == tool.Prompts:
		answer.body = bytes.Clone(result.Structured)
	case result.IsWhole:
		answer.body = slices.Concat(bytes.TrimSuffix(result.Structured, []byte("}")), []byte(private))
	case call.Class == tool.Tools:
		answer.result = withoutMeta(result)
	case call.Class == tool.Prompts:
		prompt := value.Object{{Key: "messages", Value: messages(result)}}
		if _, description := call.Tool.Words(ctx, call.Vars()); description != "" {
			prompt = append(prompt, value.Member{Key: "description", Value: description})
		}
		answer.body, _ = value.Encode(prompt)
	default:
		answer.body, _ = value.Append([]byte(`{"contents":`), contents(call, result))
		answer.body = append(answer.body, private...)
	}
	return answer
}

// addedRoom is enough for the members that the server usually adds to a result.
const addedRoom = 160

// roomFor returns a capacity that holds an encoded result.
// A large one is measured, because escapes lengthen it and growing the buffer would copy it.
func roomFor(result *tool.Result) int {
	room := addedRoom
	if result.Size() <= tool.Large {
		return room + result.Size()
	}
	for piece := range result.Pieces {
		room += len(piece)
	}
	return room
}

// withoutMeta copies a result that has any, as the engine's results are not to be changed.
func withoutMeta(result *tool.Result) *tool.Result {
	if result.Meta == nil {
		return result
	}
	bare := *result
	bare.Meta = nil
	return &bare
}

// ownList returns the list under key in a result, for tools that return a whole prompt or resource themselves.
func ownList(result *tool.Result, key string) []any {
	if !bytes.Contains(result.Structured, []byte(`"`+key+`":[`)) {
		return nil
	}
	object, _ := value.Plain(result.Structured).(map[string]any)
	list, _ := object[key].([]any)
	return list
}

func messages(result *tool.Result) []any {
	if own := ownList(result, "messages"); own != nil && allHave(own, "role") && allHave(own, "content") {
		for _, message := range own {
			if text, ok := message.(map[string]any)["content"].(string); ok {
				message.(map[string]any)["content"] = map[string]any{"type": "text", "text": text}
			}
		}
		return own
	}
	blocks := []any{map[string]any{"type": "text", "text": result.OneText()}}
	if result.Content != nil {
		blocks, _ = value.Plain(result.Content).([]any)
	}
	for i, block := range blocks {
		blocks[i] = value.Object{{Key: "role", Value: "user"}, {Key: "content", Value: block}}
	}
	return blocks
}

func contents(call *tool.Call, result *tool.Result) []any {
	if own := ownList(result, "contents"); len(own) > 0 && allHave(own, "text", "blob") {
		for _, part := range own {
			part := part.(map[string]any)
			if part["uri"] == nil {
				part["uri"] = call.Name
			}
			if part["_meta"] == nil && call.Tool.Meta != nil {
				part["_meta"] = call.Tool.Meta
			}
		}
		return own
	}
	textType := "text/plain"
	if result.IsJSON {
		textType = "application/json"
	}
	parts := []any{}
	add := func(mimeType, key string, data any) {
		part := value.Object{
			{Key: "uri", Value: call.Name}, {Key: "mimeType", Value: cmp.Or(call.Tool.MIMEType, mimeType)}, {Key: key, Value: data},
		}
		// The host of an app takes the page's settings from here.
		if call.Tool.Meta != nil {
			part = append(part, value.Member{Key: "_meta", Value: call.Tool.Meta})
		}
		parts = append(parts, part)
	}
	for _, block := range result.Blocks() {
		switch embedded := value.Members(block.Resource); {
		case block.Text != nil:
			add(textType, "text", *block.Text)
		case block.Data != nil:
			add(block.MIMEType, "blob", block.Data)
		case embedded != nil:
			mimeType, _ := value.Plain(embedded["mimeType"]).(string)
			if embedded["blob"] != nil {
				add(cmp.Or(mimeType, "application/octet-stream"), "blob", embedded["blob"])
			} else {
				add(cmp.Or(mimeType, textType), "text", embedded["text"])
			}
		}
	}
	return parts
}

// allHave reports whether every item is an object with one of the keys.
func allHave(items []any, keys ...string) bool {
	for _, item := range items {
		object, _ := item.(map[string]any)
		found := false
		for _, key := range keys {
			found = found || object[key] != nil
		}
		if !found {
			return false
		}
	}
	return true
}
