//go:build cuda

package gpu

import (
	"errors"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chiaro/chiaro/gpu/cuda"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/conformance"
	"github.com/chiaro/chiaro/sfs/scene"
)

// requireGPU returns the back end, or skips the test where there is no GPU.
func requireGPU(t testing.TB) *backend {
	if _, err := cuda.Open(); err != nil {
		t.Skip("no GPU: ", err)
	}
	b, err := Open()
	if err != nil {
		t.Fatal(err)
	}
	return b.(*backend)
}

func TestConformance(t *testing.T) { conformance.Test(t, requireGPU(t)) }

func TestConformanceHostDriven(t *testing.T) {
	conformance.TestKernels(t, conformance.HostDriven(requireGPU(t)))
}

func TestConformanceThroughIR(t *testing.T) {
	conformance.TestKernels(t, conformance.ThroughIR(requireGPU(t)))
}

func BenchmarkThroughIR(b *testing.B) { conformance.Benchmark(b, conformance.ThroughIR(requireGPU(b))) }

// newSmallGPU acts as an older card: it has two multiprocessors and 48 KiB of shared memory, and can load only the PTX.
func newSmallGPU(t testing.TB) *backend {
	requireGPU(t)
	b, err := newBackend(func(name string) cuda.Code { return cuda.Code{PTX: loadEmbeddedCode(name).PTX} })
	if err != nil {
		t.Fatal(err)
	}
	b.multiprocessors, b.maxSharedBytes = 2, 36<<10
	return b
}

func TestConformanceOnSmallGPU(t *testing.T) { conformance.Test(t, newSmallGPU(t)) }

func BenchmarkCUDA(b *testing.B) { conformance.Benchmark(b, requireGPU(b)) }

// BenchmarkSmallGPU confines every kernel to some of the multiprocessors.
func BenchmarkSmallGPU(b *testing.B) {
	for count := 8; count <= requireGPU(b).multiprocessors; count *= 2 {
		backend := newSmallGPU(b)
		backend.context = must(backend.context.Partition(count))(b)
		backend.multiprocessors = backend.context.Multiprocessors
		b.Run(strconv.Itoa(backend.multiprocessors), func(b *testing.B) { conformance.Benchmark(b, backend) })
	}
}

func TestModuleLoadErrorGivesAdvice(t *testing.T) {
	requireGPU(t)
	ptx := loadEmbeddedCode("stages").PTX
	for name, c := range map[string]struct{ ptx, advice string }{
		"from a newer toolkit": {strings.Replace(ptx, ".version 8.0", ".version 99.0", 1), "update the NVIDIA driver"},
		"for a newer card":     {strings.Replace(ptx, ".target sm_61", ".target sm_990", 1), "update the NVIDIA driver"},
		"without its kernels":  {"", "make generate"},
	} {
		if _, err := newBackend(func(string) cuda.Code { return cuda.Code{PTX: c.ptx} }); err == nil || !strings.Contains(err.Error(), c.advice) {
			t.Errorf("a module %s gives the error %v", name, err)
		}
	}
}

