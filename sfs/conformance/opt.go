package conformance

import (
	"math"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/internal/testkit"
)

// optTarget is the energy that Opt's own solver reaches on its frame.
const optTarget = 117.8

func loadOptFrame(t testing.TB) *sfs.Frame {
	loaded, err := input.Load(t.Context(), input.Spec{Opt: testkit.Data(t, "opt") + "/default"})
	must(t, err)
	return loaded.Frame
}

// newTargetOptions is L-BFGS on the Wu energy, down to the energy that Opt reaches.
func newTargetOptions() sfs.Options {
	o := sfs.DefaultOptions()
	o.Energy, o.Iterations, o.StopAtEnergy = sfs.Wu, 300, optTarget
	return o
}

// newOptScheduleOptions is Opt's own method.
func newOptScheduleOptions() sfs.Options {
	o := sfs.DefaultOptions()
	o.Energy, o.Solver, o.Iterations, o.LinearIterations = sfs.Wu, sfs.GaussNewton, 60, 10
	return o
}

func testOpt(t *testing.T, backend sfs.Backend) {
	f := loadOptFrame(t)
	s := refine(t, f, newOptScheduleOptions(), backend)
	checkInvariants(t, s)
	if first := s.Records[0].Energy; math.Abs(first-257.446) > 0.001 || getLastRecord(s).Energy > 119 || s.Iteration != 60 {
		t.Errorf("Gauss-Newton went from %g to %g in %d steps", first, getLastRecord(s).Energy, s.Iteration)
	}
	if s = refine(t, f, newTargetOptions(), backend); s.Stop != sfs.TargetReached || s.Iteration > 36 {
		t.Errorf("L-BFGS is at %g after %d steps", getLastRecord(s).Energy, s.Iteration)
	}
}
