package prior

import (
	"math"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/raster"
)

const (
	// maxSlope is the steepest slope of a surface; a steeper one is a depth step.
	maxSlope = 5
	// minBend is the least second difference, in footprints, that a depth step leaves in the sensor's pixels.
	minBend = 10
	// selectionMargin is the probability by which a candidate must beat the interpolation.
	selectionMargin = 0.1
	// minMedianZoom is the zoom from which the selection is median-filtered.
	minMedianZoom = 5
)

// Upsample returns a small log depth, in which NaN marks a hole, at the size of the view and with the
// outlines of its image. The unit of both is the footprint of the view's pixels.
func Upsample(s *compute.Scope, view View, logDepth *raster.Map) *compute.DeviceImage {
	choice := kernel.PriorSelect{Depth: view.Depth, Upsampled: uploadUpsampled(s, logDepth), Margin: selectionMargin, MinBend: minBend, Stride: view.getStride()}
	colour := view.computeColour(s)
	features := kernel.PriorOutlineFeatures{
		Depth: view.Depth, Upsampled: choice.Upsampled, Colour: colour, LogZoom: math.Log(min(view.Zoom, maxZoom)), Stride: choice.Stride,
	}.Run(s).Features
	s.Drop(colour[:]...)
	infer(s, loadOutlineNetwork, features[:], choice.Scores[:])
	defer s.Drop(append(choice.Upsampled[:], choice.Scores[:]...)...)
	// Ragged outlines and specks far below the sensor's resolution are errors of the selection.
	upsampled := choice.Run(s).LogDepth
	for stride := int(view.Zoom-minMedianZoom+2) / 2; stride > 0; stride /= 2 {
		upsampled = kernel.PriorMedian{Depth: view.Depth, LogDepth: upsampled, Stride: min(stride, maxZoom/2)}.Run(s).LogDepth
	}
	return upsampled
}

// UpsampleWithoutNetwork is [Upsample] with the outlines halfway up the interpolated steps.
func UpsampleWithoutNetwork(s *compute.Scope, view View, logDepth *raster.Map) *compute.DeviceImage {
	// Without the network's judgement, only a large step is worth the risk of cutting a fold.
	snap := kernel.PriorSnap{Depth: view.Depth, Upsampled: uploadUpsampled(s, logDepth), MaxSlope: maxSlope, MinBend: 4 * minBend, Stride: view.getStride()}
	defer s.Drop(snap.Upsampled[:]...)
	return snap.Run(s).LogDepth
}

func (v View) getStride() int { return max(1, int(v.Zoom+0.5)) }

// Interpolate uploads a small image without holes, by the cubic spline that gives the first candidate.
func Interpolate(s *compute.Scope, small *raster.Map) *compute.DeviceImage {
	large := raster.New(s.Width, s.Height, 1)
	interpolateCubic(large, small)
	return s.Upload(large.Values)
}

// position locates an output pixel among the samples of one axis.
type position struct {
	nearest, second int     // the same at the border
	offset          float32 // from the nearest, in samples
}

func locatePixels(sampleCount, pixelCount int) []position {
	positions := make([]position, pixelCount)
	for i := range positions {
		nearest := (2*i + 1) * sampleCount / (2 * pixelCount)
		offset := (float64(i)+0.5)*float64(sampleCount)/float64(pixelCount) - 0.5 - float64(nearest)
		second := min(nearest+1, sampleCount-1)
		if offset < 0 {
			second = max(nearest-1, 0)
		}
		positions[i] = position{nearest, second, float32(offset)}
	}
	return positions
}

// interpolate evaluates the cubic Hermite spline at a position, along samples that are stride apart.
// Beside a hole it extrapolates the slope.
func (p position) interpolate(values, slopes []float32, stride int) float32 {
	own, slope, other := values[p.nearest*stride], slopes[p.nearest*stride], values[p.second*stride]
	if p.second == p.nearest || isHole(other) {
		return own + slope*p.offset
	}
	t := max(p.offset, -p.offset)
	return own + (other-own)*t*t*(3-2*t) + p.offset*(1-t)*(slope*(1-t)-slopes[p.second*stride]*t)
}

func isHole(v float32) bool { return math.IsNaN(float64(v)) }

// computeLimitedSlopes returns van Albada's mean of the two differences along (dx, dy), which follows the
// smaller one at a step. It is 0 in holes and where it would exceed maxSlope at the given zoom.
func computeLimitedSlopes(m *raster.Map, dx, dy int, zoom float32) []float32 {
	slopes := make([]float32, len(m.Values))
	parallel.For(m.Height, func(y int) {
		for x := range m.Width {
			i, step, before, after := y*m.Width+x, dy*m.Width+dx, float32(math.NaN()), float32(math.NaN())
			if x >= dx && y >= dy {
				before = m.Values[i] - m.Values[i-step]
			}
			if x+dx < m.Width && y+dy < m.Height {
				after = m.Values[i+step] - m.Values[i]
			}
			slope := before * after / (before*before + after*after + 1e-6) * (before + after)
			if isHole(before) {
				slope = after
			} else if isHole(after) {
				slope = before
			}
			if -maxSlope*zoom < slope && slope < maxSlope*zoom {
				slopes[i] = slope
			}
		}
	})
	return slopes
}

// interpolateCubic fills the first channel of large, except at the pixels whose nearest sample is a hole.
func interpolateCubic(large, small *raster.Map) {
	columns, rows := locatePixels(small.Width, large.Width), locatePixels(small.Height, large.Height)
	wide, slopes := raster.New(large.Width, small.Height, 1), computeLimitedSlopes(small, 1, 0, float32(large.Width)/float32(small.Width))
	parallel.For(small.Height, func(y int) {
		for x, column := range columns {
			wide.Values[y*wide.Width+x] = column.interpolate(small.Values[y*small.Width:], slopes[y*small.Width:], 1)
		}
	})
	slopes = computeLimitedSlopes(wide, 0, 1, float32(large.Height)/float32(small.Height))
	parallel.For(large.Height, func(y int) {
		for x := range large.Width {
			if value := rows[y].interpolate(wide.Values[x:], slopes[x:], wide.Width); !isHole(value) {
				large.Values[y*large.Width+x] = value
			}
		}
	})
}

// uploadUpsampled returns the interpolated log depth, the nearest sample's tangent plane, and its two slopes.
func uploadUpsampled(s *compute.Scope, small *raster.Map) (images [4]*compute.DeviceImage) {
	zoomX, zoomY := float32(s.Width)/float32(small.Width), float32(s.Height)/float32(small.Height)
	columns, rows := locatePixels(small.Width, s.Width), locatePixels(small.Height, s.Height)
	slopesX, slopesY := computeLimitedSlopes(small, 1, 0, zoomX), computeLimitedSlopes(small, 0, 1, zoomY)
	large := raster.New(s.Width, s.Height, len(images))
	interpolateCubic(large, small)
	planar, planeSlopesX, planeSlopesY := large.Plane(1), large.Plane(2), large.Plane(3)
	parallel.For(s.Height, func(y int) {
		row := rows[y]
		for x, column := range columns {
			if i, j := y*s.Width+x, row.nearest*small.Width+column.nearest; !isHole(small.Values[j]) {
				planar[i] = small.Values[j] + slopesX[j]*column.offset + slopesY[j]*row.offset
				planeSlopesX[i], planeSlopesY[i] = slopesX[j]/zoomX, slopesY[j]/zoomY
			}
		}
	})
	for c := range images {
		images[c] = s.Upload(large.Plane(c))
	}
	return images
}