// allocateAllMemory fills the GPU until the returned function is called.
func allocateAllMemory(t *testing.T, b *backend) (release func()) {
	stream, err := b.context.NewStream()
	if err != nil {
		t.Fatal(err)
	}
	var allocations []cuda.Pointer
	for size := 1 << 34; size >= 1<<22; {
		if p, err := stream.Alloc(size); err == nil {
			allocations = append(allocations, p)
		} else {
			size /= 4
		}
	}
	return func() {
		for _, p := range allocations {
			stream.Free(p)
		}
		if err := errors.Join(stream.Finish(), stream.Close()); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOutOfMemoryFallsBackAndRecovers(t *testing.T) {
	b := requireGPU(t)
	f := scene.Bumpy().Frame(1500, 1100) // more than a queue's buffer pool holds
	refine := func() error {
		s, err := sfs.Refine(t.Context(), f, sfs.DefaultOptions(), b)
		if err == nil {
			s.Release()
		}
		return err
	}
	if err := refine(); err != nil {
		t.Fatal(err)
	}
	release := allocateAllMemory(t, b)
	err := refine()
	release()
	choice := Choice{Backend: b, Auto: true}
	if !choice.FallBack(err) || choice.Backend != sfs.CPU() || !strings.Contains(choice.Why, "close other programs") {
		t.Errorf("with no memory the error is %v, and the choice %+v", err, choice)
	}
	if err := refine(); err != nil {
		t.Error("with memory again:", err)
	}
}

func TestIdleGPUReleasesMemory(t *testing.T) {
	b := requireGPU(t)
	time.Sleep(5 * cuda.IdleTimeout / 2) // for the queues, and then the pool
	before := must(b.context.FreeMemory())(t)
	taken := func() int64 { return before - must(b.context.FreeMemory())(t) }
	stream := must(b.context.NewStream())(t)
	stream.Free(must(stream.Alloc(8 * cuda.IdlePoolBytes))(t))
	succeed(t, errors.Join(stream.Finish(), stream.Close()))
	if taken() < 4*cuda.IdlePoolBytes {
		t.Skip("this GPU has no pool, or a small one")
	}
	if !waitUntil(func() bool { return taken() <= 2*cuda.IdlePoolBytes }) {
		t.Errorf("%d bytes stay allocated", taken())
	}
}

func TestIdleDeviceReleasesItsPooledBuffers(t *testing.T) {
	layout := compute.Layout{Width: 64, Height: 48}
	d := must(requireGPU(t).Open(layout, layout.RowTiles(nil)))(t).(*device)
	defer d.Close()
	countPooled := func() int {
		d.bufferPool.mu.Lock()
		defer d.bufferPool.mu.Unlock()
		return len(d.bufferPool.clean) + len(d.bufferPool.dirty)
	}
	if d.Free(must(d.Alloc())(t)); countPooled() == 0 {
		t.Fatal("a freed buffer is not pooled")
	}
	if !waitUntil(func() bool { return countPooled() == 0 }) {
		t.Errorf("%d buffers remain after the idle timeout", countPooled())
	}
}

// waitUntil reports whether a condition becomes true within a minute.
func waitUntil(condition func() bool) bool {
	for end := time.Now().Add(time.Minute); !condition() && time.Now().Before(end); {
		time.Sleep(cuda.IdleTimeout / 10)
	}
	return condition()
}

// BenchmarkSoak opens, solves and closes; run it with -benchtime 1000x.
func BenchmarkSoak(b *testing.B) {
	backend := requireGPU(b)
	conformance.Soak(b, backend, func() int64 {
		free, err := backend.context.FreeMemory()
		if err != nil {
			b.Fatal(err)
		}
		return -free
	})
}

func TestIdleQueuesAreBounded(t *testing.T) {
	b, o := requireGPU(t), sfs.DefaultOptions()
	o.Iterations = 3
	f, before := scene.Bumpy().Frame(64, 48), runtime.NumGoroutine()
	var depths []*sfs.Map
	for range 2 { // the second time, some queues are old and some new
		var snapshots []*sfs.Snapshot
		for range 3 * maxIdleQueues {
			s, err := sfs.Refine(t.Context(), f, o, b)
			if err != nil {
				t.Fatal(err)
			}
			snapshots = append(snapshots, s)
		}
		for _, s := range snapshots {
			depth, err := s.Read(sfs.DepthLayer)
			if depths = append(depths, depth); err != nil || !slices.Equal(depth.Values, depths[0].Values) {
				t.Fatal("a frame among others has another result: ", err)
			}
			s.Release()
		}
	}
	// The newest queue's workers may still be exiting.
	idle := func() int {
		b.mu.Lock()
		defer b.mu.Unlock()
		return len(b.idleQueues)
	}
	if grown := runtime.NumGoroutine() - before; idle() != maxIdleQueues || grown > (maxIdleQueues+2)*maxCopyWorkers {
		t.Errorf("%d queues are idle, with %d more goroutines", idle(), grown)
	}
	if !waitUntil(func() bool { return idle() == 1 }) {
		t.Errorf("%d queues remain after the idle timeout", idle())
	}
}
