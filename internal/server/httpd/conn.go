package httpd

import (
	"net"
	"time"
)

// A writeTimeoutListener drops clients that stop reading. The server's own
// WriteTimeout cannot do that, as it would end every long stream too.
type writeTimeoutListener struct{ net.Listener }

func (l writeTimeoutListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return writeTimeoutConn{conn}, nil
}

// A writeTimeoutConn gives the client stallTimeout to read each 64 KiB.
type writeTimeoutConn struct{ net.Conn }

func (c writeTimeoutConn) Write(data []byte) (written int, err error) {
	const step = 64 << 10
	for written < len(data) && err == nil {
		_ = c.SetWriteDeadline(time.Now().Add(stallTimeout)) // It fails only when Write will.
		var n int
		n, err = c.Conn.Write(data[written:min(written+step, len(data))])
		written += n
	}
	return written, err
}

// CloseWrite lets a refusal reach a client that is still sending.
func (c writeTimeoutConn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}
