package http_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestASubscriptionFreesItsPlaceAndLeavesOthersAlone(t *testing.T) {
	const uri = "shop://phase"
	s := testkit.Tools(t, shop+"resources:\n  phase: { uri: "+uri+", expr: $state.phase }\n").ServeHTTP()
	updated, options := make(chan string, 10), testkit.ClientOptions{Version: testkit.WithSessions}
	options.ResourceUpdatedHandler = func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) { updated <- r.Params.URI }
	if err := s.Connect("", options).Subscribe(t.Context(), &mcp.SubscribeParams{URI: uri}); err != nil {
		t.Fatal(err)
	}
	message := func(verb, uri string) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"resources/%s","params":{"uri":%q}}`, verb, uri)
	}
	probe := openSession(s.Visitor, "/mcp")
	hasRoom := func() bool {
		defer s.Do("POST /mcp", message("unsubscribe", "a:probe"), probe)
		return strings.Contains(s.Do("POST /mcp", message("subscribe", "a:probe"), probe).Body, `"result"`)
	}
	wantFreed := func(by string, free func()) {
		t.Helper()
		if hasRoom() {
			t.Fatalf("there is room before %s", by)
		}
		free()
		testkit.Eventually(t, "room after "+by, hasRoom)
	}

	// This leaves one place of the 10,000.
	uris := []string{`"` + uri + `"`}
	for i := range 9998 {
		uris = append(uris, fmt.Sprintf(`"a:%d"`, i))
	}
	listen := strings.Replace(listenToAll, `"toolsListChanged":true`, `"resourceSubscriptions":[`+strings.Join(uris, ",")+`]`, 1)
	stream := s.Open("POST /mcp", listen, "Mcp-Protocol-Version: 2026-07-28", "Mcp-Method: subscriptions/listen")
	defer stream.Body.Close()

	session := openSession(s.Visitor, "/mcp")
	for _, uri := range []string{uri, "a:last", "a:last"} {
		s.Do("POST /mcp", message("subscribe", uri), session).Want(200, `"result"`)
	}
	s.Do("POST /mcp", message("unsubscribe", "a:last"), probe)
	wantFreed("unsubscribing", func() { s.Do("POST /mcp", message("unsubscribe", "a:last"), session) })
	s.Do("POST /mcp", message("subscribe", "a:last"), session)
	wantFreed("the session's end", func() { s.Do("DELETE /mcp", "", session) })
	s.Do("POST /mcp", message("subscribe", "a:last"), probe)
	wantFreed("the stream's end", func() { stream.Body.Close() })

	s.Do("PUT /admin/state", `{"phase":"ready"}`).Want(200)
	if got := receive(t, "the update", updated); got != uri {
		t.Errorf("%s was updated", got)
	}
}
