package server

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/schema"
	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/value"
)

// Without sessions, a server asks by answering "input required", and the client sends the request again with
// the answers. The call is suspended in between and never run twice, so its writes happen once. The requestState
// that the client holds is only a random name for the round, valid for the same view and the same request.

const (
	answerTimeout = 10 * time.Minute // how long a call waits for a client to answer
	replayGrace   = time.Minute      // how long a finished round can be sent again for the same outcome
	maxRounds     = 1000             // how many one view remembers at once
)

// A reply is what a request carries from an earlier round.
type reply struct {
	state   string
	answers mcp.InputResponseMap
}

// A step is how far a call got: to its result, or to a round of questions.
type step struct {
	call   *tool.Call
	result *tool.Result

	state     string
	questions mcp.InputRequestMap
}

func (s *step) inputRequired() (mcp.Result, error) {
	body, err := json.Marshal(map[string]any{"content": []any{}, "requestState": s.state, "inputRequests": s.questions})
	if err != nil {
		return nil, err
	}
	return &encoded{body: body, resultType: "input_required"}, nil
}

// A leg is the part of a call that runs up to its next step. Any number of requests can wait for it to end.
type leg struct {
	ended chan struct{}
	step  step
}

func newLeg() *leg { return &leg{ended: make(chan struct{})} }

func (l *leg) hasEnded() bool {
	select {
	case <-l.ended:
		return true
	default:
		return false
	}
}

// A round is one set of questions. Once they are answered the call resumes, and a client
// that repeats its answers gets the same outcome without running anything again.
type round struct {
	conversation *conversation
	state        string
	next         *leg          // the part of the call that follows the answers
	answered     chan struct{} // closed when nothing is missing

	mu      sync.Mutex
	missing mcp.InputRequestMap
	answers mcp.InputResponseMap
}

// take records the answers that were still missing, and returns the questions that remain.
func (r *round) take(given mcp.InputResponseMap) (mcp.InputRequestMap, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, question := range r.missing {
		if given[key] == nil {
			continue
		}
		if err := checkAnswer(question, given[key]); err != nil {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("inputResponses[%q]: %v", key, err)}
		}
		r.answers[key] = given[key]
		delete(r.missing, key)
		if len(r.missing) == 0 {
			close(r.answered)
		}
	}
	return maps.Clone(r.missing), nil
}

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

// rounds holds one view's rounds by their requestState.
type rounds struct {
	mu      sync.Mutex
	byState map[string]*round
}

func (r *rounds) add(added *round) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byState == nil {
		r.byState = map[string]*round{}
	}
	if len(r.byState) >= maxRounds {
		maps.DeleteFunc(r.byState, func(_ string, old *round) bool { return old.next.hasEnded() })
	}
	if len(r.byState) >= maxRounds {
		return tool.Errorf(tool.Refused, "%d calls are waiting for this client's answers already", maxRounds)
	}
	added.state = rand.Text()
	r.byState[added.state] = added
	return nil
}

func (r *rounds) get(state string) *round {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byState[state]
}

func (r *rounds) forgetLater(state string) {
	time.AfterFunc(replayGrace, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.byState, state)
	})
}

// converse starts or resumes a call, and returns when it has a result or questions.
func (p *Endpoint) converse(ctx context.Context, call *tool.Call, peer *client, given reply) (*step, error) {
	if given.state == "" {
		running, cancel := context.WithCancel(context.WithoutCancel(ctx))
		first := newLeg()
		c := &conversation{rounds: &p.rounds, call: call, cancel: cancel, early: given.answers, leg: first, peer: peer, request: ctx}
		call.Client = c
		go func() {
			defer context.AfterFunc(p.life, cancel)()
			result := p.engine.Call(running, call)
			cancel()
			c.finish(result)
		}()
		return c.await(ctx, first)
	}
	round := p.rounds.get(given.state)
	if round == nil || !sameRequest(round.conversation.call, call) {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "requestState is not valid for this request, or has expired: start again without it"}
	}
	round.conversation.follow(ctx, peer)
	missing, err := round.take(given.answers)
	if err != nil {
		return nil, err
	}
	if len(missing) > 0 && !round.next.hasEnded() {
		return &step{state: round.state, questions: missing}, nil
	}
	return round.conversation.await(ctx, round.next)
}

func sameRequest(a, b *tool.Call) bool {
	first, _ := value.DecodeObject(a.Raw) // The engine has decoded it once already.
	again, err := value.DecodeObject(b.Raw)
	return err == nil && a.Class == b.Class && a.Name == b.Name && value.Equal(first, again)
}
