package sfs_test

import (
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scene"
)

// The energies are far from quadratic, so a better solution of the linear system can overshoot.
func TestMoreLinearStepsNeverRaiseTheEnergy(t *testing.T) {
	frame := scene.DefaultSensor.Observe(scene.Bumpy().Frame(64, 48), 1)
	for _, energy := range []sfs.Energy{sfs.Wu, sfs.Robust} {
		for _, linear := range []int{1, 10, 100} {
			o := sfs.DefaultOptions()
			o.Energy, o.Solver, o.Iterations, o.LinearIterations = energy, sfs.GaussNewton, 24, linear
			o.SetWeight("shading", 20)
			s, err := sfs.Refine(t.Context(), frame, o, sfs.CPU())
			if err != nil {
				t.Fatal(err)
			}
			s.Release()
			if s.Iteration < 2 {
				t.Errorf("%s with %d CG steps stopped after %d steps", energy, linear, s.Iteration)
			}
			for k, r := range s.Records[1:] {
				if before := s.Records[k]; r.OuterIteration == before.OuterIteration && !(r.Energy < before.Energy) {
					t.Errorf("%s with %d CG steps: step %d went from %g to %g", energy, linear, k+1, before.Energy, r.Energy)
				}
			}
		}
	}
}
