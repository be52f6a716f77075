package server

import (
	"net"
	"sync"
	"time"
)

// An impatientListener drops clients that stop reading. The server's own
// WriteTimeout cannot do that, as it would end every long stream too.
type impatientListener struct{ net.Listener }

func (l impatientListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &impatientConn{Conn: conn}, nil
}

// An impatientConn also puts off a read deadline until there is a read to limit.
// net/http changes it seven times in a request, and each change moves a timer.
type impatientConn struct {
	net.Conn
	mu              sync.Mutex
	reading         bool
	wanted, applied time.Time
}

func (c *impatientConn) SetReadDeadline(deadline time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wanted = deadline
	return c.applyDeadline()
}

func (c *impatientConn) Read(into []byte) (int, error) {
	c.setReading(true)
	defer c.setReading(false)
	return c.Conn.Read(into)
}

func (c *impatientConn) setReading(reading bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reading = reading
	_ = c.applyDeadline() // It fails only when Read will.
}

func (c *impatientConn) applyDeadline() error {
	if !c.reading || c.applied.Equal(c.wanted) {
		return nil
	}
	c.applied = c.wanted
	return c.Conn.SetReadDeadline(c.wanted)
}

// SetWriteDeadline leaves that to Write.
func (*impatientConn) SetWriteDeadline(time.Time) error { return nil }

// CloseWrite lets a refusal reach a client that is still sending.
func (c *impatientConn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}

func (c *impatientConn) Write(data []byte) (written int, err error) {
	const step = 64 << 10
	for written < len(data) && err == nil {
		_ = c.Conn.SetWriteDeadline(time.Now().Add(stallTimeout)) // It fails only when Write will.
		var n int
		n, err = c.Conn.Write(data[written:min(written+step, len(data))])
		written += n
	}
	return written, err
}
