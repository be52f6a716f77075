package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"runtime"
	"testing"
	"time"
)

// TestMain can be a process that holds 100 MB until its input ends.
func TestMain(m *testing.M) {
	if os.Getenv("BENCH_HOLD") == "" {
		os.Exit(m.Run())
	}
	held := bytes.Repeat([]byte{1}, 100e6)
	os.Stdout.WriteString("held")
	_, _ = io.Copy(io.Discard, os.Stdin)
	runtime.KeepAlive(held)
}

func TestTheCapCountsWorkersAndFailsATrial(t *testing.T) {
	holding := func(b *Bench) (try, ordinary Op) {
		b.Env = append(b.Env, "BENCH_HOLD=1")
		cmd := b.Command(b.dir, "sh", "-c", `"$0"; exit`, must(os.Executable())) // the shell stays, and is small
		in, out := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
		b.start(cmd)
		b.Cleanup(func() { in.Close() })
		return func() error {
			_, err := io.ReadFull(out, make([]byte, len("held")))
			return err
		}, func() error { return nil }
	}
	for megabytes, passes := range map[float64]bool{50: false, 1000: true} {
		if runRow(t.Context(), settings{Timeout: time.Minute}, t.TempDir(), under("100 MB", holding).within(megabytes).run) != passes {
			t.Errorf("under a cap of %v MB, passing is not %v", megabytes, passes)
		}
	}
}

func TestOnlyTheRightRefusalCounts(t *testing.T) {
	for err, right := range map[error]bool{nil: false, io.EOF: false, errors.New("past limits.request"): true} {
		if got := refused(func() error { return err }, "limits.request")(); (got == nil) != right {
			t.Errorf("%v: %v", err, got)
		}
	}
}
