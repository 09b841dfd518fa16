package prior

import (
	"math"

	"github.com/chiaro/chiaro/sfs/camera"
	"github.com/chiaro/chiaro/sfs/internal/rank"
	"github.com/chiaro/chiaro/sfs/raster"
)

// Roughness holds two estimates of the standard deviation of a depth's white noise, in footprints. Each is
// at least that of the quantisation, which wide terraces would hide.
type Roughness struct {
	// Median disregards clutter. UpperQuartile, which the surface network reads, does not.
	Median, UpperQuartile float64
}

// MeasureRoughness takes quantiles of the mixed fourth differences at a grid of pixels.
func MeasureRoughness(depth *raster.Map, intrinsics camera.Pinhole) Roughness {
	const (
		maxSampleCount = 1 << 12
		filterNorm     = 6
		// Quantiles of the magnitude of a unit Gaussian.
		median, upperQuartile = 0.6745, 1.15
	)
	stride, taps := 1+int(math.Sqrt(float64(len(depth.Values))/maxSampleCount)), [3]float64{1, -2, 1}
	magnitudes := make([]float32, 0, maxSampleCount)
	quantum, inverseFootprintSum := math.Inf(1), 0.0
	for y := 1; y < depth.Height-1; y += stride {
		for x := 1; x < depth.Width-1; x += stride {
			centre, sum, isInterior := depth.At(x, y, 0), 0.0, true
			for row, tap := range taps {
				z := depth.Values[(y+row-1)*depth.Width+x-1:][:3]
				if isInterior = raster.IsDepth(z[0]) && raster.IsDepth(z[1]) && raster.IsDepth(z[2]); !isInterior {
					break
				}
				sum += tap * float64((z[0]-z[1])+(z[2]-z[1]))
			}
			if !isInterior {
				continue
			}
			inverseFootprint := intrinsics.Fx / float64(centre)
			magnitudes = append(magnitudes, float32(min(math.Abs(sum)*inverseFootprint+1e-30, 1e30)))
			inverseFootprintSum += inverseFootprint
			if step := math.Abs(float64(depth.At(x+1, y, 0) - centre)); step > 0 && step < quantum {
				quantum = step
			}
		}
	}
	if len(magnitudes) == 0 {
		return Roughness{}
	}
	getQuartile := func(k int) float64 {
		magnitude, _ := rank.SelectPositive(magnitudes, func(count int) int { return count * k / 4 })
		return float64(magnitude) / filterNorm
	}
	if quantum *= inverseFootprintSum / float64(len(magnitudes)); quantum > camera.StepSlope {
		quantum = 0 // the only differences are depth steps
	}
	floor := quantum / math.Sqrt(12)
	return Roughness{max(getQuartile(2)/median, floor), max(getQuartile(3)/upperQuartile, floor)}
}
