package sequence

import (
	"math"
	"sync/atomic"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/pose"
)

// warpDepth reprojects a depth map into another camera at the same size, with 0 where nothing is visible.
// motion is that camera's pose in the frame of the first.
//
// Forward splatting resolves occlusion. Each pixel then samples its own point in the source map, which
// preserves subpixel detail.
func warpDepth(depth *sfs.Map, from, to sfs.Camera, motion pose.Pose) *sfs.Map {
	inverse := motion.Inverse()
	zBuffer := splatDepth(depth, from, to, inverse)
	warped := sfs.NewMap(depth.Width, depth.Height, 1)
	parallel.For(depth.Height, func(y int) {
		for x := range depth.Width {
			bits := zBuffer[y*depth.Width+x].Load()
			if bits == 0 {
				continue
			}
			z := float64(math.Float32frombits(^bits))
			for range 4 {
				u, v := from.Pixel(motion.Apply(to.Point(float64(x), float64(y), z)))
				old := interpolateDepth(depth, from, u, v)
				if old == 0 {
					break
				}
				next := inverse.Apply(from.Point(u, v, old))[2]
				if math.Abs(next-z) < 0.05*z/to.Fx { // a twentieth of a footprint
					warped.Set(x, y, 0, float32(next))
					break
				}
				z = next
			}
		}
	})
	return warped
}

// splatDepth returns for each target pixel the minimum depth of the points that project within one pixel
// of it. Values are the complement of the float's bits, so that 0 means none.
func splatDepth(depth *sfs.Map, from, to sfs.Camera, inverse pose.Pose) []atomic.Uint32 {
	width, height := depth.Width, depth.Height
	nearest := make([]atomic.Uint32, width*height)
	parallel.For(height, func(row int) {
		for column, z := range depth.Values[row*width:][:width] {
			p := inverse.Apply(from.Point(float64(column), float64(row), float64(z)))
			u, v := to.Pixel(p)
			if !(z > 0 && p[2] > 0 && u > -1 && v > -1 && u < float64(width) && v < float64(height)) {
				continue
			}
			bits := ^math.Float32bits(float32(p[2]))
			for y := int(v); y <= min(int(v+1), height-1); y++ {
				for x := int(u); x <= min(int(u+1), width-1); x++ {
					cell := &nearest[y*width+x]
					for old := cell.Load(); old < bits && !cell.CompareAndSwap(old, bits); {
						old = cell.Load()
					}
				}
			}
		}
	})
	return nearest
}

// interpolateDepth returns the depth at (u, v) by Catmull-Rom interpolation, which accumulates far less
// blur over many frames than bilinear. Taps across a discontinuity take the nearest pixel's value; if
// their weights sum to more than 0.15, the result is 0.
func interpolateDepth(depth *sfs.Map, camera sfs.Camera, u, v float64) float64 {
	if !(u > -0.5 && v > -0.5 && u < float64(depth.Width)-0.5 && v < float64(depth.Height)-0.5) {
		return 0
	}
	nearest := depth.At(int(u+0.5), int(v+0.5), 0)
	left, top := int(u+1)-2, int(v+1)-2
	weightsX, weightsY := computeCubicWeights(u-float64(left+1)), computeCubicWeights(v-float64(top+1))
	maxDifference := 2 * sfs.StepSlope * nearest / float32(min(camera.Fx, camera.Fy)) // over two pixels
	var change, missing float32
	for j, b := range weightsY {
		for i, a := range weightsX {
			var z float32
			if x, y := left+i, top+j; uint(x) < uint(depth.Width) && uint(y) < uint(depth.Height) {
				z = depth.Values[y*depth.Width+x]
			}
			if difference := z - nearest; z > 0 && difference < maxDifference && difference > -maxDifference {
				change += a * b * difference
			} else {
				missing += max(a*b, -a*b)
			}
		}
	}
	if missing > 0.15 {
		return 0
	}
	return float64(nearest) + float64(change)
}

// computeCubicWeights returns the weights of four pixels for a position at fraction between the second and the third.
func computeCubicWeights(fraction float64) [4]float32 {
	t := float32(fraction)
	return [4]float32{((2-t)*t - 1) * t / 2, ((3*t-5)*t*t + 2) / 2, ((4-3*t)*t + 1) * t / 2, (t - 1) * t * t / 2}
}
