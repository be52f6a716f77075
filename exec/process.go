package exec

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"syscall"
)

// An Exit says how a process ended.
type Exit struct {
	// Code is the exit status, or -1 when a signal ended the process.
	Code int
	// Signal is a name such as "SIGKILL", or empty.
	Signal string
}

func (e Exit) String() string {
	if e.Signal != "" {
		return "signal " + e.Signal
	}
	return fmt.Sprintf("exit status %d", e.Code)
}

// A process is a started child and all that descends from it.
type process struct {
	tree
	supervisor bool
	ended      chan struct{}
	freeThread func()
}

// running holds every process that Shutdown must end.
var running struct {
	// starting is held for reading during a start, so that Shutdown misses none.
	starting  sync.RWMutex
	closed    bool
	processes sync.Map
}

var errShuttingDown = errors.New("the server is shutting down")

// spawn starts a prepared command with files as its descriptors 0, 1, 2 and on.
func spawn(c Command, files []*os.File) (*process, error) {
	running.starting.RLock()
	defer running.starting.RUnlock()
	if running.closed {
		return nil, errShuttingDown
	}
	p := &process{supervisor: c.supervisor, ended: make(chan struct{})}
	var err error
	if p.freeThread, err = onLastingThread(func() error { return p.start(c, files) }); err != nil {
		return nil, startError(c.Argv[0], cause(err))
	}
	running.processes.Store(p, nil)
	return p, nil
}

func startError(name string, err error) error {
	hint := ""
	switch {
	case errors.Is(err, fs.ErrNotExist):
		hint = " (the interpreter on its #! line is missing, or that line ends in CRLF)"
	case errors.Is(err, syscall.ENOEXEC):
		hint = " (a script must start with a #! line, with no byte order mark before it)"
	case errors.Is(err, syscall.E2BIG):
		hint = " (pass long text in a file or on standard input)"
	}
	return fmt.Errorf("cannot start %s: %w%s", name, err, hint)
}

// kill ends the process tree now.
func (p *process) kill() {
	if p.supervisor && p.terminate() && closedWithin(p.ended, killPatience) {
		return
	}
	p.tree.kill()
}

// wait returns once the process has ended, and ends what it left in its group.
func (p *process) wait() (Exit, error) {
	defer close(p.ended)
	defer running.processes.Delete(p)
	defer p.release()
	defer p.freeThread()
	awaitExit(p.leader.Pid)
	state, err := p.leader.Wait()
	if err != nil {
		return Exit{Code: -1}, err
	}
	return exitOf(state.Sys().(syscall.WaitStatus)), nil
}

// Shutdown ends every child with its process tree, refuses new ones, and removes
// the sandboxes' temp folders. Call it once, as the program exits.
func Shutdown() {
	running.starting.Lock()
	running.closed = true
	running.starting.Unlock()
	var all sync.WaitGroup
	for key := range running.processes.Range {
		p := key.(*process)
		all.Go(func() {
			p.kill()
			closedWithin(p.ended, killPatience)
		})
	}
	all.Wait()
	removeTempFolders()
}
