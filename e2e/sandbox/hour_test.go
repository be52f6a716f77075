//go:build integration && linux

package sandbox

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptool/mcptool/internal/testkit"
)

const build = `test -e ~/.cache/greet.py || { echo 'not installed' >&2; exit 1; }
mkdir -p dist && PYTHONPATH=~/.cache /usr/bin/python3 main.py >dist/index.html`

func TestAnHoursWork(t *testing.T) {
	eachSetting(t, func(s setting) {
		registry, other := s.site("def hello(name): return 'Hello, ' + name", httptest.NewServer), s.site("other", httptest.NewServer)
		address := testkit.FreeAddress(s.T)
		_, port, _ := net.SplitHostPort(address)
		p := s.project(testkit.Files{"build.sh": build, ".env": "SECRET", "../home/.gitconfig": adaConfig, "tools.yaml": fmt.Sprintf(`
run_command:
  exclude: [.env]
  network: [%q]
  ports: [%s]
  confirm: command == "git" && "push" in args`, registry.host, port)})
		var asked atomic.Int32
		start := func() *testkit.Client {
			return testkit.Launch(s.T, s.command(p, "--config", p.Path("tools.yaml")), testkit.ClientOptions{ClientOptions: mcp.ClientOptions{
				ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					asked.Add(1)
					return &mcp.ElicitResult{Action: "decline"}, nil
				},
			}})
		}
		c := start()
		run := func(more map[string]any, program string, args ...string) string {
			s.Helper()
			ran := c.RunCommand(testkit.Argv(more, program, args...))
			if !ran.Succeeded() || ran.Note != "" {
				s.Fatalf("%+v", ran)
			}
			return ran.Stdout
		}

		s.wantOutput(c, byProxy+"--create-dirs -o ~/.cache/greet.py http://"+registry.host, "")
		s.wantNoted(c, byProxy+"http://"+other.host, "refused a connection to "+other.host, `network: ["`+other.host+`"]`)
		run(map[string]any{"stdin": "import greet\nprint(greet.hello('Ada'))\n"}, "tee", "main.py")
		run(nil, "sh", "build.sh")

		s.must(c.Close())
		c = start()
		run(nil, "rm", "-r", "dist")
		run(nil, "sh", "build.sh")
		if registry.requests.Load() != 1 || other.requests.Load() != 0 {
			s.Errorf("the registry had %d requests, and the other host %d", registry.requests.Load(), other.requests.Load())
		}

		job := c.StartJob("cd dist; " + devServer + port)
		c.AwaitOutput(job, port+" is ready")
		answer, err := http.Get("http://" + address + "/?from=host")
		s.must(err)
		defer answer.Body.Close()
		if page, _ := io.ReadAll(answer.Body); string(page) != "Hello, Ada\n" || run(nil, "curl", "-fsS", "localhost:"+port+"/?from=command") != string(page) {
			s.Errorf("the page is %q", page)
		}
		if log := c.AwaitOutput(job, "GET /?from=command"); !strings.Contains(log, "GET /?from=host") {
			s.Errorf("the log: %s", log)
		}
		if stopped := c.Ran("stop_command", job); stopped.Running || stopped.Signal != "SIGKILL" {
			s.Errorf("%+v", stopped)
		}
		testkit.Eventually(s.T, "the port to be free", func() bool {
			listener, err := net.Listen("tcp", address)
			return err == nil && listener.Close() == nil
		})

		run(nil, "git", "init", "-qb", "main")
		run(nil, "git", "add", "-A")
		run(nil, "git", "commit", "-m", "Greet")
		if got := run(nil, "git", "show", "--name-only", "--format=%ae %s"); got != "ada@example.com Greet\n\nbuild.sh\ndist/index.html\nmain.py\ntools.yaml\n" {
			s.Errorf("the commit: %s", got)
		}
		run(nil, "git", "remote", "add", "origin", "http://"+registry.host+"/shop.git")
		if asked.Load() != 0 {
			s.Error("the person was asked about ordinary work")
		}
		c.WantError("run_command", testkit.Argv(nil, "git", "push", "origin", "main"), "did not accept")
		if asked.Load() != 1 || registry.requests.Load() != 1 {
			s.Errorf("asked %d times, and the remote had %d requests", asked.Load(), registry.requests.Load()-1)
		}
	})
}
