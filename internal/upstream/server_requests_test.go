package upstream

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
)

// A deafLink takes no message until it is opened.
type deafLink struct {
	opened chan struct{}
	sent   []string
}

func (l *deafLink) send(_ context.Context, m *outgoing) error {
	<-l.opened
	l.sent = append(l.sent, string(m.data))
	return nil
}

func (*deafLink) close() {}

func TestRepliesToAServerThatReadsNothingAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, l := newSession(t.Context(), "test"), &deafLink{opened: make(chan struct{})}
		s.link = l
		ask := func(id any, method string) {
			s.receive(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%v,"method":%q}`, id, method))
		}
		ask(`"`+strings.Repeat("x", maxRequestID)+`"`, "ping")
		ask(0, "ping")
		synctest.Wait()
		for id := range 5000 {
			ask(id, []string{"ping", "roots/list"}[id%2])
		}
		close(l.opened)
		synctest.Wait()
		ask(`"later"`, "ping")
		synctest.Wait()
		if len(l.sent) != maxQueuedReplies+2 || l.sent[len(l.sent)-1] != `{"jsonrpc":"2.0","id":"later","result":{}}` {
			t.Errorf("%d replies were sent, the last of them %s", len(l.sent), l.sent[len(l.sent)-1])
		}
	})
}

func TestAProgressReportLosesAMessageThatIsTooLong(t *testing.T) {
	s, _ := scripted(t, sessionRevision)
	s.waiting[1] = waiter{progress: make(chan Progress, 1)}
	s.progress(fmt.Appendf(nil, `{"progressToken":1,"progress":2,"message":%q}`, strings.Repeat("x", maxProgressMessage+1)))
	if got := <-s.waiting[1].progress; got != (Progress{Progress: 2}) {
		t.Errorf("got %.40v", got)
	}
}
