package cpu_test

import (
	"runtime"
	"slices"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/conformance"
	"github.com/chiaro/chiaro/sfs/cpu"
	"github.com/chiaro/chiaro/sfs/scene"
)

func TestConformance(t *testing.T) {
	for _, backend := range cpu.Variants() {
		t.Run(backend.ISA, func(t *testing.T) { conformance.Test(t, backend) })
	}
}

func TestResultIsIndependentOfCoreCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	f := scene.DefaultSensor.Observe(scene.Bumpy().Frame(200, 150), 1)
	var results [][]float32
	for _, cores := range []int{1, 7} {
		runtime.GOMAXPROCS(cores)
		s, err := sfs.Refine(t.Context(), f, sfs.DefaultOptions(), sfs.CPU())
		if err != nil {
			t.Fatal(err)
		}
		depth, err := s.Read(sfs.DepthLayer)
		if s.Release(); err != nil {
			t.Fatal(err)
		}
		results = append(results, depth.Values)
	}
	if !slices.Equal(results[0], results[1]) {
		t.Error("one core and seven give different depths")
	}
}

func TestStepDoesNotAllocate(t *testing.T) {
	f := scene.DefaultSensor.Observe(scene.Bumpy().Frame(120, 90), 1)
	f.Truth = nil
	for _, method := range []sfs.Method{sfs.LBFGS, sfs.GaussNewton} {
		o := sfs.DefaultOptions()
		o.Energy, o.Solver, o.Iterations = sfs.Wu, method, 100
		solver, err := sfs.NewSolver(f, o, sfs.CPU())
		if err != nil {
			t.Fatal(err)
		}
		allocations := testing.AllocsPerRun(20, func() { err = solver.Step(1) })
		if allocations != 0 || err != nil || solver.Iteration() != 21 {
			t.Errorf("%s allocates %v times a step, over %d steps (%v)", method, allocations, solver.Iteration(), err)
		}
		solver.Close()
	}
}

func BenchmarkCPU(b *testing.B) {
	for _, backend := range cpu.Variants() {
		b.Run(backend.ISA, func(b *testing.B) { conformance.Benchmark(b, backend) })
	}
}

func BenchmarkProcess(b *testing.B) { conformance.BenchmarkProcess(b) }

// BenchmarkSoak opens, solves and closes; run it with -benchtime 1000x.
func BenchmarkSoak(b *testing.B) { conformance.Soak(b, sfs.CPU(), func() int64 { return 0 }) }

func TestConformanceThroughIR(t *testing.T) {
	for _, backend := range cpu.Variants() {
		t.Run(backend.ISA, func(t *testing.T) { conformance.TestKernels(t, conformance.ThroughIR(backend)) })
	}
}

func BenchmarkThroughIR(b *testing.B) { conformance.Benchmark(b, conformance.ThroughIR(sfs.CPU())) }

// BenchmarkEdits edits users' terms; run it with -benchtime 1000x.
func BenchmarkEdits(b *testing.B) { conformance.SoakEdits(b, sfs.CPU(), func() int64 { return 0 }) }
