package exec

import (
	"io"
	"runtime"
	"sync"
	"testing"
)

// onManyThreads runs f n times, each on a thread that hold keeps until all have run.
func onManyThreads(n int, hold func(func()), f func(i int)) {
	var ran, done sync.WaitGroup
	ran.Add(n)
	for i := range n {
		done.Go(func() {
			hold(func() {
				f(i)
				ran.Done()
				ran.Wait()
			})
		})
	}
	done.Wait()
}

func TestNoChildEndsWithAThread(t *testing.T) {
	children, errs := make([]*Child, 8), make([]error, 8)
	locked := func(f func()) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		f()
	}
	onManyThreads(len(children), locked, func(i int) { children[i], errs[i] = Start(Command{Argv: []string{"cat"}}, nil) })
	for range 3 {
		onManyThreads(64, onDisposableThread, func(int) {})
	}
	for i, child := range children {
		if errs[i] != nil {
			t.Fatal(errs[i])
		}
		_, _ = io.WriteString(child.Stdin, "alive")
		child.Stdin.Close()
		if said, _ := io.ReadAll(child.Stdout); string(said) != "alive" {
			t.Errorf("a child ended with %v", child.Wait())
		}
		child.Kill()
	}
}
