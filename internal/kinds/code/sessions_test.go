package code

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/mcptool/mcptool/internal/script"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == script.WorkerArg {
		_ = script.Work(os.Stdin, os.Stdout)
		return
	}
	m.Run()
}

// Ten minutes are too long for a test of the binary.
func TestAnIdleSessionExpiresAndFreesItsWorker(t *testing.T) {
	pool := script.NewPool()
	defer pool.Close()
	job := script.Job{Program: script.Code(`return call_client_tool("x")`), Limits: script.Limits{Workers: 2}}
	brief, patient := newCodeSessions(10*time.Millisecond), newCodeSessions(time.Hour)
	defer patient.close()

	idle := brief.start(t.Context(), pool, job, "ada")
	if idle.session == "" {
		t.Fatal(idle.err)
	}
	// Only one of two workers may wait, so another session can begin only after that one's end.
	for deadline := time.Now().Add(30 * time.Second); patient.start(t.Context(), pool, job, "ada").err != nil; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the idle session keeps its worker")
		}
	}
	late := brief.resume(t.Context(), idle.session, "ada", map[string]json.RawMessage{callID(idle.open[0].ID): []byte("1")})
	if late.err == nil || !strings.Contains(late.err.Error(), "expired") {
		t.Errorf("resumed with %s, %v", late.returned, late.err)
	}
	if patient.start(t.Context(), pool, job, "ada").err == nil {
		t.Error("a second session may wait, so this test shows nothing")
	}
}
