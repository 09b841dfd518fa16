// Package registration aligns a colour image with a depth map of nearly the same view, by a shift
// and a scale.
//
// Within a small block, the gradient of the log image is close to a linear combination of the
// gradients of the surface's normals and of its depth discontinuities, whatever the light. The multiple
// correlation of that regression is the block's score. [Estimate] maximises its sum over the blocks,
// from coarse to fine. It reads only the whole depth map and the image, on the host, so its result
// depends on no mask, setting or back end.
package registration

import (
	"math"

	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/raster"
)

// Transform says where the image shows the depth's pixel p: at centre + Scale (p - centre) + Shift,
// in pixels of the depth map, with the image resized to that map and centre its middle.
type Transform struct {
	ShiftX float64 `json:"shift_x"`
	ShiftY float64 `json:"shift_y"`
	Scale  float64 `json:"scale"`
}

// Identity returns the transform of an image that is aligned.
func Identity() Transform { return Transform{Scale: 1} }

// computeDisplacement returns how far the transform moves a point that is given relative to the centre.
func (t Transform) computeDisplacement(p [2]float64) [2]float64 {
	return [2]float64{(t.Scale-1)*p[0] + t.ShiftX, (t.Scale-1)*p[1] + t.ShiftY}
}

// Align resamples an image at its own size so that it is aligned with a depth map of the given size.
// Beyond the image it repeats the border; see [Transform.ComputeCoverage]. For the identity it returns the image itself.
func (t Transform) Align(image *raster.Map, depthWidth, depthHeight int) *raster.Map {
	if t == Identity() {
		return image
	}
	width, height := image.Width, image.Height
	columns, rows := t.computeTaps(width, height, depthWidth, depthHeight)
	aligned := raster.New(width, height, image.Channels)
	parallel.Spans(image.Channels*height, 16, func(from, to int) {
		row := make([]float32, width)
		for i := from; i < to; i++ {
			plane, vertical := image.Plane(i/height), &rows[i%height]
			getRow := func(k int) []float32 { return plane[vertical.indices[k]*width:][:len(row)] }
			a, b, c, d := getRow(0), getRow(1), getRow(2), getRow(3)
			wa, wb, wc, wd := vertical.weights[0], vertical.weights[1], vertical.weights[2], vertical.weights[3]
			for x := range row {
				row[x] = wa*a[x] + wb*b[x] + wc*c[x] + wd*d[x]
			}
			result := aligned.Values[i*width:][:len(columns)]
			for x := range columns {
				weights, indices := &columns[x].weights, &columns[x].indices
				result[x] = weights[0]*row[indices[0]] + weights[1]*row[indices[1]] + weights[2]*row[indices[2]] + weights[3]*row[indices[3]]
			}
		}
	})
	return aligned
}

// ComputeCoverage returns a map that is 1 where an aligned image of the given size has data, and 0 elsewhere.
func (t Transform) ComputeCoverage(width, height, depthWidth, depthHeight int) *raster.Map {
	columns, rows := t.computeTaps(width, height, depthWidth, depthHeight)
	coverage := raster.New(width, height, 1)
	coveredRow := make([]float32, width)
	for x := range columns {
		if columns[x].isCovered {
			coveredRow[x] = 1
		}
	}
	for y := range rows {
		if rows[y].isCovered {
			copy(coverage.Values[y*width:], coveredRow)
		}
	}
	return coverage
}

func (t Transform) computeTaps(width, height, depthWidth, depthHeight int) (columns, rows []cubicTaps) {
	return computeCubicTaps(width, t.Scale, t.ShiftX*float64(width)/float64(depthWidth)),
		computeCubicTaps(height, t.Scale, t.ShiftY*float64(height)/float64(depthHeight))
}

// cubicTaps holds the source pixels of one result pixel along an axis.
type cubicTaps struct {
	indices   [4]int
	weights   [4]float32
	isCovered bool
}

// computeCubicTaps returns Catmull-Rom taps, which blur fine shading less than linear ones.
func computeCubicTaps(size int, scale, shift float64) []cubicTaps {
	taps, centre := make([]cubicTaps, size), float64(size-1)/2
	for i := range taps {
		position := centre + scale*(float64(i)-centre) + shift
		f := float32(position - math.Floor(position))
		taps[i].isCovered = position >= -0.5 && position <= float64(size)-0.5
		taps[i].weights = [4]float32{f * (f*(2-f) - 1) / 2, (f*f*(3*f-5) + 2) / 2, f * (f*(4-3*f) + 1) / 2, f * f * (f - 1) / 2}
		for k := range taps[i].indices {
			taps[i].indices[k] = min(max(int(math.Floor(position))+k-1, 0), size-1)
		}
	}
	return taps
}
