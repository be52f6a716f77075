package server

import (
	"net"
	"os"
	"sync"
	"time"
)

const (
	// hangUpDelay is how long a request runs before its client is watched for a hang-up.
	hangUpDelay = 10 * time.Millisecond
	// deadlineSlack is how far off a deadline may be, to save moving it.
	deadlineSlack = 100 * time.Millisecond
)

// An impatientListener drops clients that stop reading. The server's own
// WriteTimeout cannot do that, as it would end every long stream too.
type impatientListener struct{ net.Listener }

func (l impatientListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &impatientConn{Conn: conn}
	c.changed.L = &c.mu
	c.delay = time.AfterFunc(hangUpDelay, c.endDelay)
	return c, nil
}

// An impatientConn also spares quick requests two habits of net/http. That changes the read deadline
// seven times in each, which here waits until there is a read to limit. And it starts a read with no
// deadline to notice a hang-up, and ends it with one in the past, which here is first held back.
type impatientConn struct {
	net.Conn
	writeBy time.Time
	delay   *time.Timer

	mu                sync.Mutex
	changed           sync.Cond
	delaying, reading bool
	wanted, readBy    time.Time
}

func (c *impatientConn) SetReadDeadline(deadline time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wanted = deadline
	c.changed.Signal()
	return c.limitRead()
}

func (c *impatientConn) limitRead() error {
	if !c.reading || c.readBy.Sub(c.wanted).Abs() < deadlineSlack {
		return nil
	}
	c.readBy = c.wanted
	return c.Conn.SetReadDeadline(c.wanted)
}

func (c *impatientConn) Read(into []byte) (int, error) {
	if err := c.startRead(); err != nil {
		return 0, err
	}
	defer c.endRead()
	return c.Conn.Read(into)
}

func (c *impatientConn) startRead() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.delaying = c.wanted.IsZero(); c.delaying {
		c.delay.Reset(hangUpDelay)
	}
	for c.delaying && c.wanted.IsZero() {
		c.changed.Wait()
	}
	if !c.wanted.IsZero() && time.Until(c.wanted) <= 0 {
		return os.ErrDeadlineExceeded
	}
	c.reading = true
	_ = c.limitRead() // It fails only when Read will, and that says whether the stream ended.
	return nil
}

func (c *impatientConn) endDelay() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.delaying = false
	c.changed.Signal()
}

func (c *impatientConn) endRead() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reading = false
}

// SetWriteDeadline leaves that to Write.
func (*impatientConn) SetWriteDeadline(time.Time) error { return nil }

func (c *impatientConn) Write(data []byte) (written int, err error) {
	const step = 64 << 10
	for written < len(data) && err == nil {
		if time.Until(c.writeBy) < stallTimeout-deadlineSlack {
			c.writeBy = time.Now().Add(stallTimeout)
			_ = c.Conn.SetWriteDeadline(c.writeBy) // It fails only when Write will.
		}
		var n int
		n, err = c.Conn.Write(data[written:min(written+step, len(data))])
		written += n
	}
	return written, err
}

// CloseWrite lets a refusal reach a client that is still sending.
func (c *impatientConn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}
