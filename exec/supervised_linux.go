package exec

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// A supervisor is the server's side of a supervising process, which runs one command at a time.
type supervisor struct {
	*process
	socket *os.File
}

// idleSupervisors are kept because starting this binary costs several times what a small command does.
var idleSupervisors = make(chan *supervisor, 4)

func startSupervisor() (*supervisor, error) {
	self, err := Self()
	if err != nil {
		return nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	// So that waiting for an answer holds no thread. If this fails, it does.
	_ = unix.SetNonblock(pair[0], true)
	ours, theirs := os.NewFile(uintptr(pair[0]), "supervisor"), os.NewFile(uintptr(pair[1]), "server")
	defer theirs.Close()
	c := Command{Program: self, Argv: []string{"mcptool", superviseFlag}, Dir: "/", EmptyEnv: true, supervisor: true}
	// With its standard descriptors taken, none that it receives can land on one.
	p, err := spawn(c, []*os.File{theirs, theirs, theirs})
	if err != nil {
		ours.Close()
		return nil, err
	}
	go func() { _, _ = p.wait() }()
	return &supervisor{p, ours}, nil
}

// supervised is one command under a supervisor.
type supervised struct {
	supervisor *supervisor
	mu         sync.Mutex
	// Whichever is set first stands: a supervisor that has answered may be running another command.
	answered, killed bool
}

// startSupervised hands an order to a supervisor.
func startSupervised(o order) (*supervised, error) {
	encoded, files, err := o.encode()
	if err != nil {
		return nil, err
	}
	defer closeAll(encoded)
	files = append(encoded, files...)
	for {
		var s *supervisor
		fresh := false
		select {
		case s = <-idleSupervisors:
		default:
			if s, err = startSupervisor(); err != nil {
				return nil, err
			}
			fresh = true
		}
		if err = sendFiles(s.socket, []byte{0}, files...); err == nil {
			return &supervised{supervisor: s}, nil
		}
		s.socket.Close()
		if fresh {
			return nil, fmt.Errorf("cannot reach the sandbox's supervisor: %w", err)
		}
	}
}

func (s *supervised) kill() {
	s.mu.Lock()
	s.killed = !s.answered
	killed := s.killed
	s.mu.Unlock()
	if killed {
		s.supervisor.kill()
	}
}

func (s *supervised) wait() (Exit, error) {
	answer := make([]byte, 8<<10)
	n, _ := s.supervisor.socket.Read(answer)
	var end outcome
	silent := json.Unmarshal(answer[:n], &end) != nil
	s.mu.Lock()
	killed := s.killed
	s.answered = true
	s.mu.Unlock()
	pool := idleSupervisors
	if silent || killed || end.Altered {
		pool = nil
	}
	select {
	case pool <- s.supervisor:
	default:
		s.supervisor.socket.Close()
	}
	switch {
	case silent && killed:
		return killedExit, nil
	case silent:
		return Exit{Code: -1}, errors.New("the sandbox's supervisor ended before its command")
	case end.Failure != "":
		return Exit{Code: -1}, errors.New(end.Failure)
	}
	return end.Exit, nil
}
