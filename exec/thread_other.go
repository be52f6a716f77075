//go:build !linux

package exec

// onLastingThread has nothing to do where a child's life is not tied to a thread's.
func onLastingThread(start func() error) (free func(), err error) { return func() {}, start() }

// awaitExit leaves the waiting to the reaping.
func awaitExit(int) {}
