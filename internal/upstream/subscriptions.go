package upstream

import (
	"context"
	"encoding/json"
	"maps"
	"sync"

	"github.com/mcptool/mcptool/internal/value"
)

// maxFollowed bounds the resources that one client follows.
const maxFollowed = 1000

// followed counts the updates of the resources that a client follows. It outlasts each session.
type followed struct {
	mu      sync.Mutex
	updates map[string]int
}

// Follow subscribes to a resource, now and on each later connection, and returns how often it has been
// updated since the first time. OnChange is called after each update.
func (c *Client) Follow(ctx context.Context, uri string) (updates int) {
	c.followed.mu.Lock()
	updates = c.followed.updates[uri]
	if c.followed.updates == nil {
		c.followed.updates = map[string]int{}
	}
	if len(c.followed.updates) < maxFollowed {
		c.followed.updates[uri] = updates
	}
	c.followed.mu.Unlock()
	c.mu.Lock()
	live := c.live
	c.mu.Unlock()
	if live != nil {
		live.followAll(ctx)
	}
	return updates
}

// followAll subscribes to the followed resources that this session has not yet.
func (s *session) followAll(ctx context.Context) {
	s.followed.mu.Lock()
	uris := maps.Clone(s.followed.updates)
	s.followed.mu.Unlock()
	if len(uris) == 0 || !declares(s.offer.Capabilities, "resources", "subscribe") {
		return
	}
	for uri := range uris {
		if _, known := s.subscribed.LoadOrStore(uri, true); known {
			continue
		}
		if s.stateless() {
			go s.subscribe(value.Object{{Key: "resourceSubscriptions", Value: []any{uri}}})
		} else {
			_, _ = s.request(ctx, rpcRequest{method: "resources/subscribe", params: value.Object{{Key: "uri", Value: uri}}})
		}
	}
}

// updated counts a notice that a resource has changed.
func (s *session) updated(params json.RawMessage) {
	uri := TextAt(params, "uri")
	s.followed.mu.Lock()
	count, known := s.followed.updates[uri]
	if known {
		s.followed.updates[uri] = count + 1
	}
	s.followed.mu.Unlock()
	if known {
		s.onUpdate()
	}
}
