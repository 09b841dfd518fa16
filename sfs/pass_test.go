package sfs_test

import (
	"slices"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/registration"
	"github.com/chiaro/chiaro/sfs/scene"
)

func newSmallDepthFrame() *sfs.Frame {
	f, large := scene.DefaultSensor.Observe(scene.Bumpy().Frame(48, 36), 1), scene.Bumpy().Frame(96, 72)
	f.Image, f.Truth = large.Image, large.Truth
	return f
}

func TestSensorSizePassIsOnTheTimeline(t *testing.T) {
	f, options, openCount := newSmallDepthFrame(), sfs.DefaultOptions(), compute.OpenWorkspaceCount()
	solver, err := sfs.NewSolver(f, options, sfs.CPU())
	if err != nil {
		t.Fatal(err)
	}
	var widths []int
	var depth *sfs.Map
	for steps := 0; solver.Stopped() == sfs.Running; steps = 1 {
		if err := solver.Step(steps); err != nil {
			t.Fatal(err)
		}
		snapshot, err := solver.Snapshot()
		if err != nil {
			t.Fatal(err)
		}
		if snapshot.Frame != f || snapshot.Iteration != len(widths) || snapshot.Accuracy() == nil {
			t.Fatalf("snapshot %d is of iteration %d, or lacks its frame or error", len(widths), snapshot.Iteration)
		}
		if depth, err = snapshot.Read(sfs.DepthLayer); err != nil {
			t.Fatal(err)
		}
		widths = append(widths, snapshot.Width)
		snapshot.Release()
	}
	solver.Close()
	if index := slices.Index(widths, 96); index != 2*options.Iterations/3+1 || !slices.IsSorted(widths) || widths[0] != 48 {
		t.Errorf("the iterations have the widths %v", widths)
	}
	if _, expected := solveAndRead(t, f, sfs.Robust, options.Iterations, sfs.DepthLayer); !slices.Equal(depth.Values, expected.Values) {
		t.Error("stepping changes the result")
	}
	if leakCount := compute.OpenWorkspaceCount() - openCount; leakCount != 0 {
		t.Errorf("%d workspaces leaked", leakCount)
	}
}

func TestReproducingOptionsGiveEveryIteration(t *testing.T) {
	f := newSmallDepthFrame()
	solver, err := sfs.NewSolver(f, sfs.DefaultOptions(), sfs.CPU())
	if err != nil {
		t.Fatal(err)
	}
	defer solver.Close()
	readDepth := func(snapshot *sfs.Snapshot, err error) ([]float32, sfs.Options) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		defer snapshot.Release()
		depth, err := snapshot.Read(sfs.DepthLayer)
		if err != nil {
			t.Fatal(err)
		}
		return depth.Values, snapshot.GetReproducingOptions()
	}
	for steps := 0; solver.Stopped() == sfs.Running; steps = 1 {
		if err := solver.Step(steps); err != nil {
			t.Fatal(err)
		}
		expected, options := readDepth(solver.Snapshot())
		if actual, _ := readDepth(sfs.Refine(t.Context(), f, options, sfs.CPU())); !slices.Equal(actual, expected) {
			t.Errorf("the options of iteration %d give another depth", solver.Iteration())
		}
	}
}

func TestRunEndsAtTheResultSizeUnderAnyIterationLimit(t *testing.T) {
	f := newSmallDepthFrame()
	for _, limit := range []int{0, 1, 2, 13} {
		if result, _ := solveAndRead(t, f, sfs.Robust, limit, sfs.DepthLayer); result.Width != 96 || result.Iteration != limit {
			t.Errorf("a limit of %d ends at iteration %d and the width %d", limit, result.Iteration, result.Width)
		}
	}
}

func TestRunWithoutADescentStepEndsAtItsInitialSurface(t *testing.T) {
	sameSize := scene.DefaultSensor.Observe(scene.Bumpy().Frame(48, 36), 1)
	for energy, f := range map[sfs.Energy]*sfs.Frame{sfs.Wu: sameSize, sfs.Robust: newSmallDepthFrame()} {
		options := sfs.DefaultOptions()
		options.SetEnergy(energy)
		for _, term := range options.Terms() {
			options.SetWeight(term.Name, 0)
		}
		result, err := sfs.Refine(t.Context(), f, options, sfs.CPU())
		if err != nil {
			t.Fatal(err)
		}
		defer result.Release()
		depth := readLayer(t, result, sfs.DepthLayer)
		external, err := sfs.NewDepthSnapshot(f, depth, sfs.CPU())
		if err != nil {
			t.Fatal(err)
		}
		external.Release()
		if result.Iteration != 1 || !slices.Equal(depth.Values, readLayer(t, result, sfs.FilteredLayer).Values) || *result.Accuracy() != *external.Accuracy() {
			t.Errorf("%s ends at iteration %d with the error %v; its depth has %v", energy, result.Iteration, result.Accuracy(), external.Accuracy())
		}
	}
}

// Any back end but the CPU's own makes Refine solve while it estimates the registration.
func TestSpeculativeSolveGivesTheSameResult(t *testing.T) {
	options := sfs.DefaultOptions()
	options.Iterations = 3
	options.SetWeight("prior", 0)
	for _, shift := range []float64{0, 4} {
		f := scene.DefaultSensor.Observe(scene.Bumpy().Frame(240, 180), 1)
		f.Image = registration.Transform{ShiftX: shift, Scale: 1}.Align(f.Image, 240, 180)
		var results []*sfs.Snapshot
		for _, backend := range []sfs.Backend{sfs.CPU(), struct{ sfs.Backend }{sfs.CPU()}} {
			result, err := sfs.Refine(t.Context(), f, options, backend)
			if err != nil {
				t.Fatal(err)
			}
			defer result.Release()
			results = append(results, result)
		}
		expected, actual := results[0], results[1]
		if (actual.Registration == registration.Identity()) != (shift == 0) || !slices.Equal(actual.Notes, expected.Notes) ||
			!slices.Equal(readLayer(t, actual, sfs.DepthLayer).Values, readLayer(t, expected, sfs.DepthLayer).Values) {
			t.Errorf("shift %g: got %+v and %q, expected %+v and %q, with equal depths", shift, actual.Registration, actual.Notes, expected.Registration, expected.Notes)
		}
	}
}
