package fusion

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/chiaro/chiaro/sfs/fusion/voxel"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/pose"
)

// maxBlockCoordinate bounds the keys, so that the sum of two fits in 32 bits.
const maxBlockCoordinate = 1 << 29

// allocator decides which blocks a volume has. It holds no voxels.
type allocator struct {
	voxelSize, truncation float64    // in metres
	origin                [3]float64 // of the grid, in the world
	maxBlockCount         int        // from the memory limit
	table                 voxel.Table

	bands   []voxel.Table // the blocks that each band of rows touches
	touched voxel.Table   // those that the whole view touches
}

// toGrid returns a camera's pose relative to the grid's origin. The allocator's other methods take such poses.
func (l *allocator) toGrid(cameraPose pose.Pose) pose.Pose {
	return pose.FromTranslation(l.origin).Inverse().Mul(cameraPose)
}

// allocate assigns a slot to every block within the truncation distance of the view's points, and
// lists those blocks in touched. If that would exceed maxBlockCount, it assigns none and returns
// false.
func (l *allocator) allocate(v *View, cameraPose pose.Pose) bool {
	// A surface takes at least one block per block face of area, which gives a quick lower bound.
	if side := voxel.BlockSide * l.voxelSize; v.area/(side*side) > float64(l.maxBlockCount) {
		return false
	}
	const bandHeight = 32
	if n := parallel.Count(v.Height, bandHeight); len(l.bands) != n {
		l.bands = make([]voxel.Table, n)
	}
	// Adjacent bands share blocks, so only a large excess proves that the limit is exceeded.
	var budget atomic.Int64
	budget.Store(4*int64(l.maxBlockCount) + 1<<16)
	parallel.Spans(v.Height, bandHeight, func(from, to int) {
		r := blockCollector{allocator: l, view: v, cameraPose: cameraPose, found: l.bands[from/bandHeight], budget: &budget}
		r.collectRows(from, to)
		l.bands[from/bandHeight] = r.found
	})
	if budget.Load() < 0 {
		l.bands = nil
		return false
	}
	l.touched.Clear()
	for _, b := range l.bands {
		for _, k := range b.Keys {
			l.touched.Add(k)
		}
	}
	missing := slices.DeleteFunc(slices.Clone(l.touched.Keys), func(k voxel.Key) bool { return l.table.Slot(k) >= 0 })
	if len(l.table.Keys)+len(missing) > l.maxBlockCount {
		return false
	}
	for _, k := range missing {
		l.table.Add(k)
	}
	return true
}

// blockCollector collects the blocks that some rows of a view touch.
type blockCollector struct {
	*allocator
	view       *View
	cameraPose pose.Pose
	found      voxel.Table
	// budget is a number of blocks, and the search ends once it is negative. All cores read it, so the
	// blocks in found are subtracted in batches; chargedCount of them have been.
	budget       *atomic.Int64
	chargedCount int

	markedDepths      []float64 // the depths already sampled in the current cell
	lastLow, lastHigh voxel.Key
}

// collectRows samples points at most the truncation distance apart: one per surface in a cell of
// pixels that is narrower than that, and several in a pixel that is wider.
func (r *blockCollector) collectRows(from, to int) {
	const cellSize = 4
	v := r.view
	r.found.Clear()
	r.lastLow = voxel.Key{math.MaxInt32}
	perDepth := 1 / (min(v.Fx, v.Fy) * r.truncation) // a pixel's width in truncations, at 1 m
	for top := from; top < to; top += cellSize {
		for left := 0; left < v.Width && r.budget.Load() >= 0; left += cellSize {
			right, bottom := min(left+cellSize, v.Width), min(top+cellSize, to)
			near, far := v.findDepthRange(left, top, right, bottom)
			if far == 0 {
				continue
			}
			x, y, isNarrow := float64(left+right-1)/2, float64(top+bottom-1)/2, cellSize*far*perDepth <= 1
			if isNarrow && far-near <= r.truncation {
				r.collectPoint(x, y, (near+far)/2)
				continue
			}
			r.markedDepths = r.markedDepths[:0]
			for row := top; row < bottom; row++ {
				for column := left; column < right; column++ {
					switch z := float64(v.pixels[row*v.Width+column].Depth); {
					case z == 0:
					case !isNarrow:
						r.collectPixel(float64(column), float64(row), z, math.Ceil(z*perDepth))
					case r.markDepth(z):
						r.collectPoint(x, y, z)
					}
				}
			}
		}
	}
}

// markDepth records z and reports true if it is more than half the truncation distance from all
// recorded depths.
func (r *blockCollector) markDepth(z float64) bool {
	for _, other := range r.markedDepths {
		if math.Abs(z-other) <= r.truncation/2 {
			return false
		}
	}
	r.markedDepths = append(r.markedDepths, z)
	return true
}

// findDepthRange returns the minimum and maximum valid depth in a rectangle. far is 0 without any.
func (v *View) findDepthRange(left, top, right, bottom int) (near, far float64) {
	// Non-negative floats order like their bits. Subtracting 1 wraps an invalid depth (0) to the maximum.
	minBits, maxBits := uint32(math.MaxUint32), uint32(0)
	for y := top; y < bottom; y++ {
		for _, p := range v.pixels[y*v.Width+left : y*v.Width+right] {
			bits := math.Float32bits(p.Depth)
			minBits, maxBits = min(minBits, bits-1), max(maxBits, bits)
		}
	}
	return float64(math.Float32frombits(minBits + 1)), float64(math.Float32frombits(maxBits))
}

// collectPixel samples n by n points of one pixel.
func (r *blockCollector) collectPixel(x, y, z, n float64) {
	for j := 0.5; j < n && r.budget.Load() >= 0; j++ {
		for i := 0.5; i < n; i++ {
			r.collectPoint(x-0.5+i/n, y-0.5+j/n, z)
		}
	}
}

func (r *blockCollector) collectPoint(x, y, z float64) {
	var low, high voxel.Key
	perBlock := 1 / (voxel.BlockSide * r.voxelSize)
	x, y = (x-r.view.Cx)/r.view.Fx*z, (y-r.view.Cy)/r.view.Fy*z
	for a := range 3 { // Pose.Apply would pass its arrays through memory
		row := &r.cameraPose.R[a]
		c := row[0]*x + row[1]*y + row[2]*z + r.cameraPose.T[a]
		if !(math.Abs(c)*perBlock < maxBlockCoordinate) {
			r.budget.Store(-1)
			return
		}
		low[a] = int32(math.Floor((c - r.truncation) * perBlock))
		high[a] = int32(math.Floor((c + r.truncation) * perBlock))
	}
	if low == r.lastLow && high == r.lastHigh {
		return
	}
	r.lastLow, r.lastHigh = low, high
	for k := low[2]; k <= high[2]; k++ {
		for j := low[1]; j <= high[1]; j++ {
			for i := low[0]; i <= high[0]; i++ {
				r.found.Add(voxel.Key{i, j, k})
			}
		}
	}
	const batchSize = 4096
	if added := len(r.found.Keys) - r.chargedCount; added >= batchSize {
		r.budget.Add(-int64(added))
		r.chargedCount += added
	}
}
