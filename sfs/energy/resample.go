package energy

import (
	"math"

	"github.com/chiaro/chiaro/sfs/camera"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/raster"
)

// ResampleDepth interpolates a depth bilinearly within each surface. A pixel belongs to the same surface as with
// [raster.Map.Nearest], so holes and discontinuities stay; beside them the slope is extrapolated.
func ResampleDepth(depth *raster.Map, intrinsics camera.Pinhole, width, height int) *raster.Map {
	// interpolate evaluates pixel i of n, along a line of count samples that are stride apart.
	interpolate := func(line []float32, stride, count, i, n int) float32 {
		nearest := (2*i + 1) * count / (2 * n)
		t := (float32(i)+0.5)*float32(count)/float32(n) - 0.5 - float32(nearest)
		z := line[nearest*stride]
		hasBefore := nearest > 0 && intrinsics.Linked(z, line[(nearest-1)*stride])
		hasAfter := nearest < count-1 && intrinsics.Linked(z, line[(nearest+1)*stride])
		switch {
		case hasBefore && (!hasAfter || t < 0):
			return z + t*(z-line[(nearest-1)*stride])
		case hasAfter:
			return z + t*(line[(nearest+1)*stride]-z)
		}
		return z
	}
	return depth.ResampleAxes(width, height, interpolate)
}

// downsampleDepth averages, for each pixel, the source pixels in its area that lie on the same
// surface as the one under its centre, so that it invents no depth between two surfaces.
func downsampleDepth(depth *raster.Map, intrinsics camera.Pinhole, width, height int) *raster.Map {
	result := depth.Nearest(width, height)
	ratioX, ratioY := float64(depth.Width)/float64(width), float64(depth.Height)/float64(height)
	reduced := intrinsics.Scaled(1/ratioX, 1/ratioY)
	// overlap is the length that source pixel k shares with result pixel i.
	overlap := func(i, k int, ratio float64) float32 {
		return float32(max(0, min(float64(i+1)*ratio, float64(k+1))-max(float64(i)*ratio, float64(k))))
	}
	parallel.For(height, func(y int) {
		for x := range width {
			centre := result.Values[y*width+x]
			if !raster.IsDepth(centre) {
				continue
			}
			var sum, totalWeight float32
			for row := int(float64(y) * ratioY); row < min(depth.Height, int(math.Ceil(float64(y+1)*ratioY))); row++ {
				rowWeight := overlap(y, row, ratioY)
				for column := int(float64(x) * ratioX); column < min(depth.Width, int(math.Ceil(float64(x+1)*ratioX))); column++ {
					if z := depth.Values[row*depth.Width+column]; reduced.Linked(centre, z) {
						weight := rowWeight * overlap(x, column, ratioX)
						sum, totalWeight = sum+weight*(z-centre), totalWeight+weight
					}
				}
			}
			result.Values[y*width+x] = centre + sum/totalWeight
		}
	})
	return result
}
