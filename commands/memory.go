package commands

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// A server's live heap is so small that by default it would be collected every few hundred calls.
	garbageAllowed = 16 << 20
	// The runtime does not collect a heap smaller than 4 MB × GOGC/100.
	smallHeapPercent = 100 * garbageAllowed / (4 << 20)
	// A heap may double between collections until its garbage would pass mostGarbage, and then grows by largeHeapPercent.
	mostGarbage      = 48 << 20
	largeHeapPercent = 33
	// Under load the percentage is set a few collections late, and in each of those a small heap could grow fivefold.
	// A soft limit therefore starts a collection once memory has grown by mostGrowth, or by the live heap if that is more.
	mostGrowth = 128 << 20

	// A server is quiet when it allocates less than quietBytes in quietPeriod. Polling a store takes about half of that.
	quietPeriod = 10 * time.Second
	quietBytes  = 4 << 20

	worthReleasing = 2 << 20
	// The first collection itself takes about this much memory, which the runtime never returns.
	firstCollection = 3 << 20
)

// tuneCollector lets a small heap gather garbageAllowed between collections, keeps a large one
// from doubling, and returns memory to the system when the server is quiet.
func tuneCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	time.AfterFunc(quietPeriod, new(releaser).check)
	debug.SetGCPercent(smallHeapPercent)
	limitMemory(mostGrowth)
	afterEachCollection(func() {
		live := 1 + readMetric("/gc/heap/live:bytes")
		garbage := min(max(live, garbageAllowed), mostGarbage)
		debug.SetGCPercent(int(min(max(100*garbage/live, largeHeapPercent), smallHeapPercent)))
		held := readMetric("/memory/classes/total:bytes") - readMetric("/memory/classes/heap/released:bytes")
		limitMemory(held + max(mostGrowth, live))
	})
}

// limitMemory leaves a limit that the user chose as it is.
func limitMemory(bytes uint64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(bytes))
	}
}

func afterEachCollection(run func()) {
	runtime.AddCleanup(new(*int), func(run func()) {
		run()
		afterEachCollection(run)
	}, run)
}

// A releaser returns a quiet server's garbage to the system. The runtime would hold up to garbageAllowed for ever.
type releaser struct {
	allocated uint64 // total bytes allocated, as of the last check
	released  uint64 // what used returned after the last release
}

func (r *releaser) check() {
	// Collecting a large heap takes long, so there must be more to gain.
	allocated, worth := readMetric("/gc/heap/allocs:bytes"), max(worthReleasing, readMetric("/gc/heap/live:bytes")/4)
	if readMetric("/gc/cycles/total:gc-cycles") == 0 {
		worth += firstCollection
	}
	if allocated-r.allocated < quietBytes && used() > r.released+worth {
		runtime.GC() // pools let go of their contents in the second collection
		debug.FreeOSMemory()
		r.released = used()
	}
	r.allocated = allocated
	time.AfterFunc(quietPeriod, r.check)
}

// used grows with each byte that is allocated, or freed and kept from the system.
func used() uint64 {
	return readMetric("/gc/heap/allocs:bytes") + readMetric("/memory/classes/heap/free:bytes")
}

func readMetric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
