package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// stressTools join those of everyKind.
const stressTools = `  echo: { description: Returns its text, input: { text: string }, expr: text }
  slow: { description: Takes a while, mock: { result: done, delay: 3s } }
`

type servers struct {
	web   *HTTP
	stdio *Stdio
}

// A stressRun is two servers on one file, under load and upset in every way at once.
type stressRun struct {
	*Bench
	project, yaml string
	servers

	// refreshing is held while the token changes, so that a caller who was refused gets the new one.
	refreshing sync.RWMutex
	token      string
	lastKill   atomic.Int64 // Unix nanoseconds
	serial     atomic.Int64
	saves      int

	mu     sync.Mutex
	counts map[string]int
	faults []error
}

// stress returns the row that -stress runs.
func stress(length, rest time.Duration) func(*Bench) {
	return func(b *Bench) {
		must(os.Stat("/proc/self/task")) // on another system a token would reach the user's own keyring
		s := &stressRun{Bench: b, counts: map[string]int{}}
		s.project, s.yaml = b.everyKind()
		s.yaml += stressTools
		check(saveTools(s.project, s.yaml))
		b.Env = slices.DeleteFunc(b.Env, func(setting string) bool { return strings.HasPrefix(setting, "MCPTOOL_TOKEN=") })
		check(s.newToken("show"))

		// Counting goroutines ends a server, so how things stood at first is measured on twins that get no load.
		quiet, _ := b.everyKind()
		twins := servers{s.Listen(quiet), s.Serve(quiet)}
		s.servers = servers{s.Listen(s.project), s.Serve(s.project)}
		s.callEachKind(s.servers)
		s.load(length)
		time.Sleep(afterKill)
		s.callEachKind(s.servers)
		s.callEachKind(twins)
		check(s.newToken("refresh")) // which ends the sessions that were left open
		select {
		case <-time.After(rest):
		case <-b.ctx.Done():
			check(context.Cause(b.ctx))
		}
		before, after := twins.measureAndEnd(), s.measureAndEnd()

		for _, what := range slices.Sorted(maps.Keys(s.counts)) {
			b.Value(what, float64(s.counts[what]), "", Target{})
		}
		b.Value("calls lost or answered wrongly", float64(len(s.faults)), "", AtMost(0))
		for _, fault := range s.faults[:min(len(s.faults), 10)] {
			fmt.Printf("    %v\n", fault)
		}
		for i, name := range []string{"HTTP", "stdio"} {
			b.reportLeft(name+": goroutines", after[i].goroutines, before[i].goroutines)
			b.reportLeft(name+": open files", after[i].files, before[i].files)
			b.Added(name+": child processes", after[i].children, "at first", before[i].children, "", AtMost(0))
			b.Ratio(name+": memory", after[i].memory, "at first", before[i].memory, "MB", AtMost(1.5).Floor(2))
			b.Ratio(name+": of that, not pages of the binary", after[i].private, "at first", before[i].private, "MB", Target{})
			b.Value(name+": peak memory", after[i].peak, "MB", Target{})
		}
	}
}

func (s *stressRun) count(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts[what]++
}

func (s *stressRun) fault(what string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, fmt.Errorf("%s %s: %w", time.Now().Format("15:04:05.000"), what, err))
}

func (s *stressRun) load(length time.Duration) {
	ctx, cancel := context.WithTimeout(s.ctx, length)
	defer cancel()
	var actors sync.WaitGroup
	every := func(pause time.Duration, what string, act Op) {
		actors.Go(func() {
			for time.Sleep(pause); ctx.Err() == nil; time.Sleep(pause) {
				if err := act(); err != nil {
					s.fault(what, err)
					time.Sleep(100 * time.Millisecond)
				}
				s.count(what)
			}
		})
	}
	every(0, "calls over stdio", func() error { return s.judge(s.nextCall(), s.stdio.Op) })
	for _, route := range routes {
		for range 5 {
			caller := &stressCaller{stressRun: s, route: route}
			defer caller.hangUp()
			every(0, "calls over "+route.name, caller.call)
		}
	}
	every(250*time.Millisecond, "saves, every fifth broken", s.save)
	every(4*time.Second, "token refreshes", func() error { return s.newToken("refresh") })
	every(7*time.Second, "kills of all upstreams and workers", s.killChildren)
	every(200*time.Millisecond, "clients that vanished", func() error { return s.misbehave(Call{Tool: "slow", Args: "{}"}, 20*time.Millisecond) })
	every(0, "clients that stopped reading", func() error { return s.misbehave(echoOf(6_000_000), 3*time.Second) })
	actors.Wait()
	check(saveTools(s.project, s.yaml))
}

// resources is what a server holds.
type resources struct {
	goroutines, files     []string // by origin
	children              float64
	memory, private, peak float64
}

// reportLeft compares two counts, and names the origins that have grown.
func (b *Bench) reportLeft(label string, after, before []string) {
	b.Added(label, float64(len(after)), "at first", float64(len(before)), "", AtMost(0))
	more := map[string]int{}
	for _, origin := range after {
		more[origin]++
	}
	for _, origin := range before {
		more[origin]--
	}
	for _, origin := range slices.Sorted(maps.Keys(more)) {
		if more[origin] > 0 {
			fmt.Printf("    %d more: %s\n", more[origin], origin)
		}
	}
}

func (s *stressRun) callEachKind(on servers) {
	conn := must(dialHTTP(on.web.Addr, s.token))
	defer conn.Close()
	for _, call := range kindCalls {
		check(conn.rest(call)())
		check(on.stdio.Op(call)())
	}
}

func (s servers) measureAndEnd() (use [2]resources) {
	for i, p := range []*Process{s.web.Process, s.stdio.Process} {
		use[i] = resources{files: p.openFiles(), children: float64(len(p.Children())), memory: p.Memory(), private: p.PrivateMemory(), peak: p.PeakMemory()}
		use[i].goroutines = p.quitAndListGoroutines()
	}
	return use
}

// openFiles returns the name of each file, or its kind if it has none.
func (p *Process) openFiles() (names []string) {
	for _, entry := range must(os.ReadDir(p.proc("fd"))) {
		target, _ := os.Readlink(p.proc("fd/" + entry.Name()))
		name, _, _ := strings.Cut(filepath.Base(target), ":[")
		names = append(names, strings.TrimRight(name, "0123456789"))
	}
	return names
}

// quitAndListGoroutines has the Go runtime print its goroutines and exit, and returns what started each.
// The runtime's own do not count.
func (p *Process) quitAndListGoroutines() (origins []string) {
	check(p.explain(p.cmd.Process.Signal(syscall.SIGQUIT)))
	<-p.exited
	_, dump, found := strings.Cut(string(must(os.ReadFile(p.stderr))), "SIGQUIT: quit")
	if !found {
		check(p.explain(fmt.Errorf("process %d printed no goroutines", p.cmd.Process.Pid)))
	}
	for stack := range strings.SplitSeq(dump, "\n\n") {
		if _, origin, found := strings.Cut(stack, "\ncreated by "); found && !strings.HasPrefix(origin, "runtime.") {
			origins = append(origins, strings.Fields(origin)[0])
		}
	}
	return origins
}
