package engine

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/value"
)

// checkAnswer validates an answer and fills in a form's defaults. The SDK does that only in a session.
func checkAnswer(question mcp.InputRequest, answer mcp.InputResponse) error {
	switch question := question.(type) {
	case *mcp.ElicitParams:
		result, ok := answer.(*mcp.ElicitResult)
		if !ok || !slices.Contains([]string{"accept", "decline", "cancel"}, result.Action) {
			return errors.New("an elicitation's result has the action accept, decline or cancel")
		}
		if result.Action != "accept" || question.RequestedSchema == nil {
			return nil
		}
		form, err := json.Marshal(question.RequestedSchema)
		if err != nil {
			return err
		}
		content, err := json.Marshal(result.Content)
		if err == nil {
			result.Content, err = value.DecodeObject(content)
		}
		if err != nil {
			return err
		}
		return schema.FromJSON(form).Check(result.Content, "field")
	case *mcp.ListRootsParams:
		if _, ok := answer.(*mcp.ListRootsResult); !ok {
			return errors.New("the result of roots/list has roots")
		}
	default:
		if _, ok := answer.(*mcp.CreateMessageWithToolsResult); !ok {
			return errors.New("the result of sampling has a role and content")
		}
	}
	return nil
}
