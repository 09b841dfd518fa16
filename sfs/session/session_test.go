package session_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/optimize"
	"github.com/chiaro/chiaro/sfs/scene"
	"github.com/chiaro/chiaro/sfs/session"
)

const iterations = 70 // past the first refit of the light

var frame = sync.OnceValue(func() *sfs.Frame { return scene.DefaultSensor.Observe(scene.Bumpy().Frame(64, 48), 1) })

func newJob(shading float64) session.Job {
	o := sfs.DefaultOptions()
	o.Iterations = iterations
	o.SetWeight("shading", shading)
	return session.Job{Frame: frame(), Options: o}
}

// fakeBackend stands for a GPU: it counts its open devices, and can be broken or held up.
type fakeBackend struct {
	sfs.Backend
	openCount atomic.Int32
	isBroken  atomic.Bool
	gate      sync.RWMutex
}

type fakeDevice struct {
	compute.Device
	backend *fakeBackend
}

func (d *fakeBackend) Name() string { return "cuda (a test's)" }

func (d *fakeBackend) Open(layout compute.Layout, cells []compute.RowTile) (compute.Device, error) {
	inner, err := d.Backend.Open(layout, cells)
	d.openCount.Add(1)
	return fakeDevice{inner, d}, err
}

func (g fakeDevice) Close() {
	g.backend.openCount.Add(-1)
	g.Device.Close()
}

func (fakeDevice) CanMinimise(*compute.Energy) bool { return true }

func (g fakeDevice) Minimise(newJob *compute.Job) error {
	g.backend.gate.RLock()
	defer g.backend.gate.RUnlock()
	if g.backend.isBroken.Load() {
		return errors.New("illegal memory access")
	}
	return optimize.RunJob(g.Device, newJob)
}

type fixture struct {
	*session.Session
	t           rapid.TB
	fakeBackend *fakeBackend
	changed     chan struct{}
}

func openSession(t rapid.TB, budget int64, fallBack bool) *fixture {
	f := &fixture{t: t, fakeBackend: &fakeBackend{Backend: sfs.CPU()}, changed: make(chan struct{}, 1)}
	f.Session = session.New(session.Config{Backend: f.fakeBackend, Budget: budget, FallBack: fallBack, Changed: func() {
		select {
		case f.changed <- struct{}{}:
		default:
		}
	}})
	return f
}

// close also checks that no snapshot is left.
func (f *fixture) close() {
	f.Close()
	if n := f.fakeBackend.openCount.Load(); n != 0 {
		f.t.Errorf("%d devices are still open", n)
	}
}

// waitUntil returns the first state that satisfies the condition, with the shown depth read from it.
func (f *fixture) waitUntil(condition func(session.State) bool) (session.State, []float32) {
	f.t.Helper()
	for {
		s := f.State()
		if condition(s) {
			defer s.Release()
			if s.Shown.Snapshot == nil || s.Err != nil {
				return s, nil
			}
			return s, readDepth(f.t, s.Shown.Snapshot)
		}
		s.Release()
		select {
		case <-f.changed:
		case <-time.After(time.Minute):
			f.t.Fatalf("the session hangs in %+v", s)
		}
	}
}

func (f *fixture) waitUntilIdle() (session.State, []float32) {
	f.t.Helper()
	return f.waitUntil(func(s session.State) bool { return !s.Pending })
}

func readDepth(t rapid.TB, s *sfs.Snapshot) []float32 {
	m, err := s.Read(sfs.DepthLayer)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return m.Values
}

// solveDirectly returns the depth after some steps of a solve of its own.
func solveDirectly(t rapid.TB, j session.Job, steps int) []float32 {
	j.Options.Iterations = steps
	s, err := sfs.Refine(context.Background(), j.Frame, j.Options, sfs.CPU())
	if err != nil {
		t.Fatalf("%v", err)
	}
	defer s.Release()
	return readDepth(t, s)
}

