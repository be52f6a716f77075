package upstream

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// A pulsedLink takes every message, and answers only the method that it is told to.
type pulsedLink struct {
	pulse
	answers string
}

func (l *pulsedLink) send(ctx context.Context, m *outgoing) error {
	l.sending(ctx, m)
	if m.method == l.answers {
		l.heard([]byte(`{"jsonrpc":"2.0","id":9,"result":{}}`))
	} else {
		l.heard([]byte(`{"jsonrpc":"2.0","method":"notifications/message"}`))
	}
	return nil
}

func (*pulsedLink) close() {}

func TestWhenASilentChildIsGivenUp(t *testing.T) {
	const never = 24 * time.Hour
	type call struct{ at, timeout, cancelled time.Duration }
	brief := call{0, time.Second, never}
	for name, c := range map[string]struct {
		answers string
		calls   []call
		want    time.Duration
	}{
		"it answers nothing":           {"", []call{brief}, 12 * time.Second},
		"it answers the ping":          {methodPing, []call{brief}, never},
		"it answers only a listing":    {methodList, []call{brief}, never},
		"a long call is still open":    {"", []call{{0, time.Hour + time.Second/2, never}, {time.Second, time.Second, never}}, time.Hour + time.Second},
		"a long call was cancelled":    {"", []call{{0, time.Hour, time.Second}}, time.Hour},
		"calls come in after the ping": {"", []call{brief, {5 * time.Second, time.Hour, never}}, 12 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			s, _ := scripted(t, sessionRevision)
			s.link = &pulsedLink{pulse: pulse{session: s}, answers: c.answers}
			start := time.Now()
			for _, call := range c.calls {
				time.AfterFunc(call.at, func() {
					ctx, cancel := context.WithTimeout(s.ctx, call.timeout)
					defer cancel()
					defer time.AfterFunc(call.cancelled, cancel).Stop()
					_, _ = s.request(ctx, rpcRequest{method: methodCall})
				})
			}
			select {
			case <-s.ctx.Done():
			case <-time.After(never):
			}
			if took := time.Since(start); took != c.want || errors.Is(context.Cause(s.ctx), errDeaf) != (c.want != never) {
				t.Errorf("%s: after %s, %v", name, took, context.Cause(s.ctx))
			}
		})
	}
}
