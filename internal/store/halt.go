package store

import (
	"io"
	"sync"

	"github.com/ncruces/go-sqlite3"
)

// SQLite looks for an interrupt only between functions, and one such as trim of megabytes by
// megabytes runs for hours. But each connection has a memory of its own. Once that is closed to
// access, the statement faults at its next step, and the connection is dropped as if its process
// had died: a case that SQLite is built to survive.

// An instance is the copy of SQLite that serves one connection.
type instance struct {
	memory []byte
	// Close frees the memory, the files and their locks, and runs none of SQLite's code.
	io.Closer
}

// instanceOf poses as an extension, since the driver shows the instance to nothing else.
func instanceOf(c *sqlite3.Conn) (found instance, err error) {
	//nolint:staticcheck // the method that replaces it needs Go 1.27
	err = sqlite3.ExtensionInit(c, func(env *sqlite3.ExtEnv) emptyExtension {
		found = instance{env.Buf[:cap(env.Buf)], env.Wrapper}
		return emptyExtension{}
	}, func() (_, _, _, _ int64) { return })
	return found, err
}

type emptyExtension struct{}

func (emptyExtension) Xsqlite3_extension_init(_, _, _ int32) int32 { return 0 }

// A brake halts one statement from outside. The goroutine that runs it must set debug.SetPanicOnFault.
type brake struct {
	mu   sync.Mutex
	conn *conn
}

// fit names the connection while the statement runs on it, and then nil.
func (b *brake) fit(c *conn) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.conn = c
}

func (b *brake) pull() (halted bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.conn == nil {
		return false
	}
	b.conn.halted = revoke(b.conn.instance.memory)
	return b.conn.halted
}
