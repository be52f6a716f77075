//go:build integration && linux

package sandbox

import (
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/mcptool/mcptool/internal/testkit"
)

// A site is a server on this machine that counts its requests.
type site struct {
	*httptest.Server
	host     string
	requests atomic.Int32
}

func (s setting) site(body string, start func(http.Handler) *httptest.Server) *site {
	made := &site{}
	made.Server = start(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		made.requests.Add(1)
		_, _ = io.WriteString(w, body)
	}))
	s.Cleanup(made.Close)
	made.host = fmt.Sprint("localhost:", made.Listener.Addr().(*net.TCPAddr).Port)
	return made
}

// These fetch a URL through the proxy, and past it.
const byProxy, directly = "curl -fsS --noproxy '' ", "curl -fsS --noproxy '*' "

func (s setting) wantNoted(c *testkit.Client, script string, parts ...string) {
	s.Helper()
	ran := c.Shell(script)
	for _, part := range parts {
		if ran.Succeeded() || !strings.Contains(ran.Note, part) {
			s.Errorf("want a failure with the note %q: %+v", part, ran)
		}
	}
}

func TestOnlyListedHostsAreReached(t *testing.T) {
	eachSetting(t, func(s setting) {
		listed, other := s.site("listed", httptest.NewTLSServer), s.site("other", httptest.NewServer)
		authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: listed.Certificate().Raw}))
		p := s.project(testkit.Files{"../home/company.pem": authority, "tools.yaml": fmt.Sprintf(`
run_command: { network: [%q] }
tools:
  same: { command: [curl, -fsS, %q] }
  own: { command: { argv: [curl, -fsS, %q], network: %q } }
  none: { command: { argv: [curl, -fsS, %[2]q], network: false } }`, listed.host, listed.URL, other.URL, other.host)})
		p.Env = append(p.Env, "CURL_CA_BUNDLE="+p.Home+"/company.pem")
		c := s.serve(p)
		for _, fetch := range []string{byProxy, directly} {
			s.wantOutput(c, fetch+listed.URL, "listed")
			s.wantNoted(c, fetch+other.URL, `add network: ["`+other.host+`"] under run_command`)
		}
		if other.requests.Load() > 0 {
			s.Error("a host that is not listed was reached")
		}
		// Fast open would connect with no call of connect.
		c.Shell(`/usr/bin/python3 -c 'import socket; s = socket.socket(); s.sendto(b"GET / HTTP/1.0\r\n\r\n", socket.MSG_FASTOPEN, ("127.0.0.1", ` + other.host[len("localhost:"):] + `)); s.recv(1)'`)
		if other.requests.Load() > 0 {
			s.Error("fast open went round the list")
		}
		c.Want("same", "", "listed")
		c.Want("own", "", "other")
		c.WantError("none", "", "under the command of none")
	})
}

func TestNoDatagramLeaves(t *testing.T) {
	eachSetting(t, func(s setting) {
		listener, err := net.ListenPacket("udp", "127.0.0.1:0")
		s.must(err)
		defer listener.Close()
		for _, network := range []string{"false", "true"} {
			c := s.serve(s.project(testkit.Files{"tools.yaml": "run_command: { network: " + network + " }"}))
			c.Shell(fmt.Sprintf("bash -c 'printf %s >/dev/udp/127.0.0.1/%d'", network, listener.LocalAddr().(*net.UDPAddr).Port))
		}
		first := make([]byte, 16)
		if n, _, err := listener.ReadFrom(first); err != nil || string(first[:n]) != "true" {
			s.Errorf("the first to arrive is %q: %v", first[:n], err)
		}
	})
}

