//go:build unix

package core

import (
	"io"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestAClientThatStopsReadingHoldsUpNeitherATimeoutNorASignal(t *testing.T) {
	for name, input := range map[string]string{
		"session":   handshake + request(1, "tools/call", `{"name":"chatty","_meta":{"progressToken":1}}`),
		"stateless": request(1, "tools/call", `{"name":"chatty",`+strings.Replace(stateless, "{", `{"progressToken":1,`, 1)+`}`),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.New(t, testkit.Files{
				"tools.yaml": "tools:\n  chatty: {script: chatty.ts, timeout: 1s}\n",
				"chatty.ts":  `export default (_, ctx) => { for (let i = 0; ; i++) ctx.progress(i, 0, "x".repeat(100000)) }`,
			})
			server, stderr := p.Command("serve"), &testkit.Buffer{}
			server.Stderr = stderr
			stdin, _ := server.StdinPipe()
			if _, err := server.StdoutPipe(); err != nil {
				t.Fatal(err)
			}
			if err := server.Start(); err != nil {
				t.Fatal(err)
			}
			defer func() { _ = server.Process.Kill() }()
			_, _ = io.WriteString(stdin, input)
			testkit.Eventually(t, "the call times out", func() bool { return strings.Contains(stderr.String(), "timed_out") })
			_ = server.Process.Signal(syscall.SIGTERM)
			defer time.AfterFunc(20*time.Second, func() { _ = server.Process.Kill() }).Stop()
			if err := server.Wait(); err != nil {
				t.Errorf("after the signal: %v", err)
			}
		})
	}
}

func TestASignalLeavesNoCallUnanswered(t *testing.T) {
	session := open(t, testkit.Tools(t, echoTools+"  sleep: {command: [sleep, '60']}\n"))
	session.exchange(handshake, "serverInfo")
	var calls strings.Builder
	for id := 1; id <= 20; id++ {
		calls.WriteString(request(id, "tools/call", `{"name":"sleep"}`))
	}
	session.exchange(calls.String()+echo(99, "1"), `"id":99`)
	_ = session.process.Signal(syscall.SIGTERM)
	for range 20 {
		session.exchange("", "cancelled")
	}
}
