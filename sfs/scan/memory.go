package scan

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/chiaro/chiaro/sfs/fusion"
)

// MemoryLimitError says that the volume exceeds its memory limit. It wraps [fusion.ErrMemoryLimit].
type MemoryLimitError struct {
	Grid fusion.Grid
	// VoxelSize is one at which the volume fits, or 0 if there is none.
	VoxelSize float64
}

func (e *MemoryLimitError) Error() string {
	text := fmt.Sprintf("with voxels of %g m the volume would not fit in %s of memory; ", e.Grid.VoxelSize, humanize.IBytes(uint64(e.Grid.MemoryLimit)))
	if e.VoxelSize == 0 {
		return text + "check the depth's unit and the poses, or raise --memory"
	}
	return text + fmt.Sprintf("it would with --voxel %g", e.VoxelSize)
}

func (e *MemoryLimitError) Unwrap() error { return fusion.ErrMemoryLimit }

// findVoxelSize reads all frames once more, unrefined, and returns a *MemoryLimitError with the finest
// round voxel size at which they fit.
func (m *Model) findVoxelSize(ctx context.Context) error {
	grid := m.volume.Grid()
	reduced := grid
	reduced.MemoryLimit -= reduced.MemoryLimit / 10 // refined depth touches slightly different blocks
	estimator, poses := fusion.NewMemoryEstimator(reduced), poseAssigner{pipeline: m.pipeline, trajectory: m.trajectory}
	for f := range m.pipeline.prepareViews(ctx, true, m.Trajectory) {
		if poses.assignPose(&f); f.isFused() {
			estimator.Add(f.view, f.Pose)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return &MemoryLimitError{grid, estimator.VoxelSize()}
}
