package upstream

import (
	"encoding/json"
	"testing"
)

func TestAListingHoldsWhatIsWantedAndRoundTrips(t *testing.T) {
	s, link := scripted(t, sessionRevision,
		`"result":{"tools":[{"name":"t", "description":"<b>", "inputSchema":{"maximum":9007199254740993}}]}`,
		`"result":{"resources":[{"uri":"a:1"},{"name":"no URI"}],"nextCursor":"2"}`,
		`"result":{"resources":[{"uri":"a:1"},{"uri":"a:2"}]}`,
		`"error":{"code":-32603,"message":"no templates today"}`)
	s.wants = Wants{Resources: true, Skills: true}
	s.offer = serverOffer{Instructions: "Be brief", Capabilities: []byte(`{"prompts":{}, "resources":{"subscribe":false}}`)}
	listing, err := s.list(t.Context())
	if err != nil || len(link.sent) != 4 || len(listing.Resources) != 2 || listing.Can("resources", "subscribe") {
		t.Fatalf("%+v, %v, after %v", listing, err, link.sent)
	}
	stored, _ := json.Marshal(listing)
	var again *Listing
	if err := json.Unmarshal(stored, &again); err != nil || !again.Equal(listing) || again.Tools[0].Description != "<b>" || again.Equal(nil) {
		t.Errorf("%s came back as %+v, %v", stored, again, err)
	}
}
