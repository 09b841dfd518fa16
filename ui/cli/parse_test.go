package cli

import (
	"io"
	"runtime"
	"testing"
)

func TestEmbeddedCallsRetainNoMemory(t *testing.T) {
	const callCount, maxBytesPerCall = 200, 2000
	measureHeap := func(count int) int64 {
		for range count {
			_, _, _, err := ParseJobArgs([]string{"--shading-weight=2"})
			requireNoError(t, err)
			requireNoError(t, Execute(t.Context(), Frontend{}, []string{"--version"}, io.Discard, io.Discard))
		}
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := measureHeap(1)
	if growth := measureHeap(callCount) - before; growth > callCount*maxBytesPerCall {
		t.Errorf("%d calls retain %d bytes", callCount, growth)
	}
}
