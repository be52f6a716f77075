package live

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/mcptool/mcptool/internal/testkit"
)

func TestReloadsUnderLoadLoseNoCallAndLeakNothing(t *testing.T) {
	t.Parallel()
	// Pools differ by a few from run to run. A leak would be one for each reload.
	const slack = 20
	fewGoroutines, fewFiles := reloadUnderLoad(t, 10)
	goroutines, files := reloadUnderLoad(t, 200)
	if goroutines > fewGoroutines+slack || files > fewFiles+slack {
		t.Errorf("%d goroutines and %d files after 200 reloads, but %d and %d after 10", goroutines, files, fewGoroutines, fewFiles)
	}
}

// reloadUnderLoad returns the goroutines, and the open and watched files, that the server is left with.
func reloadUnderLoad(t *testing.T, reloads int) (goroutines, files int) {
	file := func(n int) string {
		return fmt.Sprintf(`tables:
  notes: { columns: { text: text }, rows: [{ text: kept }] }
tools:
  echo: { description: Version %[1]d, input: { n: integer }, expr: n, rate_limit: %[1]d000000/s }
  slow: { description: Spans reloads, input: { n: integer }, mock: { result: "{{ n }}", delay: 5ms } }
  query: { description: Reads a table, input: { n: integer }, sql: "SELECT :n AS n, %[1]d FROM notes" }
resources:
  page: { uri: "app://page", file: pages/%[1]d/page.txt }
`, n)
	}
	p := testkit.New(t, testkit.Files{"tools.yaml": file(1), "pages/1/page.txt": "text"})
	s := p.ServeHTTP()
	var (
		callers sync.WaitGroup
		over    atomic.Bool
		calls   atomic.Int64
	)
	stop := func() { over.Store(true); callers.Wait() }
	defer stop()
	for i := range 16 {
		c := s.Connect("", testkit.ClientOptions{Version: []string{testkit.WithSessions, testkit.Stateless, testkit.OverSSE}[i%3]})
		callers.Go(func() {
			defer c.Close()
			for turn := i; !over.Load(); turn++ {
				name, n := []string{"echo", "slow", "query"}[turn%3], fmt.Sprint(1_000_000+calls.Add(1))
				if result, err := c.Try(name, `{"n":`+n+`}`); err != nil || result.IsError || !strings.Contains(testkit.Text(result), n) {
					t.Errorf("%s(%s) gave %+v, %v", name, n, result, err)
					over.Store(true)
				}
			}
		})
	}
	for n := 2; n <= reloads+1 && !over.Load(); n++ {
		before := calls.Load()
		p.Write(fmt.Sprintf("pages/%d/page.txt", n), "text")
		save(p, "tools.yaml", file(n))
		s.Do("POST /admin/reload", "").Want(200)
		testkit.Eventually(t, "a call", func() bool { return calls.Load() > before || over.Load() })
	}
	stop()
	s.Do("GET /admin/describe", "").Want(200, fmt.Sprint("Version ", reloads+1))

	folder := fmt.Sprintf("/proc/%d/fdinfo/", s.Process.Process.Pid)
	open, err := os.ReadDir(folder)
	check(t, err)
	for _, entry := range open {
		if target, _ := os.Readlink(strings.Replace(folder, "fdinfo", "fd", 1) + entry.Name()); !strings.HasPrefix(target, "socket:") {
			info, _ := os.ReadFile(folder + entry.Name())
			files += 1 + strings.Count(string(info), "inotify wd:")
		}
	}
	// The Go runtime answers this signal by printing every goroutine.
	check(t, s.Process.Process.Signal(syscall.SIGQUIT))
	awaitText(t, s.Stderr, "SIGQUIT")
	s.Stop()
	for stack := range strings.SplitSeq(s.Stderr.String(), "\n\n") {
		// How many connections the clients keep open is their affair.
		if strings.HasPrefix(stack, "goroutine ") && (strings.Contains(stack, "mcptool/") || !strings.Contains(stack, "net/http.")) {
			goroutines++
		}
	}
	if goroutines == 0 || files == 0 {
		t.Fatalf("counted %d goroutines and %d files", goroutines, files)
	}
	t.Logf("%d reloads, %d calls: %d goroutines, %d files", reloads, calls.Load(), goroutines, files)
	return goroutines, files
}
