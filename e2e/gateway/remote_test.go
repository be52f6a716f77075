package gateway

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

type step struct {
	Status, Error, SessionID string
	Result                   json.RawMessage
	ToolCalls                []struct {
		CallID, ToolName string
		Args             json.RawMessage
	}
}

func (s step) String() string {
	text := s.Status + " " + s.Error + string(s.Result)
	for _, call := range s.ToolCalls {
		text += call.ToolName + string(call.Args)
	}
	return text
}

// advance may be used from any goroutine.
func advance(c *testkit.Client, name, arguments string) (s step) {
	result, err := c.Try(name, arguments)
	if err == nil {
		err = json.NewDecoder(strings.NewReader(testkit.Text(result))).Decode(&s)
	}
	if err != nil || result.IsError != (s.Status == "error") {
		c.T.Errorf("%s %s: %v, %v", name, arguments, err, result)
	}
	return s
}

func start(c *testkit.Client, body string) step { return advance(c, "run_js_code", code(body)) }

// resume answers the open calls in order, leaving out those whose result is "".
func (s step) resume(c *testkit.Client, results ...string) step {
	var members []string
	for i, result := range results {
		if result != "" && i < len(s.ToolCalls) {
			members = append(members, fmt.Sprintf("%q:%s", s.ToolCalls[i].CallID, result))
		}
	}
	return advance(c, "resume_js_code", fmt.Sprintf(`{"session_id":%q,"tool_results":{%s}}`, s.SessionID, strings.Join(members, ",")))
}

func (s step) want(t *testing.T, start string) step {
	t.Helper()
	if !strings.HasPrefix(s.String(), start) {
		t.Fatalf("got %s, want %s", s, start)
	}
	return s
}

var httpVersions = []string{testkit.WithSessions, testkit.Stateless, testkit.OverSSE}

func TestRemoteMode(t *testing.T) {
	t.Parallel()
	server := testkit.Tools(t, "tools: {local: {expr: '1'}}").ServeHTTP("--code-remote")
	for _, version := range httpVersions {
		c := server.Connect("", testkit.ClientOptions{Version: version})
		c.Want("run_js_code", code("return 1"), `{"status":"success","result":1}`)
		c.Want("run_js_code", code("print('hi')"), `{"status":"success","result":null}`+"\nhi")
		start(c, "throw new Error('why')").want(t, "error line 1: why")
		start(c, "return call_client_tool('local')").want(t, "need_client_tool local{}").resume(c, "null").want(t, "success null")

		first := start(c, `return Promise.all(["a", "b", "c"].map(name => call_client_tool(name, {n: 9007199254740993n}).catch(e => e.message)))`)
		const args = `{"n":9007199254740993}`
		first.want(t, "need_client_tool a"+args+"b"+args+"c"+args)
		rest := first.resume(c, "", `{"z":9007199254740993,"a":1}`).want(t, "need_client_tool a"+args+"c"+args)
		first.resume(c, "", `"sent again"`).want(t, rest.String())
		rest.resume(c).want(t, rest.String())
		advance(c, "resume_js_code", fmt.Sprintf(`{"session_id":%q,"tool_results":{%q:0,"other":1}}`, rest.SessionID, rest.ToolCalls[0].CallID)).want(t, `error the script made no call "other"`)
		rest.resume(c, `"[1]"`, `{"__is_error":true,"message":"denied"}`).want(t, `success ["[1]",{"z":9007199254740993,"a":1},"denied"]`)
		rest.resume(c, "1", "2").want(t, "error there is no session")

		start(c, `return Promise.race([call_client_tool("slow"), call_client_tool("fast")])`).resume(c, "", "2").want(t, "success 2")
		if failed := start(c, `await call_client_tool("x")`).resume(c, `{"__is_error":true,"message":"denied"}`).want(t, "error"); !strings.Contains(failed.Error, "denied") {
			t.Error(failed)
		}
	}
}

func TestOnlyItsOwnerResumesASession(t *testing.T) {
	t.Parallel()
	p := testkit.Tools(t, "code: remote")
	server := p.ServeHTTP()
	connect := func(name, version string) *testkit.Client {
		token := strings.TrimSpace(p.Run("token", "create", name).Want(0).Stdout)
		return server.As(token).Connect("", testkit.ClientOptions{Version: version})
	}
	ada := connect("ada", testkit.OverSSE)
	waiting := start(ada, `return call_client_tool("x")`)
	waiting.resume(connect("eve", testkit.Stateless), `"eve's"`).want(t, "error there is no session")
	waiting.resume(server.Connect("", testkit.ClientOptions{}), `"the owner's"`).want(t, "error there is no session")

	p.Write("tools.yaml", "{code: remote, tools: {added: {expr: '1'}}}")
	server.Do("POST /admin/reload", "").Want(http.StatusOK)
	waiting.resume(ada, `"ada's"`).want(t, `success "ada's"`)
}

func TestManyClientsUseRemoteModeAtOnce(t *testing.T) {
	t.Parallel()
	const clients = 40
	server := testkit.Tools(t, "code: remote").ServeHTTP()
	var suspended, finished sync.WaitGroup
	suspended.Add(clients)
	for i := range clients {
		c := server.Connect("", testkit.ClientOptions{Version: httpVersions[i%len(httpVersions)]})
		finished.Go(func() {
			s := start(c, fmt.Sprintf(`let sum = %d; for (let i = 0; i < 3; i++) sum += await call_client_tool("next"); return sum`, i))
			suspended.Done()
			suspended.Wait()
			for range 3 {
				s = s.resume(c, fmt.Sprint(1000*i))
			}
			if s.String() != fmt.Sprint("success ", 3001*i) {
				t.Errorf("client %d got %s", i, s)
			}
		})
	}
	finished.Wait()
}

func TestWaitingSessionsAreCapped(t *testing.T) {
	t.Parallel()
	c := testkit.Tools(t, "{code: remote, limits: {processes: 4, script_calls: 2}}").Serve()
	const body = `for (;;) await call_client_tool("x")`
	var waiting step
	for range 3 {
		waiting = start(c, body).want(t, "need_client_tool")
	}
	if refused := start(c, body).want(t, "error"); !strings.Contains(refused.Error, "limits.processes") {
		t.Error(refused)
	}
	start(c, "return 1").want(t, "success 1")
	waiting.resume(c, "1").resume(c, "2").want(t, "error the script made more than 2 tool calls")
	start(c, body).want(t, "need_client_tool")
}

func TestTheExampleBackend(t *testing.T) {
	t.Parallel()
	server := testkit.New(t, nil).ServeHTTP("--code-remote")
	example := filepath.Join(testkit.Root(), "examples", "remote-code")
	backend := filepath.Join(t.TempDir(), "backend.exe")
	if out, err := exec.Command("go", "build", "-C", example, "-o", backend).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, path := range []string{"/mcp", "/sse"} {
		run := exec.Command(backend, server.URL+path, filepath.Join(example, "report.txt"))
		run.Env = append(run.Environ(), "MCPTOOL_TOKEN="+server.Token)
		if out, err := run.CombinedOutput(); err != nil || string(out) != `{"ada":150,"grace":75,"linus":"linus has no account"}`+"\n" {
			t.Errorf("%s: %v\n%s", path, err, out)
		}
	}
}
