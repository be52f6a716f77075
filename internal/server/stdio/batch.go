package stdio

import (
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcptool/mcptool/internal/server"
)

// maxBatchAnswer is the size past which a batch's answers so far are written as an array of their own.
const maxBatchAnswer = 16 << 20

// A batch collects the answers to the requests of one line.
type batch struct {
	out *lineWriter

	mu      sync.Mutex // held while writing, so that no more answers gather behind an unread one
	open    int        // answers still to come
	answers [][]byte   // in parts, with a comma before each answer
	bytes   int
}

func (c *connection) acceptBatch(line []byte) {
	items, err := server.SplitBatch(line)
	if err != nil {
		c.refuse(unreadable(line, err), nil)
		return
	}
	if c.version() >= server.FirstWithoutBatches {
		c.refuse(invalidRequest(jsonrpc.ID{}, "MCP has no batches since revision "+server.FirstWithoutBatches), nil)
		return
	}
	group := &batch{out: c.out, open: len(items)}
	for _, item := range items {
		c.accept(item, group)
	}
}

// add counts off one message of the batch, whose answer may be nil, and writes the answers once all are in.
func (b *batch) add(answer jsonrpc.Message) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if answer != nil {
		b.answers = append(b.answers, []byte(","))
		for _, part := range encodeMessage(answer) {
			b.answers = append(b.answers, part)
			b.bytes += len(part)
		}
	}
	b.open--
	if b.answers != nil && (b.open == 0 || b.bytes > maxBatchAnswer) {
		b.answers[0] = []byte("[")
		b.out.writeLine(append(b.answers, []byte("]")), false)
		b.answers, b.bytes = nil, 0
	}
}
