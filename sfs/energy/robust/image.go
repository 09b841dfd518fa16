package robust

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
	"github.com/chiaro/chiaro/sfs/raster"
)

// prepareImage computes the log image and its weights, and returns the variance of the surface's normals.
func (p *pipeline) prepareImage(s *compute.Scope) (normalVariance float64) {
	in, t := p.Inputs, p.parameters
	image := in.Image
	known := kernel.RobustMaskClipped{Image: image, Known: in.Known, Limit: t.ClipFraction * p.getImageMaximum()}.Run(s).Known
	if p.meanLuminance = in.Exposure; in.Albedo[0] != nil {
		image, known, p.meanLuminance = p.removeAlbedo(s, known)
	}
	prepared := kernel.RobustImage{
		Links: p.links, Image: image, Known: known, Factors: p.cutFactors, Exposure: max(p.meanLuminance, 1e-20),
		DarkLevel: t.DarkLevel, ChromaSigma: t.ChromaSigma, LogEpsilon: t.LogEpsilon,
	}.Run(s)
	s.Drop(append(image[:], known)...)
	p.logImage, p.chromaWeight = prepared.LogImage, prepared.ChromaWeight

	sums := kernel.RobustImageStatistics{
		Links: p.links, LogImage: p.logImage, ChromaWeight: p.chromaWeight, Confidence: p.confidence, LogDepth: p.logDepth, Camera: in.Camera.Array(),
	}.Run(s)
	p.gradientSum, p.contrast = sums.GradientSum, math.Pow(sums.Contrast/max(sums.Weight, 1), 2)
	fineContrast := math.Pow(sums.HighPass[0]/max(sums.HighPass[1], 1), 2)
	// Fine contrast beyond what shading can have is noise, or a material's texture.
	if noise := t.DenoiseWeight * (fineContrast - t.ShadingFineContrast*p.contrast); noise > 0 {
		p.logImage = kernel.RobustDenoise{Links: p.links, LogImage: prepared.LogImage, ChromaWeight: p.chromaWeight, Noise: noise}.Run(s).LogImage
		s.Drop(prepared.LogImage)
	}
	if sums.Count == 0 {
		return 0
	}
	return 1 - floats.Dot(sums.Normal[:], sums.Normal[:])/(sums.Count*sums.Count)
}

// removeAlbedo returns the image divided by the frame's known albedo, where that is known, and its mean.
func (p *pipeline) removeAlbedo(s *compute.Scope, known *compute.DeviceImage) (image [3]*compute.DeviceImage, stillKnown *compute.DeviceImage, mean float64) {
	in := p.Inputs
	shading := kernel.RobustRemoveAlbedo{Image: in.Image, Albedo: in.Albedo, Depth: in.Depth, Known: known, MinAlbedo: p.parameters.MinAlbedo}.Run(s)
	return [3]*compute.DeviceImage{shading.Grey, shading.Grey, shading.Grey}, shading.Known, shading.Brightness / max(shading.Count, 1)
}

func (p *pipeline) getImageMaximum() float64 {
	return energy.Cached(p.Inputs, "image maximum", 0, func(*compute.Scope) float64 { return sampleMaximum(p.Inputs.Frame.Image) })
}

// sampleMaximum estimates the image's highest value, which every clipped pixel has. A sample of the
// pixels finds any clipped region that is large enough to matter.
func sampleMaximum(image *raster.Map) float64 {
	stride := max(61, len(image.Values)/15200|1)
	var maximum float32
	for i := 0; i < len(image.Values); i += stride {
		if v := image.Values[i]; v > maximum && v < math.MaxFloat32 {
			maximum = v
		}
	}
	return float64(maximum)
}
