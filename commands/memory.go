package commands

import (
	"os"
	"runtime"
	"runtime/debug"
	"time"
)

const (
	// A server's live heap is so small that by default it would be collected every few hundred calls.
	garbageAllowed = 16 << 20
	// The runtime's least heap is 4 MB at 100.
	smallHeapPercent = 100 * garbageAllowed / (4 << 20)

	// A server is quiet when it allocates less than quietBytes in quietPeriod.
	quietPeriod = 10 * time.Second
	quietBytes  = 256 << 10

	worthReleasing = 2 << 20
	// The first collection leaves records in the runtime that take this much for good.
	firstCollection = 3 << 20
)

// tuneCollector lets a small heap gather garbageAllowed between collections, leaves a large one
// at the default, and returns memory to the system when the server is quiet.
func tuneCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	time.AfterFunc(quietPeriod, new(releaser).look)
	percent := uint64(smallHeapPercent)
	debug.SetGCPercent(int(percent))
	afterEachCollection(func() {
		live := memoryStats().NextGC * 100 / (100 + percent)
		percent = min(smallHeapPercent, max(100, 100*garbageAllowed/live))
		debug.SetGCPercent(int(percent))
	})
}

func afterEachCollection(run func()) {
	runtime.AddCleanup(new(*int), func(run func()) {
		run()
		afterEachCollection(run)
	}, run)
}

// A releaser gives back what calls left behind. The runtime would keep garbageAllowed of it for ever.
type releaser struct {
	allocated uint64 // ever, at the last look
	released  uint64 // what used returned after the last release
}

func (r *releaser) look() {
	stats, worth := memoryStats(), uint64(worthReleasing)
	if stats.NumGC == 0 {
		worth += firstCollection
	}
	if stats.TotalAlloc-r.allocated < quietBytes && used(stats) > r.released+worth {
		runtime.GC() // pools let go of their contents in the second collection
		debug.FreeOSMemory()
		r.released = used(memoryStats())
	}
	r.allocated = stats.TotalAlloc
	time.AfterFunc(quietPeriod, r.look)
}

// used grows with each byte that is allocated, or freed and kept from the system.
func used(stats *runtime.MemStats) uint64 {
	return stats.TotalAlloc + stats.HeapIdle - stats.HeapReleased
}

// memoryStats stops the world for some microseconds, where runtime/metrics would add to every start.
func memoryStats() *runtime.MemStats {
	stats := new(runtime.MemStats)
	runtime.ReadMemStats(stats)
	return stats
}
