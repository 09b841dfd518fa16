package fusion

import (
	"math"
	"slices"

	"github.com/chiaro/chiaro/sfs/pose"
)

// roundSizes lists the voxel sizes that are suggested to users, ascending.
var roundSizes = func() (sizes []float64) {
	for exponent := -6; exponent < 3; exponent++ {
		for _, tenths := range []float64{10, 15, 20, 30, 40, 50, 70} {
			sizes = append(sizes, tenths*math.Pow10(exponent+6)/1e7)
		}
	}
	return sizes
}()

// SuggestVoxelSize returns the largest round voxel size below 2.5 pixel footprints at the view's
// median depth. The view must not be empty.
func SuggestVoxelSize(v *View) float64 {
	above, _ := slices.BinarySearch(roundSizes, 2.5*v.medianDepth/min(v.Fx, v.Fy))
	return roundSizes[max(above-1, 0)]
}

// MemoryEstimator finds the finest round voxel size, above that of a grid, at which views fit in the grid's
// memory. It counts blocks for all those sizes at once, and stores no voxels.
type MemoryEstimator struct{ candidates []allocator }

// NewMemoryEstimator returns an estimator for a grid with a memory limit.
func NewMemoryEstimator(g Grid) *MemoryEstimator {
	e := &MemoryEstimator{}
	rejectedSize := g.VoxelSize
	for _, g.VoxelSize = range roundSizes {
		if g.VoxelSize > rejectedSize {
			e.candidates = append(e.candidates, g.newAllocator())
		}
	}
	return e
}

// Add counts the blocks of a view.
func (e *MemoryEstimator) Add(v *View, cameraPose pose.Pose) {
	kept := e.candidates[:0]
	for _, l := range e.candidates {
		if l.allocate(v, l.toGrid(cameraPose)) {
			kept = append(kept, l)
		}
	}
	clear(e.candidates[len(kept):])
	e.candidates = kept
}

// VoxelSize returns the finest size at which the views so far fit, or 0 where they fit at none.
func (e *MemoryEstimator) VoxelSize() float64 {
	if len(e.candidates) == 0 {
		return 0
	}
	return e.candidates[0].voxelSize
}
