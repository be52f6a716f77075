package mock

import "github.com/mcptool/mcptool/internal/config"

// Key declares a tool of this kind.
var Key = config.KindKey[[]*Case]{Name: Kind.Name, Doc: "canned answers. The first case whose when holds answers."}

// A Case is one answer of a mock.
type Case struct {
	config.Decl `stray:"to answer with an object, put it under result; a case has only"`

	When      config.String            `key:"when" doc:"An expression: this case answers if it is true."`
	Result    *config.Node             `key:"result,short" doc:"The answer. Its strings may hold templates."`
	Error     config.String            `key:"error" doc:"Fails with this message. May hold templates."`
	File      config.String            `key:"file" doc:"Answers with this file, as text, image, audio or blob."`
	Fault     *Fault                   `key:"fault" doc:"Fails in the protocol, not with a result."`
	Sequence  []*Case                  `key:"sequence" doc:"Cases that answer in turn. The last one repeats."`
	Ask       config.Map[*Question]    `key:"ask" doc:"Requests to put to the client first, by key. Templates read their results in $answers."`
	Delay     config.Duration          `key:"delay" doc:"How long to wait before answering."`
	Progress  config.Count             `key:"progress" doc:"How many progress notifications to send during the delay."`
	SetState  config.Map[*config.Node] `key:"set_state" doc:"Values to merge into $state before answering. null removes a key. Its strings may hold templates."`
	Unchecked config.Bool              `key:"unchecked" doc:"true sends the result even if it breaks output_schema."`
}

// A Fault is a mock's failure outside any result.
type Fault struct {
	config.Decl
	Kind       config.String   `key:"kind,short" enum:"drop,hang,garbage,forget_session" doc:"What happens in place of an answer."`
	HTTP       config.Count    `key:"http" doc:"An HTTP status, from 400 to 599."`
	RetryAfter config.Duration `key:"retry_after" doc:"With http: the Retry-After header."`
	RPC        *config.Node    `key:"rpc" doc:"The code of a JSON-RPC error, such as -32603."`
	Message    config.String   `key:"message" doc:"The error's message."`
}

// A Question is one request of a mock to its client.
type Question struct {
	config.Decl
	Method config.String `key:"method,required" enum:"elicitation/create,sampling/createMessage,roots/list" doc:"The MCP method."`
	Params *config.Node  `key:"params" doc:"Its params. Their strings may hold templates."`
}