func TestAnyCommandSequenceMatchesADirectSolve(t *testing.T) {
	const snapshot = 2 * 4 * 64 * 48
	type point struct {
		shading float64
		steps   int
	}
	known := map[point][]float32{}
	rapid.Check(t, func(t *rapid.T) {
		budget := rapid.SampledFrom([]int64{0, 20 * snapshot, session.DefaultBudget}).Draw(t, "budget")
		f := openSession(t, budget, false)
		defer f.close()
		at := point{1, iterations}
		f.Solve(newJob(1))
		for range rapid.IntRange(1, 6).Draw(t, "commands") {
			switch rapid.IntRange(0, 4).Draw(t, "command") {
			case 0:
				at = point{rapid.SampledFrom([]float64{1, 3}).Draw(t, "shading"), iterations}
				f.Solve(newJob(at.shading))
			case 1:
				f.waitUntilIdle() // a step in mid-solve would start from wherever that has got to
				f.Step()
				at.steps = min(at.steps+1, iterations)
			default:
				k := rapid.IntRange(0, iterations+5).Draw(t, "iteration")
				f.Seek(k)
				at.steps = min(k, iterations)
			}
			if rapid.Bool().Draw(t, "wait") {
				f.waitUntilIdle()
			}
		}
		state, depth := f.waitUntilIdle()
		if known[at] == nil {
			known[at] = solveDirectly(t, newJob(at.shading), at.steps)
		}
		if shown := state.Shown.Snapshot; shown.Iteration != at.steps || !slices.Equal(depth, known[at]) {
			t.Fatalf("iteration %d at weight %g is shown, and its depth should be that of %v", shown.Iteration, shown.Options.Weight("shading"), at)
		}
		if state.TimelineBytes > budget {
			t.Fatalf("the timeline holds %d bytes of %d", state.TimelineBytes, budget)
		}
	})
}

func TestCommandsDoNotWaitAndTheNewestJobWins(t *testing.T) {
	f := openSession(t, session.DefaultBudget, false)
	defer f.close()
	f.fakeBackend.gate.Lock()
	for i := range 1000 {
		f.Solve(newJob(float64(i) / 100))
		f.State().Release()
	}
	f.fakeBackend.gate.Unlock()
	if _, depth := f.waitUntilIdle(); !slices.Equal(depth, solveDirectly(t, newJob(9.99), iterations)) {
		t.Error("the result is not that of the last job")
	}
}

func TestSeekKeepsTheRecordsAndReusesCachedSnapshots(t *testing.T) {
	f := openSession(t, session.DefaultBudget, false)
	defer f.close()
	f.Solve(newJob(1))
	f.waitUntilIdle()
	f.Seek(50)
	f.waitUntilIdle()
	f.fakeBackend.isBroken.Store(true)
	f.Seek(20)
	state, depth := f.waitUntilIdle()
	if state.Err != nil || !slices.Equal(depth, solveDirectly(t, newJob(1), 20)) || len(state.Shown.Records) != iterations+1 {
		t.Errorf("a kept iteration came with error %v and %d records", state.Err, len(state.Shown.Records))
	}
	f.fakeBackend.isBroken.Store(false)
	f.Play()
	if _, depth := f.waitUntilIdle(); !slices.Equal(depth, solveDirectly(t, newJob(1), iterations)) {
		t.Error("resuming ends elsewhere than a whole run")
	}
}

