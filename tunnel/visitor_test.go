package tunnel

import (
	"errors"
	"net"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/mcptool/mcptool/internal/testkit/tunneltest"
)

func TestAVisitorWhoStopsReadingCanBeDropped(t *testing.T) {
	edge := newEdge(t, tunneltest.Authtoken)
	tunnel, err := Open(t.Context(), Options{Dialer: edge})
	if err != nil {
		t.Fatal(err)
	}
	defer tunnel.Disconnect()
	for want, interrupt := range map[error]func(net.Conn){
		os.ErrDeadlineExceeded: func(conn net.Conn) { _ = conn.SetWriteDeadline(time.Now().Add(50 * time.Millisecond)) },
		net.ErrClosed:          func(conn net.Conn) { time.AfterFunc(50*time.Millisecond, func() { conn.Close() }) },
	} {
		if _, err := edge.Client().Transport.(*http.Transport).DialContext(t.Context(), "tcp", ""); err != nil {
			t.Fatal(err)
		}
		conn, err := tunnel.Accept()
		if err != nil {
			t.Fatal(err)
		}
		ended := make(chan error, 1)
		go func() {
			interrupt(conn)
			_, err := conn.Write(make([]byte, 8<<20))
			conn.Close()
			ended <- err
		}()
		eventually(t, "the write to end", func() bool { return len(ended) > 0 })
		if err := <-ended; !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
