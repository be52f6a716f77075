package upstream

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcptool/mcptool/internal/value"
	"github.com/mcptool/mcptool/internal/wire"
)

// farewellTimeout bounds messages that nobody waits for, such as a cancellation.
const farewellTimeout = 2 * time.Second

// A link carries messages to one server, and hands what comes back to session.receive.
type link interface {
	// send delivers m. Its error is a notDelivered only if the server cannot have acted on m.
	send(ctx context.Context, m *outgoing) error
	// close releases the link once the session has ended.
	close()
}

// notDelivered marks the failure of a message that is safe to send again on a new session.
type notDelivered struct{ error }

func (e notDelivered) Unwrap() error { return e.error }

func undelivered(err error) bool {
	_, ok := errors.AsType[notDelivered](err)
	return ok
}

// A tooLargeError stands for a message that was not read.
type tooLargeError struct{ limit int }

func (e tooLargeError) Error() string {
	return fmt.Sprintf("its answer is larger than %d bytes (limits.response raises this)", e.limit)
}

func isTooLarge(err error) bool { return errors.As(err, &tooLargeError{}) }

// An outgoing is one encoded message.
type outgoing struct {
	id      int // 0 unless it is a request
	method  string
	data    []byte
	headers map[string]string // what revision 2026-07-28 repeats outside the body
	hangUp  func()            // set by a link on which each request has a stream of its own
}

// Progress is one report on a running call.
type Progress struct {
	Progress float64 `json:"progress"`
	Total    float64 `json:"total"`
	Message  string  `json:"message"`
}

type request struct {
	method     string
	params     value.Object
	meta       value.Object
	headers    map[string]string
	onProgress func(Progress)
}

type answer struct {
	result json.RawMessage
	err    error
}

type waiter struct {
	answer   chan answer
	progress chan Progress
	lasting  bool // a subscription, which is not meant to be answered
}

// A session is one connection's JSON-RPC. The SDK's client is not used for it because that
// decodes results into its own types, which rounds large integers and refuses unknown content.
type session struct {
	link         link
	version      string // mcptool's own
	toolsChanged chan struct{}
	// ctx ends with the session, and its cause says why.
	ctx context.Context
	end context.CancelCauseFunc
	// usable ends when the session takes no more requests, though some may still be answered.
	usable    context.Context
	stopUsing context.CancelCauseFunc
	farewells sync.WaitGroup
	// refused is the method of the latest request that the server made in vain.
	refused atomic.Pointer[string]

	mu         sync.Mutex
	protocol   string
	lastID     int
	waiting    map[int]waiter
	unnumbered unnumbered
}

func newSession(lifetime context.Context, version string) *session {
	s := &session{version: version, toolsChanged: make(chan struct{}, 1), waiting: map[int]waiter{}}
	s.ctx, s.end = context.WithCancelCause(lifetime)
	s.usable, s.stopUsing = context.WithCancelCause(s.ctx)
	return s
}

// retire ends the session once the requests under way have learnt their own fate.
func (s *session) retire(why error) {
	s.stopUsing(why)
	s.settle(0, answer{})
}

// request sends r and waits for its result. An error that the server sent is a *jsonrpc.Error.
func (s *session) request(ctx context.Context, r request) (json.RawMessage, error) {
	w := waiter{answer: make(chan answer, 1), lasting: r.method == methodListen}
	if r.onProgress != nil {
		w.progress = make(chan Progress, 256)
	}
	s.mu.Lock()
	s.lastID++
	id := s.lastID
	s.waiting[id] = w
	s.mu.Unlock()
	defer s.settle(id, answer{})
	if s.usable.Err() != nil {
		return nil, notDelivered{context.Cause(s.usable)}
	}
	m, err := s.encode(id, r)
	if err != nil {
		return nil, err
	}
	if err := s.link.send(ctx, m); err != nil {
		if statusOf(err) == 0 && !undelivered(err) {
			s.abandon(m)
		}
		return nil, err
	}
	for {
		select {
		case progress := <-w.progress:
			r.onProgress(progress)
		case a := <-w.answer:
			for len(w.progress) > 0 {
				r.onProgress(<-w.progress)
			}
			if errors.Is(a.err, errNoAnswer) {
				s.abandon(m)
			}
			return a.result, a.err
		case <-s.ctx.Done():
			if len(w.answer) == 0 {
				// Not wrapped: whatever ended the session, this request was delivered.
				return nil, errors.New(context.Cause(s.ctx).Error())
			}
		case <-ctx.Done():
			s.abandon(m)
			return nil, ctx.Err()
		}
	}
}

