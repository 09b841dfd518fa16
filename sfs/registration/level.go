package registration

import (
	"math"

	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/raster"
)

// level is one resolution of the pyramid. A cell is a square of pixels of the depth map.
type level struct {
	width, height int
	cellSize      float64    // in pixels of the depth map
	origin        [2]float64 // of cell (0, 0), in pixels from the depth map's centre
	focalLength   float32    // in cells
	depth         []float32  // 0 in holes
	luminance     []float32  // NaN where unknown
}

const (
	// maxCellCount bounds the finest level's longer side.
	maxCellCount = 400
	// minAveragedSide is the longer side of a depth map from which a cell averages at least 2x2 pixels against noise.
	minAveragedSide = 200
	// rowsPerTask makes a task long enough to be worth a core.
	rowsPerTask = 16
)

// newFinestLevel averages up to 2x2 samples for each cell, so its cost does not grow with the frame.
func newFinestLevel(depth, image *raster.Map, focalLength float64) *level {
	size := (max(depth.Width, depth.Height) + maxCellCount - 1) / maxCellCount
	if max(depth.Width, depth.Height) >= minAveragedSide {
		size = max(size, 2)
	}
	l := &level{width: depth.Width / size, height: depth.Height / size, cellSize: float64(size), focalLength: float32(focalLength) / float32(size)}
	l.origin = [2]float64{float64(size-depth.Width) / 2, float64(size-depth.Height) / 2}
	l.depth, l.luminance = make([]float32, l.width*l.height), make([]float32, l.width*l.height)

	// locate returns the indices, among sourceSize, of the two samples of each cell along an axis.
	locate := func(cellCount, depthSize, sourceSize int) [][2]int {
		indices, ratio := make([][2]int, cellCount), float64(size*sourceSize)/float64(depthSize)
		for i := range indices {
			indices[i] = [2]int{int((float64(i) + 0.25) * ratio), int(math.Ceil((float64(i)+0.75)*ratio)) - 1}
		}
		return indices
	}
	depthColumns, depthRows := locate(l.width, depth.Width, depth.Width), locate(l.height, depth.Height, depth.Height)
	imageColumns, imageRows := locate(l.width, depth.Width, image.Width), locate(l.height, depth.Height, image.Height)
	green := image.Plane(image.Channels / 2) // most of the luminance, at a third of the reads
	parallel.Spans(l.height, rowsPerTask, func(from, to int) {
		for y := from; y < to; y++ {
			top, bottom := depth.Values[depthRows[y][0]*depth.Width:], depth.Values[depthRows[y][1]*depth.Width:]
			for x, c := range depthColumns {
				l.depth[y*l.width+x] = averageDepths(top[c[0]], top[c[1]], bottom[c[0]], bottom[c[1]])
			}
			fillShadows(l.depth[y*l.width:][:l.width])
			top, bottom = green[imageRows[y][0]*image.Width:], green[imageRows[y][1]*image.Width:]
			for x, c := range imageColumns {
				l.luminance[y*l.width+x] = (top[c[0]] + top[c[1]] + bottom[c[0]] + bottom[c[1]]) / 4
			}
		}
	})
	return l
}

func averageDepths(a, b, c, d float32) float32 {
	var sum, count float32
	for _, z := range [...]float32{a, b, c, d} {
		if raster.IsDepth(z) {
			sum, count = sum+z, count+1
		}
	}
	if count == 0 {
		return 0
	}
	return sum / count
}

// fillShadows gives each short run of holes the farther depth of its two ends. A triangulating
// sensor has no depth in the shadow that an occluding edge casts on the background.
func fillShadows(row []float32) {
	const maxLength = 8 // cells
	last := -1
	for x, z := range row {
		if z == 0 {
			continue
		}
		if last >= 0 && x-last-1 <= maxLength {
			for k := last + 1; k < x; k++ {
				row[k] = max(row[last], z)
			}
		}
		last = x
	}
}

// halve returns the next coarser level.
func (l *level) halve() *level {
	h := &level{width: l.width / 2, height: l.height / 2, cellSize: 2 * l.cellSize, focalLength: l.focalLength / 2}
	h.origin = [2]float64{l.origin[0] + l.cellSize/2, l.origin[1] + l.cellSize/2}
	h.depth, h.luminance = make([]float32, h.width*h.height), make([]float32, h.width*h.height)
	for y := range h.height {
		for x := range h.width {
			i, j := 2*y*l.width+2*x, (2*y+1)*l.width+2*x
			h.depth[y*h.width+x] = averageDepths(l.depth[i], l.depth[i+1], l.depth[j], l.depth[j+1])
			h.luminance[y*h.width+x] = (l.luminance[i] + l.luminance[i+1] + l.luminance[j] + l.luminance[j+1]) / 4
		}
	}
	return h
}

// computeMeanLuminance samples the known cells.
func (l *level) computeMeanLuminance() float32 {
	var sum, count float32
	for i := 0; i < len(l.luminance); i += 7 {
		if v := l.luminance[i]; v >= 0 && v < math.MaxFloat32 {
			sum, count = sum+v, count+1
		}
	}
	return sum / count
}

// computeSlope returns the depth's gradient at a cell, in footprints per pixel, and false beside a hole.
func (l *level) computeSlope(x, y int) (px, py float32, ok bool) {
	if x < 1 || y < 1 || x >= l.width-1 || y >= l.height-1 {
		return 0, 0, false
	}
	i := y*l.width + x
	left, right, up, down := l.depth[i-1], l.depth[i+1], l.depth[i-l.width], l.depth[i+l.width]
	if left == 0 || right == 0 || up == 0 || down == 0 {
		return 0, 0, false
	}
	scale := 2 * l.focalLength / (left + right + up + down)
	return scale * (right - left), scale * (down - up), true
}

func sqrt(v float32) float32 { return float32(math.Sqrt(float64(v))) }
