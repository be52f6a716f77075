package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// A memoryCap watches every process that a trial starts, and kills them once they hold too much together.
// An rlimit would bound each alone, and count what is reserved but never touched.
type memoryCap struct {
	limit float64 // megabytes

	mu   sync.Mutex
	peak float64
}

func (b *Bench) capMemory(megabytes float64) *memoryCap {
	c, stop := &memoryCap{limit: megabytes}, make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(10 * time.Millisecond):
				c.sample()
			}
		}
	})
	b.Cleanup(func() {
		close(stop)
		watching.Wait()
	})
	return c
}

// sample enforces the cap, and returns the peak so far. The kernel keeps each process's own peak,
// so a spike between two samples counts too, unless its process has ended by then.
func (c *memoryCap) sample() float64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	servers, total := processAt(os.Getpid()).Children(), 0.0
	own := memoryOf(os.Getpid())
	for _, id := range servers {
		total += treePeak(id, own, true)
	}
	c.peak = max(c.peak, total)
	if c.peak > c.limit {
		for _, id := range servers {
			if server, err := os.FindProcess(id); err == nil {
				_ = server.Kill() // its workers and commands end with it
				_ = server.Release()
			}
		}
	}
	return c.peak
}

func (c *memoryCap) passed() error {
	if peak := c.sample(); peak > c.limit {
		return fmt.Errorf("killed at %.0f MB, past the cap of %.0f MB", peak, c.limit)
	}
	return nil
}

// treePeak adds up the peaks of a process and its descendants. Pages of files count only
// for the server, because its workers map the same binary.
func treePeak(id int, parent memoryUse, isServer bool) float64 {
	use := memoryOf(id)
	if use.stack == parent.stack {
		return 0 // between fork and exec, the memory is its parent's
	}
	total := use.peak
	if !isServer {
		total -= use.files
	}
	for _, child := range processAt(id).Children() {
		total += treePeak(child, use, false)
	}
	return total
}

type memoryUse struct {
	peak, files float64 // megabytes
	stack       string  // where it starts, which differs from program to program
}

// memoryOf is zero for a process that has ended.
func memoryOf(id int) memoryUse {
	p := processAt(id)
	stat, _ := os.ReadFile(p.proc("stat")) // before status, so that an exec between the two errs low
	status, _ := os.ReadFile(p.proc("status"))
	var use memoryUse
	use.peak, _ = megabytesIn(status, "VmHWM")
	use.files, _ = megabytesIn(status, "RssFile")
	// In proc_pid_stat(5), startstack is the 26th field after the name.
	if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 25 {
		use.stack = fields[25]
	}
	return use
}

// processAt is good for reading /proc, and no more.
func processAt(id int) *Process { return &Process{cmd: &exec.Cmd{Process: &os.Process{Pid: id}}} }