func (s *session) encode(id int, r request) (*outgoing, error) {
	if r.onProgress != nil {
		r.meta = append(r.meta, value.Member{Key: "progressToken", Value: id})
	}
	if s.stateless() {
		r.meta = append(r.meta, s.introduction()...)
	}
	if len(r.meta) > 0 {
		r.params = append(r.params, value.Member{Key: "_meta", Value: r.meta})
	}
	message := append(make(value.Object, 0, 4), value.Member{Key: "jsonrpc", Value: "2.0"})
	if id != 0 {
		message = append(message, value.Member{Key: "id", Value: id})
	}
	message = append(message, value.Member{Key: "method", Value: r.method}, value.Member{Key: "params", Value: r.params})
	data, err := value.Append(make([]byte, 0, 256), message)
	return &outgoing{id: id, method: r.method, data: data, headers: r.headers}, err
}

func (s *session) notify(ctx context.Context, method string, params value.Object) error {
	m, err := s.encode(0, request{method: method, params: params})
	if err != nil {
		return err
	}
	return s.tell(ctx, m)
}

// tell sends a message that expects no answer.
func (s *session) tell(ctx context.Context, m *outgoing) error {
	s.mu.Lock()
	s.raiseDoubt()
	s.mu.Unlock()
	return s.link.send(ctx, m)
}

// abandon tells the server to stop a call whose answer nobody will get.
func (s *session) abandon(m *outgoing) {
	if m.hangUp != nil {
		m.hangUp()
	}
	if m.method != methodCall {
		return
	}
	s.farewells.Go(func() {
		ctx, cancel := context.WithTimeout(s.ctx, farewellTimeout)
		defer cancel()
		_ = s.notify(ctx, methodCancelled, value.Object{{Key: "requestId", Value: m.id}})
	})
}

// settle ends a request that the server has not answered, unless it has ended already.
func (s *session) settle(id int, a answer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, open := s.waiting[id]; open {
		s.raiseDoubt()
	}
	s.deliver(id, a)
}

// deliver wakes the request, if it still waits. The caller holds the lock.
func (s *session) deliver(id int, a answer) {
	if w, ok := s.waiting[id]; ok {
		delete(s.waiting, id)
		w.answer <- a
	}
	if len(s.waiting) == 0 && s.usable.Err() != nil {
		s.end(context.Cause(s.usable))
	}
}

func (s *session) awaits(id int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, ok := s.waiting[id]
	return ok
}

// receive takes one message, whose memory must not be used again. It reports whether that was JSON-RPC at all.
func (s *session) receive(data []byte) bool {
	if !utf8.Valid(data) {
		data = bytes.ToValidUTF8(data, []byte("\uFFFD"))
	}
	m, err := wire.Decode(data)
	var refusal *jsonrpc.Error
	if m.Error != nil {
		err = json.Unmarshal(m.Error, &refusal)
	}
	switch {
	case errors.Is(err, value.ErrTooDeep):
		return s.failUnreadable(wire.Identify(data), fmt.Errorf("its answer is nested more than %d deep", value.MaxDepth))
	case err != nil:
		return s.failUnreadable(wire.Identify(data), errors.New("its answer is not valid JSON-RPC"))
	case m.Method == "" && refusal != nil:
		s.answered(ownID(m.ID), answer{err: refusal})
	case m.Method == "":
		s.answered(ownID(m.ID), answer{result: m.Result})
	case len(m.ID) > 0:
		go s.reply(m)
	case m.Method == "notifications/progress":
		s.progress(m.Params)
	case m.Method == "notifications/tools/list_changed", m.Method == "notifications/subscriptions/acknowledged":
		s.relist()
	}
	return true
}

// ownID reads an ID or token that this session made. Some servers return it as a string.
func ownID(raw []byte) int {
	id, _ := strconv.Atoi(string(bytes.Trim(raw, `"`)))
	return id
}

func (s *session) relist() {
	select {
	case s.toolsChanged <- struct{}{}:
	default:
	}
}

// progress drops what a slow caller has no room for, as waiting would hold up every other call.
func (s *session) progress(params []byte) {
	var report struct {
		Progress
		Token json.RawMessage `json:"progressToken"`
	}
	if json.Unmarshal(params, &report) != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case s.waiting[ownID(report.Token)].progress <- report.Progress:
	default:
	}
}

// failUnreadable fails the request that an unreadable message answers, and reports whether it answers one.
func (s *session) failUnreadable(message wire.Identity, why error) bool {
	id := ownID(fmt.Append(nil, message.ID.Raw()))
	if !message.IsResponse || id == 0 {
		return false
	}
	s.answered(id, answer{err: why})
	return true
}
