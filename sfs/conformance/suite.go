package conformance

import (
	"fmt"
	"testing"

	"github.com/chiaro/chiaro/sfs"
)

// Test runs the whole suite on a back end.
func Test(t *testing.T, backend sfs.Backend) {
	t.Run("Kernels", func(t *testing.T) { forEachConfiguration(t, backend, testKernels) })
	t.Run("Sizes", func(t *testing.T) { forEachConfiguration(t, backend, testSizes) })
	t.Run("Determinism", func(t *testing.T) { forEachConfiguration(t, backend, testDeterminism) })
	t.Run("Agreement", func(t *testing.T) { forEachConfiguration(t, backend, testAgreement) })
	t.Run("Termination", func(t *testing.T) { forEachConfiguration(t, backend, testTermination) })
	t.Run("Faults", func(t *testing.T) { forEachConfiguration(t, backend, testFaults) })
	t.Run("Layers", func(t *testing.T) { forEachConfiguration(t, backend, testLayers) })
	t.Run("Concurrency", func(t *testing.T) { forEachConfiguration(t, backend, testConcurrency) })
	t.Run("Linear", func(t *testing.T) { testLinear(t, backend) })
	t.Run("Light", func(t *testing.T) { testLight(t, backend) })
	t.Run("Terms", func(t *testing.T) { testTerms(t, backend) })
	t.Run("Opt", func(t *testing.T) { testOpt(t, backend) })
	t.Run("Prior", func(t *testing.T) { TestPrior(t, backend) })
}

// TestKernels runs the part of the suite that compares each program with its spec in float64.
func TestKernels(t *testing.T, backend sfs.Backend) { forEachConfiguration(t, backend, testKernels) }

// forEachConfiguration runs a test for each energy and minimiser.
func forEachConfiguration(t *testing.T, backend sfs.Backend, test func(*testing.T, sfs.Backend, sfs.Options)) {
	for _, energy := range []sfs.Energy{sfs.Wu, sfs.Robust} {
		for _, method := range []sfs.Method{sfs.LBFGS, sfs.GaussNewton} {
			o := sfs.DefaultOptions()
			o.Energy, o.Solver, o.Iterations = energy, method, 40
			if method == sfs.GaussNewton {
				o.LinearIterations = 3
			}
			t.Run(fmt.Sprint(energy, "/", method), func(t *testing.T) { test(t, backend, o) })
		}
	}
}
