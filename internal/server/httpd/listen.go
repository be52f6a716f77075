package httpd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/mcptool/mcptool/internal/server"
	"github.com/mcptool/mcptool/internal/tool"
)

const (
	headerTimeout = 10 * time.Second
	// requestTimeout covers reading a request. It does not limit a call or a stream.
	requestTimeout = time.Minute
	stallTimeout   = 30 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
	// With server.LastAnswers, drainTimeout fits within the 30 s that Kubernetes allows by default.
	drainTimeout = 25 * time.Second
)

// Listen opens the local listener. A bare port means loopback.
func Listen(address string) (*net.TCPListener, error) {
	if address != "" && strings.Trim(address, "0123456789") == "" {
		address = "127.0.0.1:" + address
	}
	if _, port, err := net.SplitHostPort(address); err != nil || port == "" {
		return nil, fmt.Errorf("--listen takes HOST:PORT, such as 127.0.0.1:3000, not %q", address)
	}
	listener, err := net.Listen("tcp", address)
	const windowsAddressInUse = syscall.Errno(10048)
	if errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, windowsAddressInUse) {
		return nil, fmt.Errorf("%s is already in use; stop the program that has it, or choose another port with --listen", address)
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return nil, fmt.Errorf("cannot listen on %s: %w", address, failure.Err)
	}
	return listener.(*net.TCPListener), nil
}

// IsLoopback reports whether only this machine can reach the listener.
func IsLoopback(listener *net.TCPListener) bool {
	return listener.Addr().(*net.TCPAddr).IP.IsLoopback()
}

// Serve answers on local, and on tunnel unless that is nil, until ctx ends. It
// then takes no more requests and lets running calls finish.
func (h *Server) Serve(ctx context.Context, local *net.TCPListener, tunnel net.Listener) error {
	var servers []*http.Server
	failed := make(chan error, 2)
	start := func(listener net.Listener, via entrance) {
		server := h.newServer(via)
		servers = append(servers, server)
		go func() { failed <- server.Serve(writeTimeoutListener{listener}) }()
	}
	if IsLoopback(local) {
		start(local, viaLoopback)
	} else {
		start(local, viaNetwork)
	}
	if tunnel != nil {
		start(tunnel, viaTunnel)
	}

	var err error
	select {
	case <-ctx.Done():
	case err = <-failed:
		err = fmt.Errorf("the server stopped listening: %w", err)
	}
	h.drain(servers)
	return err
}

func (h *Server) newServer(via entrance) *http.Server {
	var unused unusedConns
	server := &http.Server{
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { h.route(w, r, via) }),
		ConnState:         unused.track,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       requestTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(h.options.Log.Handler(), slog.LevelWarn),
	}
	server.RegisterOnShutdown(unused.close)
	return server
}

func (h *Server) drain(servers []*http.Server) {
	defer h.halt()
	h.stopListening()
	defer time.AfterFunc(time.Second, func() { h.options.Log.Info("waiting for running calls to finish", "at_most", drainTimeout) }).Stop()
	defer time.AfterFunc(drainTimeout, h.halt).Stop()
	ctx, cancel := context.WithTimeout(context.Background(), drainTimeout+server.LastAnswers)
	defer cancel()
	var stopping sync.WaitGroup
	for _, one := range servers {
		stopping.Go(func() {
			if one.Shutdown(ctx) != nil {
				one.Close()
			}
		})
	}
	// Some clients abandon their calls when the stream beside them closes, even with the answer on its way.
	awaitZero(ctx, &h.posts)
	if h.sessions.InUse() > 0 {
		_ = tool.Sleep(ctx, lastAnswerGrace)
	}
	h.endStreams()
	stopping.Wait()
	awaitZero(ctx, h.engine.Errands())
}

func awaitZero(ctx context.Context, count *atomic.Int64) {
	server.Await(ctx, func() bool { return count.Load() <= 0 })
}

// unusedConns are those that have yet to send a request. Browsers and
// connection pools keep some, and Shutdown would wait five seconds for them.
type unusedConns struct{ conns sync.Map }

func (u *unusedConns) track(conn net.Conn, state http.ConnState) {
	if state == http.StateNew {
		u.conns.Store(conn, nil)
	} else if state != http.StateIdle { // An idle one has been active.
		u.conns.Delete(conn)
	}
}

func (u *unusedConns) close() {
	for conn := range u.conns.Range {
		conn.(net.Conn).Close()
	}
}
