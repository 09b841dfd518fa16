// Package memory reports how much host memory the process may use.
package memory

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/chiaro/chiaro/sfs/internal/hugepage"
)

// Total returns the least of the machine's memory, the limit on the container or cluster job, and what
// the resource limits (ulimit -v, -d) leave for the Go heap; or math.MaxInt64 if none is known. It is
// determined once.
func Total() int64 { return getTotal() }

var getTotal = sync.OnceValue(func() int64 {
	total := int64(math.MaxInt64)
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if limit, err := provider(); err == nil {
			total = int64(min(uint64(total), limit))
		}
	}
	if remaining, ok := getRemainingAddressSpace(); ok {
		total = min(total, max(0, remaining+readMetric("/memory/classes/total:bytes")))
	}
	return total
})

// Available returns the bytes that can still be allocated within Total.
func Available() int64 {
	inUse := readMetric("/memory/classes/total:bytes") - readMetric("/memory/classes/heap/free:bytes") - readMetric("/memory/classes/heap/released:bytes")
	return max(0, Total()-inUse)
}

// LimitHeap makes the garbage collector keep the process within Total, unless GOMEMLIMIT is lower. A
// program calls it once; a library does not.
func LimitHeap() { debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), Total()/10*9)) }

// PrepareHeap speeds up a short run, unless GOGC is set. The heap may grow to 64 MiB before the first
// garbage collection, and goes on in huge pages. A program calls it once; a library does not.
func PrepareHeap() {
	if os.Getenv("GOGC") != "" {
		return
	}
	// Memory that has been written stays on small pages. This is never written, and moves later
	// allocations past the huge page that the initialisers have begun.
	padding := hugepage.MakeFloats(hugepage.Bytes / 4)
	// The runtime's least heap goal is 4 MiB at 100 percent, and proportional to that.
	runtime.AddCleanup(&padding[0], func(percent int) { debug.SetGCPercent(percent) }, debug.SetGCPercent(1600))
}

func readMetric(name string) int64 {
	samples := []metrics.Sample{{Name: name}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64())
}
