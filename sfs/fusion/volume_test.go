package fusion_test

import (
	"errors"
	"math"
	"testing"

	"github.com/chiaro/chiaro/sfs/fusion"
	"github.com/chiaro/chiaro/sfs/fusion/conformance"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/scene"
)

func TestConformance(t *testing.T) { conformance.Run(t, nil) }

func renderTableView(t *testing.T, from pose.Pose) *fusion.View {
	t.Helper()
	frame := scene.Table().Render(160, 120, scene.Camera(160, 120), from).Frame
	view, err := fusion.NewView(frame.Depth, frame.Image, frame.Camera)
	if err != nil {
		t.Fatal(err)
	}
	return view
}

func TestMemoryEstimatorFindsVoxelSize(t *testing.T) {
	cameraPose := scene.Table().Pose
	view := renderTableView(t, cameraPose)
	fuse := func(g fusion.Grid) error {
		v, err := fusion.NewVolume(g, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer v.Close()
		return v.Integrate(view, cameraPose)
	}
	for _, voxelSize := range []float64{1e-6, 1e-4, 0.005} {
		grid := fusion.Grid{VoxelSize: voxelSize, MemoryLimit: 8 << 20}
		if err := fuse(grid); !errors.Is(err, fusion.ErrMemoryLimit) {
			t.Fatalf("voxels of %g m give %v", voxelSize, err)
		}
		estimator := fusion.NewMemoryEstimator(grid)
		estimator.Add(view, cameraPose)
		if grid.VoxelSize = estimator.VoxelSize(); fuse(grid) != nil {
			t.Errorf("the suggested %g m does not fit", grid.VoxelSize)
		}
		if grid.VoxelSize /= 1.5; fuse(grid) == nil {
			t.Errorf("%g m fits too, and is much finer than was suggested", grid.VoxelSize)
		}
	}
}

func TestInvalidGridsAreRejected(t *testing.T) {
	for _, g := range []fusion.Grid{{}, {VoxelSize: -1}, {VoxelSize: math.NaN()}, {VoxelSize: 1, Truncation: 0.04}, {VoxelSize: 1, MemoryLimit: -1}} {
		if _, err := fusion.NewVolume(g, nil); err == nil {
			t.Errorf("%+v was accepted", g)
		}
	}
}
