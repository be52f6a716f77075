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

// An impatientConn gives each write stallTimeout, and spares quick requests two costs of net/http:
//
//   - net/http changes the read deadline seven times in a request. Here the deadline is only
//     noted, and is passed on when there is a read to limit.
//   - To notice a hang-up, net/http reads with no deadline while a handler runs, and ends that read
//     with a deadline in the past. Here such a read first waits hangUpDelay, so most never start.
//     No other read lacks a deadline, as long as newServer sets every read timeout.
type impatientConn struct {
	net.Conn
	writeBy time.Time   // the write deadline that Conn has
	delay   *time.Timer // calls endDelay

	mu       sync.Mutex
	changed  sync.Cond
	delaying bool      // a read is to wait for delay, or for a deadline
	reading  bool      // a read has reached Conn
	wanted   time.Time // the read deadline that net/http last asked for
	readBy   time.Time // the one that Conn has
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
	c.delaying = c.wanted.IsZero()
	if c.delaying {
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
