package input

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
)

// previewSample is a depth and the 8-bit colour at the same position, in [0, 1].
type previewSample struct {
	depth  float64
	colour [3]float64
}

// isDepthPreview reports whether an image is a visualisation of the depth: a colour map of it, or grey
// that is affine in the depth or its inverse.
func isDepthPreview(depth *sfs.Map, image *format.Raster) bool {
	const gridSide, minSampleCount = 48, 256
	m := image.Pixels
	if image.Bits > 8 || !sizeOf(m).sameAspect(sizeOf(depth)) || min(depth.Width, depth.Height) < gridSide {
		return false
	}
	samples := make([]previewSample, 0, gridSide*gridSide)
	for i := range gridSide * gridSide {
		u, v := (float64(i%gridSide)+0.5)/gridSide, (float64(i/gridSide)+0.5)/gridSide
		z := depth.At(int(u*float64(depth.Width)), int(v*float64(depth.Height)), 0)
		if s := (previewSample{depth: float64(z)}); z > 0 && z < 1e9 {
			for c := range s.colour {
				s.colour[c] = float64(m.At(int(u*float64(m.Width)), int(v*float64(m.Height)), c*((m.Channels-1)/2)) / 255)
			}
			samples = append(samples, s)
		}
	}
	return len(samples) >= minSampleCount && (isColourMap(samples) || isGreyRamp(samples))
}

// isColourMap reports whether colour is a function of depth that passes through many colours and several
// hues. Uniformly coloured objects at separate distances give few colours, and shading gives one hue.
func isColourMap(samples []previewSample) bool {
	const (
		binSize                     = 16
		screeningStride             = 7
		minExplainedVariance        = 0.95
		minColourCount, minHueCount = 6, 3
	)
	// A few samples show that most photographs' colours have little to do with depth.
	var subsample []previewSample
	for i := 0; i < len(samples); i += screeningStride {
		subsample = append(subsample, samples[i])
	}
	if measureResidualShare(subsample, 2) > 0.3 || !(measureResidualShare(samples, binSize) < 1-minExplainedVariance) {
		return false
	}
	var colours, hues []r3.Vec
	for bin := range slices.Chunk(samples, binSize) {
		var median [3]float64
		for c := range median {
			values := selectChannel(bin, c)
			slices.Sort(values)
			median[c] = values[len(values)/2]
		}
		colour := r3.Vec{X: median[0], Y: median[1], Z: median[2]}
		// The offset keeps the chromaticity of dark colours stable.
		colours, hues = addDistinct(colours, colour), addDistinct(hues, r3.Scale(1/(colour.X+colour.Y+colour.Z+0.1), colour))
	}
	return len(colours) >= minColourCount && len(hues) >= minHueCount
}

// measureResidualShare sorts the samples by depth, and returns the share of their colours' variance that lies
// within runs of binSize.
func measureResidualShare(samples []previewSample, binSize int) float64 {
	slices.SortFunc(samples, func(a, b previewSample) int { return cmp.Compare(a.depth, b.depth) })
	var total, residual float64
	for c := range 3 {
		values := selectChannel(samples, c)
		total += float64(len(values)) * stat.PopVariance(values, nil)
		for bin := range slices.Chunk(values, binSize) {
			residual += float64(len(bin)) * stat.PopVariance(bin, nil)
		}
	}
	return residual / total
}

func addDistinct(set []r3.Vec, v r3.Vec) []r3.Vec {
	const minDistance = 0.12
	if slices.ContainsFunc(set, func(other r3.Vec) bool { return r3.Norm(r3.Sub(v, other)) < minDistance }) {
		return set
	}
	return append(set, v)
}

// isGreyRamp reports whether grey is affine in depth or in inverse depth, over most of its range.
func isGreyRamp(samples []previewSample) bool {
	const minCorrelation, minRange, minLevelCount = 0.999, 0.8, 32
	grey := selectChannel(samples, 1)
	depths, inverses := make([]float64, len(samples)), make([]float64, len(samples))
	for i, s := range samples {
		depths[i], inverses[i] = s.depth, 1/s.depth
	}
	if !(max(math.Abs(stat.Correlation(grey, depths, nil)), math.Abs(stat.Correlation(grey, inverses, nil))) > minCorrelation) {
		return false
	}
	levels := slices.Compact(slices.Sorted(slices.Values(grey)))
	return len(levels) >= minLevelCount && levels[len(levels)-1]-levels[0] >= minRange
}

func selectChannel(samples []previewSample, channel int) []float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = s.colour[channel]
	}
	return values
}
