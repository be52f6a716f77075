package gateway

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

// serveUnnumbered refuses every notification, and the tool bad, with an error that has no ID.
// The tool slow is answered after the message that follows it.
func serveUnnumbered() {
	const refusal = `{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"cannot read that"}}`
	var slow json.RawMessage
	answer := func(id json.RawMessage, result string) {
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", id, result)
	}
	const done = `{"content":[{"type":"text","text":"done"}]}`
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct{ Name string }
		}
		_ = json.Unmarshal(in.Bytes(), &request)
		earlier := slow
		slow = nil
		switch request.Method + request.Params.Name {
		case "initialize":
			answer(request.ID, `{"protocolVersion":"2025-06-18"}`)
		case "tools/list":
			answer(request.ID, `{"tools":[{"name":"good"},{"name":"bad"},{"name":"slow"},{"name":"never"}]}`)
		case "tools/callgood":
			answer(request.ID, done)
		case "tools/callslow", "tools/callnever":
			if request.Params.Name == "slow" {
				slow = request.ID
			}
			_ = os.WriteFile(request.Params.Name, nil, 0o600)
		default:
			fmt.Println(refusal)
		}
		if earlier != nil {
			answer(earlier, done)
		}
	}
}

func TestAnErrorWithNoIDFailsOnlyTheCallThatItMeans(t *testing.T) {
	t.Parallel()
	p := fronting(t, "command: FAKE(unnumbered), timeout: 1h")
	c := p.Serve()
	c.WantError("up__bad", "", "cannot read that")

	arrived := func(name string) {
		testkit.Eventually(t, name+" to arrive", func() bool { return os.Remove(p.Path(name)) == nil })
	}
	var calls sync.WaitGroup
	calls.Go(func() { c.Want("up__slow", "", "done") })
	arrived("slow")
	c.WantError("up__bad", "", "cannot read that")
	calls.Wait()

	// The refusal of a cancellation comes while another call is the only one open.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	calls.Go(func() { _, _ = c.CallTool(ctx, &mcp.CallToolParams{Name: "up__never"}) })
	arrived("never")
	calls.Go(func() { c.Want("up__slow", "", "done") })
	arrived("slow")
	cancel()
	calls.Wait()

	c.Want("up__good", "", "done")
	c.WantError("up__bad", "", "cannot read that")
}
