package prior

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
)

// wideStride is the distance between the taps of the widest blurs.
const wideStride = 4

// Prediction is the surface network's result. Errors are expected magnitudes.
type Prediction struct {
	// Slopes are the differences of the true log depth to the right and down.
	Slopes, SlopeError [2]*compute.DeviceImage
	// GivenShare is the mean share of Slopes that comes from a given normal map.
	GivenShare float64
	// NormalError is that of Slopes, in radians.
	NormalError *compute.DeviceImage
	// LogDepth is the denoised input, which is less accurate than Slopes in its fine detail.
	LogDepth   *compute.DeviceImage
	DepthError *compute.DeviceImage
	// Noise is the sensor's mean absolute noise, in footprints.
	Noise *compute.DeviceImage
	// MeanNoise is its geometric mean.
	MeanNoise float64
	// Blur is the standard deviation of the sensor's blur, in the result's pixels.
	Blur float64
	// AlbedoChange is the change of the log image, to the right and down, that Lambertian shading does not explain.
	AlbedoChange [2]*compute.DeviceImage
}

// level holds two slopes, the log depth and the log luminance at one scale.
type level = [4]*compute.DeviceImage

// QueuePrediction starts the surface network on a log depth, whose links are those of [LinkThreshold], and
// returns a function that waits for the result. It calls getRoughness, for the depth at the sensor's size, while a GPU is busy.
func QueuePrediction(s *compute.Scope, view View, logDepth *compute.DeviceImage, links [2]*compute.DeviceImage, getRoughness func() Roughness) func() Prediction {
	colour, slopes := view.computeColour(s), kernel.PriorSlopes{Links: links, LogDepth: logDepth}.Run(s).Slopes
	blur := func(input level, sigma float64) level {
		k := kernel.PriorBlur{Links: links, Level: input}
		for i := range min(len(k.Taps), int(2.5*sigma)) {
			k.Taps[i] = math.Exp(-float64((i+1)*(i+1)) / (2 * sigma * sigma))
		}
		return k.Run(s).Level
	}
	level0 := level{slopes[0], slopes[1], logDepth, colour[0]}
	level1 := blur(level0, 1.2)
	level2 := blur(level1, 2.2)
	intermediate := blur(level2, 3)
	level3 := blur(intermediate, 3)
	s.Drop(intermediate[:]...)

	depth := kernel.PriorDepthFeatures{
		Links: links, Depth: view.Depth, Level0: level0, Level1: level1, Level2: level2, Level3: level3,
		LogZoom: math.Log(min(view.Zoom, maxZoom)), Stride: wideStride,
	}.Run(s)
	shading := kernel.PriorImageFeatures{
		Links: links, Depth: view.Depth, Level0: level0, Level1: level1, Level2: level2, Level3: level3,
		Chroma: [2]*compute.DeviceImage(colour[1:]), Roughness: 0.5*math.Log(getRoughness().UpperQuartile+0.01) + 1, Stride: wideStride,
	}
	if view.Exposure > 0 {
		shading.Light, shading.Explained = fitLight(s, kernel.PriorLight{Depth: view.Depth, Level2: level2, Level3: level3})
	}
	image := shading.Run(s)

	decode := kernel.PriorDecode{Depth: view.Depth, WideSlopes: depth.WideSlopes, Level0: level0, Level1: level1, Level2: level2, Level3: level3}
	decode.Level0[3] = view.Depth // not read; the luminance is a feature, which infer drops
	infer(s, loadSurfaceNetwork, slices.Concat(depth.Features[:], colour[:], image.Features[:]), decode.Output[:])
	wait := decode.Queue(s)
	s.Drop(slices.Concat(slopes[:], level1[:], level2[:], level3[:], depth.WideSlopes[:], decode.Output[:])...)
	return func() Prediction {
		result := wait()
		count := max(result.Count, 1)
		return Prediction{
			Slopes: result.Slopes, SlopeError: result.SlopeError, NormalError: result.NormalError, LogDepth: result.LogDepth, DepthError: result.DepthError,
			Noise: result.Noise, MeanNoise: math.Exp(result.LogNoise / count), Blur: max(result.Blur/count, 0), AlbedoChange: result.AlbedoChange,
		}
	}
}

// fitLight fits one light to the band-passed image by iteratively reweighted least squares, and returns its R^2.
func fitLight(s *compute.Scope, k kernel.PriorLight) (light [8]float64, explained float64) {
	const iterationCount = 3
	ridge := [...]float64{1e-5, 1e-5, 2e-5, 1e-4, 1e-4, 1e-4, 1e-4, 1e-4}
	for range iterationCount {
		sums := k.Run(s)
		total := sums.Weight + 1
		equations := energy.NormalEquations{Gram: sums.Gram[:], Moments: sums.Moments[:], Weight: total}
		solution, ok := equations.Solve(ridge[:], light[:])
		if !ok {
			return light, 0
		}
		k.Light, explained = [8]float64(solution), floats.Dot(solution, sums.Moments[:])/(sums.Variance+1e-6*total)
	}
	return k.Light, explained
}
