package sfs_test

import (
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scene"
)

func TestEveryAvailableLayerCanBeReadAfterAnyStage(t *testing.T) {
	plain := scene.DefaultSensor.Observe(scene.Bumpy().Frame(64, 48), 1)
	withLargerImage, withPrevious := *plain, *plain
	withLargerImage.Image = scene.Bumpy().Frame(128, 96).Image
	withPrevious.Previous = plain.Truth
	for _, frame := range []*sfs.Frame{plain, &withLargerImage, &withPrevious} {
		for _, energy := range []sfs.Energy{sfs.Robust, sfs.Wu} {
			options := sfs.DefaultOptions()
			options.Energy = energy
			solver, err := sfs.NewSolver(frame, options, sfs.CPU())
			for err == nil && solver.Stopped() == sfs.Running {
				if err = solver.StepStage(); err == nil {
					err = readAllLayers(t, solver)
				}
			}
			if err != nil {
				t.Fatal(err)
			}
			solver.Close()
		}
	}
}

func readAllLayers(t *testing.T, solver *sfs.Solver) error {
	snapshot, err := solver.Snapshot()
	if err != nil {
		return err
	}
	defer snapshot.Release()
	if snapshot.Preparing == snapshot.Has(sfs.GradientLayer) {
		t.Errorf("iteration %d before the stage %s: Preparing and Has(GradientLayer) are both %t", snapshot.Iteration, snapshot.Next, snapshot.Preparing)
	}
	for _, layer := range sfs.Layers {
		if snapshot.Has(layer) {
			if _, err := snapshot.Read(layer); err != nil {
				return err
			}
		}
	}
	return nil
}