func TestStagesAndLinearSteps(t *testing.T) {
	f := openSession(t, session.DefaultBudget, false)
	defer f.close()
	j := newJob(1)
	j.Options.Solver, j.Options.Iterations = sfs.GaussNewton, 5
	f.Solve(j)
	f.Reset()
	stages := sfs.DefaultOptions().Stages()
	for _, stage := range stages[:len(stages)-1] {
		if state, _ := f.waitUntilIdle(); state.Shown.Snapshot.Next != stage {
			t.Fatalf("%s is next, not %s", state.Shown.Snapshot.Next, stage)
		}
		f.StepStage()
	}
	for range 3 {
		f.StepLinear()
	}
	if state, _ := f.waitUntilIdle(); state.Shown.Snapshot.LinearStep != 3 || state.Shown.Snapshot.Iteration != 0 {
		t.Errorf("three CG steps led to %+v", state.Shown.Snapshot.Progress)
	}
	f.Seek(2)
	if _, depth := f.waitUntilIdle(); !slices.Equal(depth, solveDirectly(t, j, 2)) {
		t.Error("seeking from within a Gauss-Newton step is not exact")
	}
}

func TestPauseStopsPlayback(t *testing.T) {
	f := openSession(t, session.DefaultBudget, false)
	defer f.close()
	j := newJob(1)
	j.Options.Iterations = 120 // two seconds of playing
	f.Solve(j)
	f.waitUntilIdle()
	f.Play()
	f.waitUntil(func(s session.State) bool {
		return s.Activity == session.Playing && s.Shown.Snapshot.Stop == sfs.Running
	})
	f.Pause()
	state, depth := f.waitUntilIdle()
	if shown := state.Shown.Snapshot; shown.Stop != sfs.Running || !slices.Equal(depth, solveDirectly(t, j, shown.Iteration)) {
		t.Errorf("the pause shows iteration %d, stopped by %q", shown.Iteration, shown.Stop)
	}
}

func TestPausedSeekShowsTheNewJob(t *testing.T) {
	f := openSession(t, session.DefaultBudget, false)
	defer f.close()
	for i := range 20 {
		f.Solve(newJob(float64(i)))
		f.Seek(iterations - 1)
		time.Sleep(time.Duration(i) * 200 * time.Microsecond) // to pause at various points
		f.Pause()
		if state, _ := f.waitUntilIdle(); state.Shown.Snapshot.Options != newJob(float64(i)).Options {
			t.Fatalf("the weight is %d, and %g is shown", i, state.Shown.Snapshot.Options.Weight("shading"))
		}
	}
}

func TestBackendFailureFallsBackToTheCPU(t *testing.T) {
	for _, allowed := range []bool{true, false} {
		f := openSession(t, session.DefaultBudget, allowed)
		f.Solve(newJob(1))
		f.Seek(10)
		f.waitUntilIdle()
		f.fakeBackend.isBroken.Store(true)
		f.Solve(newJob(3))
		state, depth := f.waitUntilIdle()
		if allowed {
			if !errors.Is(state.FallbackCause, sfs.ErrBackend) || state.Backend != sfs.CPU() || !slices.Equal(depth, solveDirectly(t, newJob(3), iterations)) {
				t.Errorf("after the fault %v, %s does not show the job's result", state.FallbackCause, state.Backend.Name())
			}
			if f.fakeBackend.openCount.Load() != 0 {
				t.Error("the failed device is still open")
			}
		} else {
			f.fakeBackend.isBroken.Store(false)
			f.Play()
			if again, _ := f.waitUntilIdle(); !errors.Is(state.Err, sfs.ErrBackend) || again.Err != nil {
				t.Errorf("the errors are %v and then %v", state.Err, again.Err)
			}
		}
		f.close()
	}
}

func TestInvalidJobKeepsTheLastResult(t *testing.T) {
	f := openSession(t, session.DefaultBudget, true)
	defer f.close()
	f.Solve(newJob(1))
	f.waitUntilIdle()
	f.Solve(newJob(math.NaN()))
	f.Step()
	if state, _ := f.waitUntilIdle(); state.Err == nil || state.FallbackCause != nil || state.Shown.Snapshot.Options.Weight("shading") != 1 {
		t.Errorf("a weight of NaN gave the error %v and the fault %v", state.Err, state.FallbackCause)
	}
}
