package conformance

import (
	"runtime"
	"testing"

	"github.com/chiaro/chiaro/sfs"
)

// Soak opens, solves and closes a frame in each iteration, and reports the growth of memory.
func Soak(b *testing.B, backend sfs.Backend, getDeviceBytes func() int64) {
	frames, count := []*sfs.Frame{newIrregularFrame(320, 240, 1), newIrregularFrame(201, 333, 2), newIrregularFrame(64, 48, 3)}, 0
	measureGrowth(b, 2*len(frames), getDeviceBytes, func() {
		o := sfs.DefaultOptions()
		o.Energy = []sfs.Energy{sfs.Robust, sfs.Wu}[count%2]
		s, err := sfs.Refine(b.Context(), frames[count%len(frames)], o, backend)
		must(b, err)
		readLayer(b, s, sfs.ResidualLayer("shading"))
		s.Release()
		count++
	})
}

// SoakEdits edits the terms of one solver in each iteration, and reports the growth of memory.
func SoakEdits(b *testing.B, backend sfs.Backend, getDeviceBytes func() int64) {
	f, o := newIrregularFrame(96, 64, 1), sfs.DefaultOptions()
	o.Energy, o.Iterations = sfs.None, 3
	must(b, o.SetTerms("residual smooth = laplacian(log_depth)"))
	text, solver := o.TermsText(), newSolver(b, f, o, backend)
	const warmUpCount = 32 // fills the back ends' caches of programs
	measureGrowth(b, warmUpCount, func() int64 { return getDeviceBytes() + solver.Bytes() }, func() { applyEdit(b, solver, f, &o, text) })
}

func measureGrowth(b *testing.B, warmUpCount int, getDeviceBytes func() int64, iterate func()) {
	getHeapBytes := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc)
	}
	for range warmUpCount {
		iterate()
	}
	heapBytes, deviceBytes, goroutineCount := getHeapBytes(), getDeviceBytes(), runtime.NumGoroutine()
	for b.Loop() {
		iterate()
	}
	b.ReportMetric((getHeapBytes()-heapBytes)/1e6, "heap-MB-grown")
	b.ReportMetric(float64(getDeviceBytes()-deviceBytes)/1e6, "device-MB-grown")
	b.ReportMetric(float64(runtime.NumGoroutine()-goroutineCount), "goroutines-grown")
	runtime.KeepAlive(iterate)
}