func TestTheNetworkIsClosedUntilTheOwnerOpensIt(t *testing.T) {
	eachSetting(t, func(s setting) {
		one, two := s.site("one", httptest.NewServer), s.site("two", httptest.NewServer)
		for _, test := range []struct {
			file  string
			found bool
			flags []string
			want  string
		}{
			{"run_command:", false, nil, ""},
			{"run_command: { network: true }", false, nil, "onetwo"},
			{"run_command: { network: true }", true, nil, ""},
			{fmt.Sprintf("run_command: { network: [%q] }", one.host), true, nil, ""},
			{"run_command: { network: true }", true, []string{"--network", two.host}, "two"},
			{"run_command:", false, []string{"--network", two.host}, "two"},
			{"run_command: { network: false }", false, []string{"--network", two.host}, ""},
			{fmt.Sprintf("run_command: { network: [%q, %q] }", one.host, two.host), false, []string{"--network", one.host}, "one"},
		} {
			serve := s.serve
			if test.found {
				serve = s.serveFound
			}
			c := serve(s.project(testkit.Files{"tools.yaml": test.file}), test.flags...)
			if ran := c.Shell(directly + one.URL + ";" + byProxy + two.URL); ran.Stdout != test.want {
				s.Errorf("%+v: %+v", test, ran)
			}
		}
	})
}

const devServer = `exec /usr/bin/python3 -u -c '
import http.server, socketserver, sys
socketserver.TCPServer.allow_reuse_address = True
server = socketserver.TCPServer(("", int(sys.argv[1])), http.server.SimpleHTTPRequestHandler)
print(server.server_address[1], "is ready"); server.serve_forever()' `

func TestEachCallerHasItsOwnHomeTempAndServers(t *testing.T) {
	eachSetting(t, func(s setting) {
		if s.user != os.Getuid() {
			s.Skip("the tokens are made by the user who runs the test")
		}
		p := s.project(testkit.Files{"tools.yaml": "run_command: { include: [w], read: [/] }", "w/f": "served"})
		token := func(name string) string { return strings.TrimSpace(p.Run("token", "create", name).Want(0).Stdout) }
		adas, bobs := token("ada"), token("bob")
		server := p.ServeHTTP()
		connect := func(token string) *testkit.Client { return server.As(token).Connect("", testkit.ClientOptions{}) }
		ada, bob := connect(adas), connect(bobs)
		paths := ada.Shell(`echo SECRET | tee ~/f $TMPDIR/f >/dev/null; printf '%s ' ~/f $TMPDIR/f`).Stdout
		port, _, _ := strings.Cut(ada.AwaitOutput(ada.StartJob(devServer+"0"), "ready"), " ")
		peek := "cat ~/f $TMPDIR/f " + paths + ";" + directly + "localhost:" + port + "/f"
		s.wantOutput(ada, peek, strings.Repeat("SECRET\n", 4)+"served")
		if ran := bob.Shell(peek); ran.Stdout != "" {
			s.Errorf("another caller reached: %+v", ran)
		}
		server.Stop()
		server = p.ServeHTTP()
		s.wantOutput(connect(adas), "cat ~/f; test ! -e $TMPDIR/f", "SECRET")
		server.Stop()
		p.Run("token", "revoke", "ada").Want(0)
		heir := token("ada")
		server = p.ServeHTTP()
		s.wantOutput(connect(heir), "test ! -e ~/f", "")
	})
}

func TestSlashTmpLastsUnderBubblewrap(t *testing.T) {
	eachSetting(t, func(s setting) {
		c := s.serve(s.project(testkit.Files{"tools.yaml": "run_command:"}))
		name := fmt.Sprint("/tmp/kept-", os.Getpid())
		c.Shell("echo kept >" + name)
		if _, err := os.Stat(name); err == nil || (c.Shell("cat "+name).Stdout == "kept\n") != (s.mechanism == "bubblewrap") {
			s.Error("/tmp is the machine's, or did not last")
		}
	})
}

// Before ABI 9, Landlock cannot tell a command's own socket from the session bus, so it gets neither.
func TestACommandsOwnUnixSocket(t *testing.T) {
	const program = `import os, socket
try:
    a = socket.socket(socket.AF_UNIX)
except PermissionError:
    print("refused")
else:
    a.bind(os.path.abspath("sock")); a.listen(); socket.socket(socket.AF_UNIX).connect(a.getsockname())
    print("connected", os.path.exists("sock"))`
	abi, _, _ := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	eachSetting(t, func(s setting) {
		want := "connected True\n"
		if s.mechanism == "landlock" && abi < 9 {
			want = "refused\n"
		}
		c := s.serve(s.project(testkit.Files{"tools.yaml": "run_command: { include: [w] }", "w/f": ""}))
		s.wantOutput(c, "PATH=/usr/bin:/bin; python3 -c '"+program+"'", want)
	})
}
