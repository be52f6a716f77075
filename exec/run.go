package exec

import (
	"context"
	"errors"
	"io"
	"os"
	"time"
	"unicode/utf8"
)

const (
	// DefaultMaxOutput is how much of stdout, and of stderr, Run keeps.
	DefaultMaxOutput = 1 << 20
	// drainPatience is how long output may stay open after its command has ended.
	drainPatience = 100 * time.Millisecond
	// killPatience bounds the wait for a process that was told to die.
	killPatience = 3 * time.Second
)

// RunOptions adjusts Run. The zero value is ready to use.
type RunOptions struct {
	// Stdin is the command's whole standard input.
	Stdin string
	// MaxOutput caps stdout and stderr, each. Zero means DefaultMaxOutput.
	MaxOutput int
	// Sandbox confines the command. Nil leaves it unconfined.
	Sandbox *Sandbox
}

// A Result is what a command did.
type Result struct {
	Exit
	Stdout, Stderr Output
	Duration       time.Duration
	// TimedOut reports that the context's deadline ended the command.
	TimedOut bool
	// Denial explains the sandbox when stderr suggests that it refused something.
	Denial string
	// Notes say what the sandbox undid, for whoever asked for the command.
	Notes []string
}

// Output is the start of what a command wrote to one stream.
type Output struct {
	Bytes []byte
	// Dropped counts the bytes that came after the limit.
	Dropped int64
}

// Run runs c until it exits or ctx ends, and then ends its process tree.
// A non-zero exit and a passed deadline are results. The error is for a command
// that could not start, or is ctx's when that was cancelled.
func Run(ctx context.Context, c Command, opts RunOptions) (Result, error) {
	if err := ctx.Err(); errors.Is(err, context.DeadlineExceeded) {
		return Result{Exit: Exit{Code: -1}, TimedOut: true}, nil
	} else if err != nil {
		return Result{}, err
	}
	c, err := c.prepare()
	if err != nil {
		return Result{}, err
	}
	if opts.Sandbox != nil {
		return opts.Sandbox.run(ctx, c, opts)
	}
	return collect(ctx, opts, func(files []*os.File) (started, error) { return spawn(c, files) })
}

// started is a command that is running.
type started interface {
	// wait returns once it has ended.
	wait() (Exit, error)
	// kill ends its process tree, at any time.
	kill()
}

// collect feeds and drains the process that start makes, until it ends.
func collect(ctx context.Context, opts RunOptions, start func(stdio []*os.File) (started, error)) (Result, error) {
	if opts.MaxOutput <= 0 {
		opts.MaxOutput = DefaultMaxOutput
	}
	ours, theirs, err := stdioPipes(opts.Stdin != "")
	if err != nil {
		return Result{}, err
	}
	defer closeAll(ours)
	if opts.Stdin != "" {
		go func() {
			// A command is free to exit without reading its input.
			_, _ = ours[0].WriteString(opts.Stdin)
			ours[0].Close()
		}()
	}

	began := time.Now()
	p, err := start(theirs)
	closeAll(theirs)
	if err != nil {
		return Result{}, err
	}
	var result Result
	drained := make(chan struct{})
	go func() {
		stderr := make(chan Output, 1)
		go func() { stderr <- readCapped(ours[2], opts.MaxOutput) }()
		result.Stdout = readCapped(ours[1], opts.MaxOutput)
		result.Stderr = <-stderr
		close(drained)
	}()
	killed := make(chan struct{})
	spare := context.AfterFunc(ctx, func() {
		p.kill()
		close(killed)
	})
	result.Exit, err = p.wait()
	result.Duration = time.Since(began)
	interrupted := !spare()
	if interrupted {
		<-killed
	}
	if !closedWithin(drained, drainPatience) {
		// Something left the group and still holds the pipes.
		p.kill()
		if !closedWithin(drained, killPatience) {
			closeAll(ours)
			<-drained
		}
	}
	result.TimedOut = interrupted && errors.Is(ctx.Err(), context.DeadlineExceeded)
	if interrupted && !result.TimedOut {
		err = ctx.Err()
	}
	return result, err
}

// readCapped reads r to its end, so that the writer never blocks, and keeps
// at most limit bytes. It does not cut a UTF-8 character in two.
func readCapped(r io.Reader, limit int) Output {
	// A read fails only when collect gives up on the pipe; what came before stands.
	kept, _ := io.ReadAll(io.LimitReader(r, int64(limit)))
	if len(kept) < limit {
		return Output{Bytes: kept}
	}
	dropped, _ := io.Copy(io.Discard, r)
	for back := 1; dropped > 0 && back < utf8.UTFMax && back <= limit; back++ {
		if tail := kept[limit-back:]; utf8.RuneStart(tail[0]) && !utf8.FullRune(tail) {
			return Output{Bytes: kept[:limit-back], Dropped: dropped + int64(back)}
		}
	}
	return Output{Bytes: kept, Dropped: dropped}
}

// stdioPipes returns both ends of a child's stdin, stdout and stderr. With no input,
// stdin is the null device: given a pipe, programs such as ripgrep search that and not the folder.
func stdioPipes(input bool) (ours, theirs []*os.File, err error) {
	if !input {
		null, err := os.Open(os.DevNull)
		if err != nil {
			return nil, nil, err
		}
		ours, theirs = []*os.File{nil}, []*os.File{null}
	}
	for fd := len(ours); fd < 3; fd++ {
		mine, other, err := os.Pipe()
		if err != nil {
			closeAll(append(ours, theirs...))
			return nil, nil, err
		}
		if fd == 0 {
			mine, other = other, mine
		}
		ours, theirs = append(ours, mine), append(theirs, other)
	}
	return ours, theirs, nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}

func closedWithin(done <-chan struct{}, patience time.Duration) bool {
	select {
	case <-done:
		return true
	default:
	}
	select {
	case <-done:
		return true
	case <-time.After(patience):
		return false
	}
}
