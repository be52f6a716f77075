package commands

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

const (
	// A server's live heap is so small that by default it would be collected every few hundred calls.
	garbageAllowed = 16 << 20
	// The runtime takes minutes to give back what a burst of calls left behind.
	quietBeforeRelease = 20 * time.Second
)

// tuneCollector lets a small heap gather garbageAllowed between collections, leaves a large one
// at the default, and returns memory to the system when collections stop.
func tuneCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const smallHeapPercent = 100 * garbageAllowed / (4 << 20) // the runtime's least heap is 4 MB at 100
	debug.SetGCPercent(smallHeapPercent)
	var released atomic.Uint64 // how much had ever been allocated when memory was last returned
	quiet := time.AfterFunc(quietBeforeRelease, func() {
		// The runtime itself collects every two minutes, which is no sign of work.
		if allocated := readMetric("/gc/heap/allocs:bytes"); allocated-released.Load() > garbageAllowed {
			released.Store(allocated)
			runtime.GC() // pools let go of their contents in the second collection
			debug.FreeOSMemory()
		}
	})
	afterEachCollection(func() {
		debug.SetGCPercent(int(min(smallHeapPercent, max(100, 100*garbageAllowed/(1+readMetric("/gc/heap/live:bytes"))))))
		quiet.Reset(quietBeforeRelease)
	})
}

func afterEachCollection(run func()) {
	runtime.AddCleanup(new(*int), func(run func()) {
		run()
		afterEachCollection(run)
	}, run)
}

func readMetric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
