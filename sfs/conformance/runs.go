package conformance

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/cpu"
)

func getScalarBackend() sfs.Backend {
	variants := cpu.Variants()
	return variants[len(variants)-1]
}

// testSizes runs shapes that expose a swapped width and height, or a missed border.
func testSizes(t *testing.T, backend sfs.Backend, o sfs.Options) {
	o.Iterations = 6
	for _, size := range [][2]int{{1, 1}, {2, 2}, {97, 1}, {1, 97}, {31, 33}, {32, 32}, {33, 17}, {7, 301}, {301, 7}} {
		t.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(t *testing.T) {
			f := newIrregularFrame(size[0], size[1], 2)
			actual, expected := refine(t, f, o, backend), refine(t, f, o, sharedInference{getScalarBackend(), backend, t})
			checkInvariants(t, actual)
			if a, b := actual.Records[0].Energy, expected.Records[0].Energy; math.Abs(a-b) > 0.005*b+1e-6 {
				t.Errorf("the energy starts at %g, but at %g on the scalar back end", a, b)
			}
		})
	}
}

// testAgreement compares a whole run with the scalar back end. Rounding changes the iterates, but hardly the result.
func testAgreement(t *testing.T, backend sfs.Backend, o sfs.Options) {
	f := newIrregularFrame(131, 77, 3)
	actual, expected := refine(t, f, o, backend), refine(t, f, o, getScalarBackend())
	checkInvariants(t, actual)
	for k := range 4 {
		if a, b := actual.Records[k].Energy, expected.Records[k].Energy; math.Abs(a-b) > 1e-3*b {
			t.Errorf("the energy after %d steps is %g, but %g on the scalar back end", k, a, b)
		}
	}
	if a, b := getLastRecord(actual), getLastRecord(expected); math.Abs(a.Energy-b.Energy) > 0.03*b.Energy || math.Abs(a.Error.Normal-b.Error.Normal) > 0.03*b.Error.Normal {
		t.Errorf("the run ends at energy %g and %g°, but at %g and %g° on the scalar back end", a.Energy, a.Error.Normal, b.Energy, b.Error.Normal)
	}
}

// testDeterminism shows that nothing but the frame and the options decides a result.
func testDeterminism(t *testing.T, backend sfs.Backend, o sfs.Options) {
	f := newIrregularFrame(90, 50, 4)
	scored := refine(t, f, o, backend)
	unscored := *f
	f, unscored.Truth = &unscored, nil
	expected := refine(t, f, o, backend)
	checkIdentical(t, "scoring each step", scored, expected)
	for _, k := range []int{0, 1, 19} {
		short := o
		short.Iterations = k
		if actual, expected := *scored.Records[k].Error, *getLastRecord(refine(t, scored.Frame, short, backend)).Error; actual != expected {
			t.Errorf("the error after %d steps is %+v, but %+v where the run ends there", k, actual, expected)
		}
	}
	checkIdentical(t, "running again", refine(t, f, o, backend), expected)

	solver := newSolver(t, newIrregularFrame(40, 60, 5), o, backend)
	must(t, solver.Step(3))
	for name, step := range map[string]func() error{
		"stepping by seven": func() error { return solver.Step(7) },
		"stepping by stage": solver.StepStage,
		"stepping by CG step and reading a layer": func() error {
			if s := takeSnapshot(t, solver); s.Has(sfs.GradientLayer) && s.Iteration%8 == 0 {
				readLayer(t, s, sfs.GradientLayer)
			}
			return solver.StepLinear()
		},
	} {
		must(t, solver.Load(f, o))
		for solver.Stopped() == sfs.Running {
			must(t, step())
		}
		checkIdentical(t, name, takeSnapshot(t, solver), expected)
	}

	short := o
	short.Iterations = 25
	must(t, solver.Load(f, o))
	must(t, solver.Step(short.Iterations))
	checkIdentical(t, "a lower limit of steps", refine(t, f, short, backend), takeSnapshot(t, solver))
}

