package store

import (
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/mcptool/mcptool/exec"
)

// WorkerArg, as the only argument of this binary, asks main to call Work.
const WorkerArg = "__sql-worker"

// stopGrace is how long a worker has to stop its statement before it is killed.
const stopGrace = time.Second

// A worker is a process that runs statements for one connection, which closes it.
// It reads one workerSetup, and then answers each Statement with a workerReply.
// Before it commits it asks, and an empty Statement allows that. So the server knows that a worker which it killed changed nothing.
// Closing its input interrupts the statement and ends the process.
type worker struct {
	*exec.Child
	requests *gob.Encoder
	replies  *gob.Decoder
}

type workerSetup struct {
	Path               string
	External, Writable bool
	Tables             []Table // without their first rows, which only the server adds
	Hidden             map[place]bool
}

type workerReply struct {
	AsksToCommit bool // another reply follows
	Rows         Rows
	Error        string
	Invalid      bool // the error matches ErrInvalid
}

var errUncertain = errors.New("the worker ended as it committed, so the write may have been made")

func registerArguments() {
	gob.Register([]any{})
	gob.Register(map[string]any{})
	gob.Register(json.Number(""))
}

func startWorker(setup workerSetup) (*worker, error) {
	registerArguments()
	self, err := exec.Self()
	if err != nil {
		return nil, err
	}
	command := exec.Command{Argv: []string{self, WorkerArg}, Env: []string{"SQLITE_TMPDIR=" + os.Getenv("SQLITE_TMPDIR")}, Childless: true}
	child, err := exec.Start(command, nil)
	if err != nil {
		return nil, err
	}
	w := &worker{child, gob.NewEncoder(child.Stdin), gob.NewDecoder(child.Stdout)}
	if err := w.requests.Encode(setup); err != nil {
		child.Kill()
		return nil, err
	}
	return w, nil
}

func (c *conn) closeWorker() {
	if c.worker != nil {
		c.worker.Kill()
		c.worker = nil
	}
}

func (c *conn) queryInWorker(db *DB, s Statement) (_ Rows, err error) {
	if s.Args, err = flatten(s.Args); err != nil {
		return Rows{}, err
	}
	if c.worker != nil && c.worker.exited() {
		c.closeWorker()
	}
	if c.worker == nil {
		if c.worker, err = startWorker(workerSetup{c.path, db.external, db.writable, db.tables, c.view.hidden}); err != nil {
			return Rows{}, fmt.Errorf("cannot start a worker for the SQL: %w", err)
		}
	}
	w, ctx := c.worker, c.interrupt
	stopWatching := context.AfterFunc(ctx, func() {
		time.AfterFunc(stopGrace, func() { w.Kill() })
		w.Stdin.Close()
	})
	var reply workerReply
	if err = w.requests.Encode(s); err == nil {
		err = w.replies.Decode(&reply)
	}
	stopped := !stopWatching()
	committing := err == nil && reply.AsksToCommit && !stopped
	if committing {
		reply = workerReply{}
		if err = w.requests.Encode(Statement{}); err == nil {
			err = w.replies.Decode(&reply)
		}
	}
	if stopped || err != nil {
		c.closeWorker()
	}
	switch {
	case err != nil || reply.AsksToCommit:
		why := fmt.Errorf("the worker that ran the SQL ended early: %w", cmp.Or(err, ctx.Err()))
		if committing {
			why = errUncertain
		}
		// A killed write may leave a journal. Read-only connections fail until a writable one has read, and so undone it.
		c.SetInterrupt(context.Background())
		return Rows{}, errors.Join(why, c.Exec(readSchema))
	case reply.Invalid:
		return Rows{}, invalidError(reply.Error)
	case reply.Error != "":
		return Rows{}, errors.New(reply.Error)
	}
	return reply.Rows, nil
}

func (w *worker) exited() bool {
	select {
	case <-w.Done():
		return true
	default:
		return false
	}
}

// flatten returns a statement's arguments with each one as it is bound, so that gob knows its type.
func flatten(args any) (_ any, err error) {
	switch args := args.(type) {
	case []any:
		flat := make([]any, len(args))
		for i, arg := range args {
			if flat[i], err = bindable(arg); err != nil {
				return nil, err
			}
		}
		return flat, nil
	case map[string]any:
		flat := make(map[string]any, len(args))
		for name, arg := range args {
			if flat[name], err = bindable(arg); err != nil {
				return nil, err
			}
		}
		return flat, nil
	}
	return bindable(args)
}

// Work is the whole life of a worker process.
func Work(in io.Reader, out io.Writer) error {
	registerArguments()
	requests, replies := gob.NewDecoder(in), gob.NewEncoder(out)
	var setup workerSetup
	if err := requests.Decode(&setup); err != nil {
		return err
	}
	store := New(filepath.Dir(setup.Path))
	db := store.With(setup.Tables)
	if setup.External {
		db = store.External(setup.Path, setup.Writable)
	}
	db.inWorker, db.hidden, db.file.flusher = true, setup.Hidden, nil

	ctx, interrupt := context.WithCancel(context.Background())
	statements := make(chan Statement)
	go func() {
		defer close(statements)
		defer interrupt()
		for {
			var s Statement
			if requests.Decode(&s) != nil {
				return
			}
			statements <- s
		}
	}()
	db.askToCommit = func() error {
		if err := replies.Encode(workerReply{AsksToCommit: true}); err != nil {
			return err
		}
		if _, allowed := <-statements; !allowed {
			return context.Canceled
		}
		return nil
	}
	for s := range statements {
		rows, err := db.query(ctx, s)
		reply := workerReply{Rows: rows}
		if err != nil {
			reply = workerReply{Error: err.Error(), Invalid: errors.Is(err, ErrInvalid)}
		}
		if err := replies.Encode(reply); err != nil {
			return err
		}
	}
	return nil
}