func testTermination(t *testing.T, backend sfs.Backend, o sfs.Options) {
	f := newIrregularFrame(48, 40, 6)
	o.Iterations = 4
	whole := refine(t, f, o, backend)
	if whole.Stop != sfs.IterationLimit || whole.Iteration != 4 {
		t.Fatalf("stop %q after %d steps", whole.Stop, whole.Iteration)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	solver := newSolver(t, f, o, backend)
	must(t, solver.Step(1))
	if err := solver.Run(cancelled); !errors.Is(err, context.Canceled) || solver.Iteration() != 1 {
		t.Errorf("a cancelled run gives %v after %d steps", err, solver.Iteration())
	}
	must(t, solver.Run(t.Context()))
	checkIdentical(t, "cancelling and resuming", takeSnapshot(t, solver), whole)
	o.StopAtEnergy = whole.Records[2].Energy
	if s := refine(t, f, o, backend); s.Stop != sfs.TargetReached || s.Iteration != 2 {
		t.Errorf("with a target: stop %q after %d steps", s.Stop, s.Iteration)
	}
	o.StopAtEnergy, o.Iterations = 0, 0
	if s := refine(t, f, o, backend); s.Stop != sfs.IterationLimit || len(s.Records) != 1 {
		t.Errorf("with no steps: stop %q with %d records", s.Stop, len(s.Records))
	}
	o.Iterations, o.LinearIterations = 10000, 30
	o.SetWeight("shading", 0)
	f = newIrregularFrame(12, 6, 6)
	f.Truth = nil
	s := refine(t, f, o, backend)
	if checkInvariants(t, s); s.Stop != sfs.Converged {
		t.Errorf("with a high iteration limit: stop %q after %d", s.Stop, s.Iteration)
	}
}

// testConcurrency uses several solvers on one back end at once, while their snapshots are read.
func testConcurrency(t *testing.T, backend sfs.Backend, o sfs.Options) {
	o.Iterations = 12
	frames := []*sfs.Frame{newIrregularFrame(70, 30, 7), newIrregularFrame(30, 70, 8), newIrregularFrame(70, 30, 9)}
	results := make([]*sfs.Snapshot, len(frames))
	var all sync.WaitGroup
	for i, f := range frames {
		solver := newSolver(t, f, o, backend)
		all.Go(func() {
			for solver.Stopped() == sfs.Running {
				err := solver.Step(4)
				if err == nil {
					results[i], err = solver.Snapshot()
				}
				if err != nil {
					t.Error(err)
					return
				}
				s := results[i]
				t.Cleanup(s.Release)
				all.Go(func() {
					if _, err := s.Read(sfs.ResidualLayer("shading")); err != nil {
						t.Error(err)
					}
				})
			}
			solver.Close() // its snapshots outlive it
		})
	}
	if all.Wait(); t.Failed() {
		return
	}
	for i, f := range frames {
		checkIdentical(t, "sharing the back end", results[i], refine(t, f, o, backend))
	}
}

// testLinear solves a quadratic energy, on which more CG steps can only help, across CG's restarts.
func testLinear(t *testing.T, backend sfs.Backend) {
	f, o := newIrregularFrame(60, 40, 12), sfs.DefaultOptions()
	o.Energy, o.Solver, o.Iterations = sfs.Wu, sfs.GaussNewton, 1
	o.SetWeight("shading", 0)
	o.SetWeight("smooth", 100)
	before := math.Inf(1)
	for _, o.LinearIterations = range []int{1, 2, 10, 64, 65, 200, 1000} {
		s := refine(t, f, o, backend)
		if s.Iteration != 1 || getLastRecord(s).BacktrackCount != 0 || getLastRecord(s).Energy > before*(1+1e-4) {
			t.Errorf("%d CG steps end at %+v, and fewer at %g", o.LinearIterations, getLastRecord(s), before)
		}
		before = getLastRecord(s).Energy
		if o.LinearIterations == 200 {
			solver := newSolver(t, f, o, backend)
			for range o.LinearIterations {
				must(t, solver.StepLinear())
			}
			checkIdentical(t, "stepping across restarts", takeSnapshot(t, solver), s)
		}
	}
}
